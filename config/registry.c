#include "config/registry.h"

#include <string.h>

#define MAX_TIMEOUT_MINUTES 1440

static const Field resource_fields[] = {
	{"memory_mb", &field_count, offsetof(struct RunResources, memory_mb)},
	{"cpu_limit", &field_number, offsetof(struct RunResources, cpu_limit)},
	{"pids_limit", &field_count, offsetof(struct RunResources, pids_limit)},
	{},
};

static const FieldType field_resources = {.fields = resource_fields};

static const Field option_fields[] = {
	{"image", &field_text, offsetof(RunOptions, image)},
	{"timeout_minutes", &field_count, offsetof(RunOptions, timeout_minutes)},
	{"max_score", &field_number, offsetof(RunOptions, max_score)},
	{"environment", &field_text_map, offsetof(RunOptions, environment)},
	{"requires", &field_texts, offsetof(RunOptions, labels)},
	{"resources", &field_resources, offsetof(RunOptions, resources)},
	{},
};

static const Field entry_fields[] = {
	{"description", &field_text, offsetof(RegistryEntry, description)},
	{"enabled", &field_flag, offsetof(RegistryEntry, enabled)},
	{},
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
	if (!fields_read(yaml, option_fields, options, error))
		return FALSE;
	return check_options(yaml, options, error);
}

static json_t *environment_to_json(const Yaml *variables)
{
	json_t *environment = json_object();

	for (guint i = 0; variables && i < variables->keys->len; i++) {
		const Yaml *value = variables->items->pdata[i];

		json_object_set_new(environment, yaml_key_at(variables, i), json_string(value->text));
	}
	return environment;
}

static json_t *resources_to_json(const struct RunResources *resources)
{
	json_t *object = json_object();

	if (resources->memory_mb)
		json_object_set_new(object, "memory_mb", json_integer((json_int_t)resources->memory_mb));
	if (resources->cpu_limit > 0)
		json_object_set_new(object, "cpu_limit", json_real(resources->cpu_limit));
	if (resources->pids_limit)
		json_object_set_new(object, "pids_limit", json_integer((json_int_t)resources->pids_limit));
	return object;
}

json_t *run_options_to_json(const RunOptions *options)
{
	json_t *object = json_object();

	json_object_set_new(object, "requires", yaml_texts(options->labels));
	if (options->image)
		json_object_set_new(object, "image", json_string(options->image));
	if (options->max_score > 0)
		json_object_set_new(object, "max_score", json_real(options->max_score));
	if (options->timeout_minutes)
		json_object_set_new(object, "timeout_minutes",
		                    json_integer((json_int_t)options->timeout_minutes));
	json_object_set_new(object, "environment", environment_to_json(options->environment));
	json_object_set_new(object, "resources", resources_to_json(&options->resources));
	return object;
}

static void entry_free(gpointer data)
{
	RegistryEntry *entry = data;

	g_free(entry->folder);
	json_decref(entry->policy);
	g_free(entry);
}

/* `path` is NULL if the entry has none, and the folder is then named after it. */
static gboolean find_folder(RegistryEntry *entry, const char *path, const char *base, GError **error)
{
	const char *name = path ? path : entry->id;
	g_autofree char *folder = g_build_filename(g_path_is_absolute(name) ? "/" : base, name, NULL);

	if (g_file_test(folder, G_FILE_TEST_EXISTS)) {
		entry->folder = g_steal_pointer(&folder);
		return TRUE;
	}
	/* An image may hold the whole assignment. */
	if (entry->options.image && !path)
		return TRUE;
	return yaml_fail(entry->yaml, error, "there is no folder %s; name the right one with 'path'", folder);
}

static gboolean read_entry(Registry *registry, const Yaml *id, const Yaml *yaml, const char *base,
                           GError **error)
{
	RegistryEntry *entry = g_new(RegistryEntry, 1);
	const char *path = NULL;
	const FieldGroup groups[] = {
		{entry_fields, entry},
		{option_fields, &entry->options},
		policy_group(),
		{(const Field[]){{"path", &field_text}, {0}}, &path},
	};

	*entry = (RegistryEntry){.yaml = id, .id = id->text, .description = ""};
	g_ptr_array_add(registry->entries, entry);
	if (!assignment_id_is_valid(id->text))
		return yaml_fail(id, error, "an assignment's id is 1 to 50 letters, digits, '-' and '_'");
	if (!fields_read_groups(yaml, groups, G_N_ELEMENTS(groups), error))
		return FALSE;
	if (!check_options(yaml, &entry->options, error))
		return FALSE;
	entry->policy = policy_read(yaml, registry->course_policy, error);
	if (!entry->policy)
		return FALSE;
	return find_folder(entry, path, base, error);
}

static gboolean read_entries(Registry *registry, const char *base, GError **error)
{
	const Yaml *assignments = NULL;
	const FieldGroup groups[] = {
		{(const Field[]){{"assignments", &field_map}, {0}}, &assignments},
		course_policy_group(),
	};

	if (!fields_read_groups(registry->document, groups, G_N_ELEMENTS(groups), error))
		return FALSE;
	registry->course_policy = course_policy_read(registry->document, error);
	if (!registry->course_policy)
		return FALSE;
	if (!assignments)
		return yaml_fail(registry->document, error, "the key 'assignments' is missing");
	for (guint i = 0; i < assignments->keys->len; i++)
		if (!read_entry(registry, assignments->keys->pdata[i], assignments->items->pdata[i], base,
		                error))
			return FALSE;
	return TRUE;
}

Registry *registry_load(const char *path, GError **error)
{
	g_autoptr(Registry) registry = g_new0(Registry, 1);
	g_autofree char *base = g_path_get_dirname(path);

	registry->entries = g_ptr_array_new_with_free_func(entry_free);
	registry->document = yaml_load(path, error);
	if (!registry->document || !read_entries(registry, base, error))
		return NULL;
	return g_steal_pointer(&registry);
}

void registry_free(Registry *registry)
{
	g_ptr_array_unref(registry->entries);
	json_decref(registry->course_policy);
	g_clear_pointer(&registry->document, yaml_unref);
	g_free(registry);
}
