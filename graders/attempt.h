/* Does work in a container, and again if something else on the node may have spoilt it. */
#pragma once

#include "graders/sandbox/container.h"

typedef struct {
	Sandbox *sandbox;
	const ContainerSpec *spec;
	const char *const *variables; /* may be NULL */
	json_t *(*run)(Container *container, const void *data, GError **error);
	const void *data;
	/* Whether a result is so good that it stands, whatever happened on the node. May be NULL. */
	gboolean (*cannot_improve)(const json_t *result);
} Attempt;

/* Runs once more if a step was killed. A program that kills itself does so again, and that result stands. */
json_t *attempt_confirming_kills(const Attempt *attempt, GError **error);
/* The same and, if steps waited long for a processor, again ahead of other runs. If they wait again, that is
 * the service's fault. */
json_t *attempt_fairly(const Attempt *attempt, GError **error);
