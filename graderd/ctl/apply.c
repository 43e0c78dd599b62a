/* gradectl apply: publishes each assignment of a registry, and waits until it is live. */
#include "graderd/ctl/ctl.h"

#include <stdio.h>

#define WAIT_SECONDS 10

static gboolean rebuild;

static json_t *describe_settings(const Registry *registry, const RegistryEntry *entry)
{
	json_t *settings = json_object();

	json_object_set_new(settings, "rebuild", json_boolean(rebuild));
	json_object_set_new(settings, "description", json_string(entry->description));
	json_object_set_new(settings, "enabled", json_boolean(entry->enabled));
	json_object_set_new(settings, "options", run_options_to_json(&entry->options));
	json_object_set(settings, "policy", entry->policy);
	json_object_set(settings, "course", registry->course_policy);
	return settings;
}

static json_t *upload(const Registry *registry, const RegistryEntry *entry, const char *key, GError **error)
{
	g_autoptr(GBytes) bundle = assignment_bundle(entry->folder, error);

	if (!bundle)
		return NULL;

	json_auto_t *settings = describe_settings(registry, entry);
	g_autofree char *text = json_to_text(settings);
	g_autoptr(GBytes) content = bytes_from_text(text);
	const FormField fields[] = {{"settings", NULL, content}, {"bundle", "bundle.tar", bundle}, {0}};
	HttpCall call = {.method = "PUT", .key = key, .fields = fields};

	return http_call(&call, error, "/assignments/%s", entry->id);
}

/* Takes `version`. */
static json_t *await(const RegistryEntry *entry, json_t *version, const char *key, GError **error)
{
	json_int_t number = json_integer_value(json_object_get(version, "version"));

	while (json_says(version, "state", "preparing")) {
		const json_t *workers = json_object_get(version, "workers");

		if (workers && json_integer_value(workers) == 0)
			say("%s: waiting, since no node is ready that has the labels it requires", entry->id);
		json_decref(version);
		version = http_call(&(HttpCall){.method = "GET", .key = key}, error,
		                    "/assignments/%s/versions/%lld?wait=%d", entry->id, number, WAIT_SECONDS);
	}
	return version;
}

/* Returns whether the version is live. */
static gboolean report_version(const RegistryEntry *entry, const json_t *version)
{
	gboolean ready = json_says(version, "state", "ready");
	gboolean unchanged = json_object_get(version, "unchanged") != NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%s: version %lld ", entry->id,
	                json_integer_value(json_object_get(version, "version")));
	if (!ready)
		g_string_append(text, "failed, and nothing replaces what was live");
	else
		g_string_append(text, unchanged ? "is still live" : "is live");
	if (ready && !entry->enabled)
		g_string_append(text, ", but takes no submissions without 'enabled: true'");
	if (!unchanged)
		g_string_append_printf(text, "\n%s", json_get_text(version, "log"));
	g_string_replace(text, "\n", "\n    ", 0);
	print_line(text->str);
	return ready;
}

/* Late days can carry a change to another assignment, which its own settings then change again. */
static void print_net_changes(const json_t *versions)
{
	json_auto_t *by_grade = json_object();
	json_auto_t *net = json_array();
	json_t *version, *change;
	const char *name;
	gsize i, j;

	json_array_foreach (versions, i, version) {
		json_array_foreach (json_object_get(version, "changes"), j, change) {
			g_autofree char *key = g_strjoin(" ", json_get_text(change, "assignment_id"),
			                                 json_get_text(change, "username"), NULL);
			json_t *earlier = json_object_get(by_grade, key);

			if (earlier)
				json_object_set(earlier, "after", json_object_get(change, "after"));
			else
				json_object_set(by_grade, key, change);
		}
	}
	json_object_foreach (by_grade, name, change)
		if (!json_equal(json_object_get(change, "before"), json_object_get(change, "after")))
			json_array_append(net, change);
	print_grade_changes(net);
	if (json_array_size(net))
		print_format("Grades that the new policy changed: %zu.", json_array_size(net));
	json_array_foreach (versions, i, version)
		print_remarks(version);
}

static gboolean apply(char **operands, GError **error)
{
	g_autoptr(Registry) registry = registry_load(operands[0], error);
	const char *key = registry ? http_key("GRADESPOOL_STAFF_KEY", NULL, error) : NULL;
	json_auto_t *versions = json_array();
	guint failures = 0;

	if (!key)
		return FALSE;
	/* All go up first, so that workers prepare them side by side. */
	EACH (RegistryEntry, entry, registry->entries) {
		json_t *version = upload(registry, entry, key, error);

		if (!version) {
			print_net_changes(versions);
			g_prefix_error(error, "%s:%u: %s: ", entry->yaml->file, entry->yaml->line, entry->id);
			return FALSE;
		}
		json_array_append_new(versions, version);
	}
	print_net_changes(versions);
	for (guint i = 0; i < registry->entries->len; i++) {
		const RegistryEntry *entry = registry->entries->pdata[i];
		json_auto_t *version = await(entry, json_incref(json_array_get(versions, i)), key, error);

		if (!version)
			return FALSE;
		if (!report_version(entry, version))
			failures++;
	}
	if (failures > 0)
		return fail(error, FAULT_GRADER, "%u of %u assignments failed", failures,
		            registry->entries->len);
	return TRUE;
}

static const GOptionEntry options[] = {
	{"rebuild", 0, 0, G_OPTION_ARG_NONE, &rebuild,
         "Make images again, though their inputs are unchanged"},
	{},
};

const Command command_apply = {
	.name = "apply",
	.operands = "REGISTRY.yaml",
	.summary = "Publish a course's assignments",
	.least = 1,
	.most = 1,
	.options = options,
	.run = apply,
};
