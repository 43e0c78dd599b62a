#include "graders/suite/services.h"

#include "graders/suite/compare.h"
#include "graders/suite/values.h"

typedef struct {
	const char *name, *run, *ready;
	const Yaml *files, *output;
} ServiceKeys;

static const Field fields[] = {
	{"name", &field_text, offsetof(ServiceKeys, name), "What messages call it."},
	{"run", &field_text, offsetof(ServiceKeys, run), "Its shell command."},
	{"ready", &field_text, offsetof(ServiceKeys, ready),
         "A TCP port that it opens, or a command that then succeeds."},
	{"files", &field_files, offsetof(ServiceKeys, files),
         "Staff files for its folder, which the student cannot see."},
	{"stdout", &field_expected, offsetof(ServiceKeys, output),
         "What it must print. The test lasts until it ends."},
	{},
};

const FieldType field_services = {.items = fields};

static gboolean load_one(Suite *suite, Test *test, const Yaml *yaml, GError **error)
{
	Services *services = test->services;
	ServiceKeys keys = {.name = "the service"};
	guint64 port = 0;

	if (!fields_read(yaml, fields, &keys, error))
		return FALSE;
	if (!keys.run || services->count == WIRE_MAX_SERVICES || (keys.output && services->expected))
		return yaml_fail(
			yaml, error,
			"a test has up to %d services, each with 'run', and one of them at most with 'stdout'",
			WIRE_MAX_SERVICES);
	if (keys.ready)
		g_ascii_string_to_unsigned(keys.ready, 10, 1, G_MAXUINT16, &port, NULL);
	services->declarations[services->count] = yaml;
	services->each[services->count] = (Service){.command = keys.run,
	                                            .ready_command = port ? NULL : keys.ready,
	                                            .wire = {port, keys.output != NULL}};
	services->count++;

	Files *files = keys.files ? value_files(suite, keys.files, error) : NULL;

	if (files)
		files_add_all(services->files, files);
	if (*error)
		return FALSE;
	if (!keys.output)
		return TRUE;
	services->expected =
		value_expected(suite, test, keys.output,
	                       suite_own(suite, g_strconcat("output to ", keys.name, NULL), g_free), error);
	if (!services->expected)
		return FALSE;
	return compare_prepare(suite, &test->compare, services->expected, keys.output, error);
}

Services *services_new(Suite *suite)
{
	Services *services = suite_own(suite, g_new0(Services, 1), g_free);

	services->files = suite_own(suite, files_new(), (GDestroyNotify)g_tree_unref);
	return services;
}

gboolean services_load(Suite *suite, Test *test, const Yaml *list, GError **error)
{
	test->services = services_new(suite);
	EACH (Yaml, yaml, list->items)
		if (!load_one(suite, test, yaml, error))
			return FALSE;
	return TRUE;
}
