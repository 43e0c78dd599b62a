#include "config/registry.h"

#include <string.h>

#define MAX_TIMEOUT_MINUTES 1440

static const Field resource_fields[] = {
	{"memory_mb", &field_count, offsetof(struct RunResources, memory_mb)},
	{"cpu_limit", &field_number, offsetof(struct RunResources, cpu_limit)},
	{"pids_limit", &field_count, offsetof(struct RunResources, pids_limit)},
	{0},
};

static const FieldType field_resources = {.fields = resource_fields};

static const Field option_fields[] = {
	{"image", &field_text, offsetof(RunOptions, image)},
	{"timeout_minutes", &field_count, offsetof(RunOptions, timeout_minutes)},
	{"max_score", &field_number, offsetof(RunOptions, max_score)},
	{"environment", &field_text_map, offsetof(RunOptions, environment)},
	{"requires", &field_texts, offsetof(RunOptions, labels)},
	{"resources", &field_resources, offsetof(RunOptions, resources)},
	{0},
};

static const Field entry_fields[] = {
	{"description", &field_text, offsetof(RegistryEntry, description)},
	{"enabled", &field_flag, offsetof(RegistryEntry, enabled)},
	{0},
};

gboolean assignment_id_is_valid(const char *id)
{
	gsize length = strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

	return length >= 1 && length <= 50 && id[length] == '\0';
}

static gboolean check_options(const Yaml *yaml, const RunOptions *options, GError **error)
{
	if (options->timeout_minutes > MAX_TIMEOUT_MINUTES)
		return yaml_fail(yaml_get(yaml, "timeout_minutes"), error,
		                 "the timeout can be a day at most");
	if (options->environment)
		EACH (Yaml, name, options->environment->keys)
			if (!*name->text || strchr(name->text, '='))
				return yaml_fail(name, error, "'%s' cannot name a variable", name->text);
	return TRUE;
}

gboolean run_options_read(const Yaml *yaml, RunOptions *options, GError **error)
{
	return fields_read(yaml, option_fields, options, error) && check_options(yaml, options, error);
}

json_t *run_options_to_json(const RunOptions *options)
{
	const struct RunResources *resources = &options->resources;
	json_t *environment = json_object();

	for (guint i = 0; options->environment && i < options->environment->keys->len; i++) {
		const Yaml *value = options->environment->items->pdata[i];

		json_object_set_new(environment, yaml_key_at(options->environment, i),
		                    json_string(value->text));
	}
	return json_pack("{s:o, s:s*, s:o*, s:o*, s:o, s:{s:o*, s:o*, s:o*}}", "requires",
	                 yaml_texts(options->labels), "image", options->image, "max_score",
	                 options->max_score > 0 ? json_real(options->max_score) : NULL, "timeout_minutes",
	                 count_or_null(options->timeout_minutes), "environment", environment, "resources",
	                 "memory_mb", count_or_null(resources->memory_mb), "cpu_limit",
	                 resources->cpu_limit > 0 ? json_real(resources->cpu_limit) : NULL, "pids_limit",
	                 count_or_null(resources->pids_limit));
}

static void entry_free(gpointer data)
{
	RegistryEntry *entry = data;

	g_free(entry->folder);
	g_free(entry);
}

static gboolean read_entry(RegistryEntry *entry, const Yaml *id, const Yaml *yaml, const char *base,
                           GError **error)
{
	const char *path = id->text;
	const FieldGroup groups[] = {
		{entry_fields, entry},
		{option_fields, &entry->options},
		{policy_fields, &entry->policy},
		{(const Field[]){{"path", &field_text}, {0}}, &path},
	};

	*entry = (RegistryEntry){.yaml = id, .id = id->text, .description = "", .policy = POLICY_UNSET};
	if (!assignment_id_is_valid(id->text))
		return yaml_fail(id, error, "an assignment's id is 1 to 50 letters, digits, '-' and '_'");
	if (!fields_read_groups(yaml, groups, G_N_ELEMENTS(groups), error) ||
	    !check_options(yaml, &entry->options, error))
		return FALSE;
	entry->folder = g_build_filename(g_path_is_absolute(path) ? "/" : base, path, NULL);
	if (entry->options.image && path == id->text && !g_file_test(entry->folder, G_FILE_TEST_EXISTS))
		g_clear_pointer(&entry->folder, g_free);
	return !entry->folder || g_file_test(entry->folder, G_FILE_TEST_EXISTS) ||
	       yaml_fail(id, error, "there is no folder %s; name the right one with 'path'", entry->folder);
}

static gboolean read_entries(Registry *registry, const char *base, GError **error)
{
	const Yaml *assignments = NULL;
	const FieldGroup groups[] = {{(const Field[]){{"assignments", &field_map}, {0}}, &assignments},
	                             {course_policy_fields, &registry->course}};

	registry->course.late_days = -1;
	if (!fields_read_groups(registry->document, groups, G_N_ELEMENTS(groups), error))
		return FALSE;
	if (!assignments)
		return yaml_fail(registry->document, error, "the key 'assignments' is missing");
	for (guint i = 0; i < assignments->keys->len; i++) {
		RegistryEntry *entry = g_new0(RegistryEntry, 1);

		g_ptr_array_add(registry->entries, entry);
		if (!read_entry(entry, assignments->keys->pdata[i], assignments->items->pdata[i], base,
		                error) ||
		    !policy_check(assignments->items->pdata[i], &entry->policy, &registry->course, error))
			return FALSE;
	}
	return TRUE;
}

Registry *registry_load(const char *path, GError **error)
{
	g_autoptr(Registry) registry = g_new0(Registry, 1);
	g_autofree char *base = g_path_get_dirname(path);

	registry->entries = g_ptr_array_new_with_free_func(entry_free);
	registry->document = yaml_load(path, error);
	return registry->document && read_entries(registry, base, error) ? g_steal_pointer(&registry) : NULL;
}

void registry_free(Registry *registry)
{
	g_ptr_array_unref(registry->entries);
	g_clear_pointer(&registry->document, yaml_unref);
	g_free(registry);
}
