#include "config/settings.h"

#include "config/lib/fields.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#define MAX_UPLOAD_CEILING (256 * MIB)

static const Field api_fields[] = {
	{"database", &field_text, offsetof(ApiSettings, database)},
	{"notifications", &field_text, offsetof(ApiSettings, notifications)},
	{"socket", &field_text, offsetof(ApiSettings, socket)},
	{"max_upload", &field_size, offsetof(ApiSettings, max_upload)},
	{"max_queue", &field_count, offsetof(ApiSettings, max_queue)},
	{"submits_at_once", &field_count, offsetof(ApiSettings, submits_at_once)},
	{"submits_per_minute", &field_count, offsetof(ApiSettings, submits_per_minute)},
	{"public_url", &field_text, offsetof(ApiSettings, public_url)},
	{"ca_file", &field_text, offsetof(ApiSettings, ca_file)},
	{"max_waiting", &field_count, offsetof(ApiSettings, max_waiting)},
	{"threads", &field_count, offsetof(ApiSettings, threads)},
	{"connections", &field_count, offsetof(ApiSettings, connections)},
	{},
};

static const Field graderd_fields[] = {
	{"database", &field_text, offsetof(GraderdSettings, database)},
	{"notifications", &field_text, offsetof(GraderdSettings, notifications)},
	{"name", &field_text, offsetof(GraderdSettings, name)},
	{"labels", &field_texts, offsetof(GraderdSettings, labels)},
	{"devices", &field_texts, offsetof(GraderdSettings, devices)},
	{"memory", &field_size, offsetof(GraderdSettings, memory)},
	{"min_free_disk", &field_size, offsetof(GraderdSettings, min_free_disk)},
	{"image_memory", &field_size, offsetof(GraderdSettings, image_memory)},
	{"image_disk", &field_size, offsetof(GraderdSettings, image_disk)},
	{"user", &field_text, offsetof(GraderdSettings, user)},
	{"runtime", &field_text, offsetof(GraderdSettings, runtime)},
	{"state", &field_text, offsetof(GraderdSettings, state)},
	{"ca_file", &field_text, offsetof(GraderdSettings, ca_file)},
	{"networked_courses", &field_texts, offsetof(GraderdSettings, networked_courses)},
	{"workers", &field_count, offsetof(GraderdSettings, workers)},
	{"jobe_workers", &field_whole, offsetof(GraderdSettings, jobe_workers)},
	{"speedups", &field_flag, offsetof(GraderdSettings, speedups)},
	{"lease", &field_duration, offsetof(GraderdSettings, lease_ms)},
	{},
};

static gboolean load(const char *path, const Field *fields, void *settings, Yaml **document, GError **error)
{
	*document = yaml_load(path, error);
	if (!*document)
		return FALSE;
	if (!fields_read(*document, fields, settings, error))
		return FALSE;
	if (!yaml_get(*document, "database"))
		return yaml_fail(*document, error, "the key 'database' is missing");
	return TRUE;
}

gboolean settings_load_api(const char *path, ApiSettings *settings, GError **error)
{
	*settings = (ApiSettings){.max_upload = 50 * MIB,
	                          .max_queue = 5000,
	                          .submits_at_once = 20,
	                          .submits_per_minute = 12,
	                          .threads = 32,
	                          .max_waiting = 500,
	                          .connections = 8};
	if (!load(path, api_fields, settings, &settings->document, error))
		return FALSE;
	if (!settings->notifications)
		settings->notifications = settings->database;
	/* libfcgi takes only descriptors below 1024. */
	if (settings->threads + settings->max_waiting + settings->connections > 950)
		return yaml_fail(settings->document, error,
		                 "threads, max_waiting and connections can add up to 950 at most");
	if (settings->max_upload > MAX_UPLOAD_CEILING)
		return yaml_fail(yaml_get(settings->document, "max_upload"), error,
		                 "max_upload can be 256MiB at most");
	return TRUE;
}

