/* What a worker tells the database of its node: what it offers, and whether it is fit to work. */
#include "graderd/worker.h"

#include <string.h>
#include <sys/utsname.h>

#define MAX_RECHECK_US (30 * G_TIME_SPAN_SECOND)

char *node_describe(const GraderdSettings *settings, const char *daemon, Sandbox *sandbox)
{
	json_t *labels = yaml_texts(settings->labels);
	struct utsname system;

	uname(&system);
	json_array_append_new(labels, json_string(system.machine));

	json_auto_t *node =
		json_pack("{s:s, s:s, s:I, s:o, s:o*, s:I, s:I, s:s, s:s}", "name", settings->name, "daemon",
	                  daemon, "lease_ms", (json_int_t)settings->lease_ms, "labels", labels,
	                  "dedicated_to", settings->devices ? yaml_texts(settings->labels) : NULL, "cores",
	                  (json_int_t)settings->workers, "memory", (json_int_t)settings->memory, "version",
	                  GRADESPOOL_VERSION, "host_image", sandbox_host_image(sandbox));

	return json_to_text(node);
}

/* A container that does not start may only have lost its image, so the whole check decides. */
static gboolean check(Worker *worker, GError **error)
{
	if (!settings_disks_have_room(worker->settings, error))
		return FALSE;
	if (!worker->doubts_sandbox && sandbox_await(worker->sandbox, NULL))
		return TRUE;
	worker->doubts_sandbox = !sandbox_check(worker->sandbox, error);
	return !worker->doubts_sandbox;
}

gboolean node_is_fit(Worker *worker)
{
	static gint64 recheck_at, pause_us;
	g_autoptr(GError) error = NULL;

	if (g_get_monotonic_time() < recheck_at)
		return FALSE;

	char *trouble =
		check(worker, &error) ? NULL : text_excerpt(error->message, strlen(error->message), 500);

	if (g_strcmp0(trouble, worker->name.trouble) != 0)
		say("%s%s", trouble ? "not claiming: " : "claiming again", trouble ? trouble : "");
	g_free(worker->name.trouble);
	worker->name.trouble = trouble;
	pause_us = trouble ? CLAMP(2 * pause_us, G_TIME_SPAN_SECOND / 4, MAX_RECHECK_US) : 0;
	recheck_at = g_get_monotonic_time() + pause_us;
	return !trouble;
}
