/* Staff programs that run beside a test's, on its loopback. */
#pragma once

#include "graders/suite/suite.h"

struct Services {
	Service each[WIRE_MAX_SERVICES];
	const Yaml *declarations[WIRE_MAX_SERVICES];
	guint count;
	Files *files;
	Expected *expected; /* of the one that is awaited, or NULL */
};

extern const FieldType field_services;

Services *services_new(Suite *suite);
gboolean services_load(Suite *suite, Test *test, const Yaml *list, GError **error);