gboolean settings_load_graderd(const char *path, GraderdSettings *settings, GError **error)
{
	*settings =
		(GraderdSettings){.name = g_get_host_name(),
	                          .user = "nobody",
	                          .memory = (guint64)sysconf(_SC_PHYS_PAGES) / 4 * 3 * sysconf(_SC_PAGESIZE),
	                          .min_free_disk = 256 * MIB,
	                          .state = DEFAULT_STATE_FOLDER,
	                          .workers = g_get_num_processors(),
	                          .jobe_workers = g_get_num_processors(),
	                          .speedups = TRUE,
	                          .lease_ms = 15000};
	if (!load(path, graderd_fields, settings, &settings->document, error))
		return FALSE;
	if (!g_regex_match_simple("^[A-Za-z0-9_.-]{1,253}$", settings->name, G_REGEX_DOLLAR_ENDONLY, 0))
		return yaml_fail(settings->document, error,
		                 "the node's 'name' must be letters, digits, '.', '-' and '_'");
	if (settings->devices && !yaml_count(settings->labels))
		return yaml_fail(settings->devices, error,
		                 "a node with devices needs 'labels' for assignments to require");
	/* Two runs must never share a device. */
	if (settings->devices) {
		settings->workers = 1;
		settings->jobe_workers = 0;
	}
	if (settings->lease_ms < 1000)
		return yaml_fail(yaml_get(settings->document, "lease"), error,
		                 "the lease must be 1s at least");
	return TRUE;
}

[[noreturn]] static void write_without_secrets(const char *path, int output)
{
	g_autoptr(GError) error = NULL;
	GraderdSettings settings;

	if (!settings_load_graderd(path, &settings, &error)) {
		say("%s", error->message);
		_exit(1);
	}

	json_t *values = json_pack("{s:s}", "database", "");

	for (guint i = 0; i < settings.document->keys->len; i++) {
		const char *key = yaml_key_at(settings.document, i);
		const Yaml *value = settings.document->items->pdata[i];

		/* By address, so that an alias of a secret is left out too. */
		if (value->text &&
		    (value->text == settings.database || value->text == settings.notifications))
			continue;
		json_object_set_new(values, key,
		                    value->kind == YAML_SCALAR ? json_string(value->text)
		                                               : yaml_texts(value));
	}
	_exit(json_dumpfd(values, output, 0) != 0);
}

gboolean settings_load_graderd_without_secrets(const char *path, GraderdSettings *settings)
{
	g_auto(Fd) copy = memfd_create("settings", MFD_CLOEXEC);
	g_autofree char *copy_path = g_strdup_printf("/proc/self/fd/%d", copy);
	pid_t child = fork();
	int status = 1;

	if (child < 0) {
		say("cannot fork to read %s: %s", path, g_strerror(errno));
		return FALSE;
	}
	if (child == 0)
		write_without_secrets(path, copy);
	if (waitpid(child, &status, 0) < 0 || status != 0)
		return FALSE;
	return settings_load_graderd(copy_path, settings, NULL);
}

gboolean settings_disks_have_room(const GraderdSettings *settings, GError **error)
{
	const char *const folders[] = {settings->state, "/var/tmp"};

	for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
		struct statvfs disk;

		if (statvfs(folders[i], &disk) < 0)
			continue;

		guint64 free_bytes = (guint64)disk.f_bavail * disk.f_frsize;
		/* Some file systems count no inodes at all. */
		gboolean lacks_inodes = disk.f_files && !disk.f_favail;

		if (free_bytes < settings->min_free_disk || lacks_inodes)
			return fail(error, FAULT_SERVICE,
			            "the disk of %s is full, or has less than %" G_GUINT64_FORMAT " MiB free",
			            folders[i], settings->min_free_disk / MIB);
	}
	return TRUE;
}

char *settings_path_from_arguments(int argc, char **argv, const char *summary, const char *usual_path)
{
	char *path = NULL;
	gboolean version = FALSE;
	g_autofree char *help = g_strdup_printf("Read settings from FILE instead of %s", usual_path);
	const GOptionEntry options[] = {
		{"config", 'c', 0, G_OPTION_ARG_FILENAME, &path, help, "FILE"},
		{"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
		{},
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) error = NULL;

	g_option_context_set_summary(context, summary);
	g_option_context_add_main_entries(context, options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1) {
		say("%s; see --help", error ? error->message : "too many arguments");
		exit(2);
	}
	if (version) {
		printf("%s %s\n", g_get_prgname(), GRADESPOOL_VERSION);
		exit(0);
	}
	return path ? path : g_strdup(usual_path);
}
