/* gradectl doctor: looks at each part in turn, and says how to mend what is wrong. */
#include "graderd/ctl/ctl.h"
#include "graders/sandbox/speedups/probe.h"
#include "spool/admin.h"

#include <string.h>

#define FEW_CONNECTIONS 10
#define LATE_SEAL_SECONDS 120
/* Past the limit that nginx has unless it is told otherwise. */
#define PROBE_SIZE (2 * MIB)

static char *config;
static guint problems;

static void complain(const char *part, const char *cause, const char *remedy)
{
	problems++;
	print_format("FAIL  %-10s  %s\n      To mend it: %s", part, cause, remedy);
}

/* `before` is how many problems there were before this part was checked. */
static void conclude(const char *part, guint before, const char *good_news)
{
	if (problems == before)
		print_format("ok    %-10s  %s", part, good_news);
}

/* Grades are the same without a speed-up, so this is no problem. `tally` may be NULL. */
static void note_declined_speedups(json_t *tally, const char *where)
{
	const char *name;
	json_t *counts;

	json_object_foreach (tally, name, counts) {
		double declined = json_get_number(counts, "declined");
		double all = declined + json_get_number(counts, "taken") + json_get_number(counts, "cold");

		if (declined > all / 2)
			print_format(
				"note  %-10s  %s was not taken %.0f times in %.0f %s; docs/speedups.md says when it is",
				"speed-ups", name, declined, all, where);
	}
}

static gboolean try_sandbox(const GraderdSettings *settings, GError **error)
{
	g_autoptr(GPtrArray) sandboxes = intake_open_sandboxes(1, sandbox_options_for(settings), error);

	if (!sandboxes || !sandbox_check(sandboxes->pdata[0], error))
		return FALSE;
	if (!sandbox_has_speedups(sandboxes->pdata[0])) {
		print_format("note  %-10s  they are off, by 'speedups' or since the host has no dpkg",
		             "speed-ups");
		return TRUE;
	}

	json_auto_t *tally = speedups_probe(sandboxes->pdata[0], error);

	note_declined_speedups(tally, "on this host");
	return tally != NULL;
}

static void check_host(void)
{
	const char *path = config ? config : GRADERD_SETTINGS;
	static GraderdSettings settings;
	g_autoptr(GError) error = NULL;
	guint before = problems;

	if (geteuid() != 0 || (!config && access(path, F_OK) < 0)) {
		print_format("skip  %-10s  this takes root, on a node with %s", "host", path);
		return;
	}
	if (!settings_load_graderd(path, &settings, &error))
		complain("host", error->message, "correct the file; graderd(8) lists its keys");
	else if (!settings_disks_have_room(&settings, &error))
		complain("host", error->message, "free some space, or move 'state' to a larger disk");
	else if (!try_sandbox(&settings, &error))
		complain(
			"host", error->message,
			"a node needs Linux 5.11, user namespaces, the memory and pids cgroup controllers, and `apt install crun`");
	conclude("host", before, "containers start, and each limit holds");
}

static void check_logins(const json_t *state)
{
	const json_t *each;
	gsize i;

	json_array_foreach (json_object_get(state, "roles_without_login"), i, each) {
		const char *role = json_string_value(each);
		g_autofree char *cause = g_strdup_printf(
			"no login is a member of %s, as happens on a restore from PostgreSQL 15 into a later one",
			role);
		g_autofree char *remedy = g_strdup_printf(
			"`sudo gradectl setup`; or for a database elsewhere, as a superuser, GRANT %s TO its login",
			role);

		complain("database", cause, remedy);
	}
}

static void check_server(const json_t *state)
{
	guint before = problems;
	const char *name;
	json_t *value;

	json_object_foreach (json_object_get(state, "settings"), name, value) {
		g_autofree char *cause =
			g_strdup_printf("%s is off, and the spool is not safe without it", name);
		g_autofree char *remedy = g_strdup_printf(
			"as a superuser, ALTER SYSTEM SET %s = on; SELECT pg_reload_conf();", name);

		if (g_str_equal(json_string_value(value), "off"))
			complain("database", cause, remedy);
	}
	check_logins(state);
	if (json_get_number(state, "free_connections") < FEW_CONNECTIONS)
		complain("database", "it has almost no connections left",
		         "raise max_connections, or put PgBouncer in front of it");
	if (json_get_number(state, "keys") == 0)
		complain("database", "there is no API key", "SELECT gradespool.key_create('learndash');");
	conclude("database", before, "it answers, and is set to keep what it is given");
	conclude("schema", problems, "it is this program's");
}

static void check_node(const json_t *node, const json_t *first_ready)
{
	const char *name = json_get_text(node, "name");
	const char *trouble = json_get_text(node, "trouble");
	gboolean is_ready = json_says(node, "state", "ready");
	g_autofree char *cause = NULL;

	if (json_says(node, "state", "silent")) {
		cause = g_strdup_printf("%s has fallen silent%s%s", name, trouble ? ", after: " : "",
		                        trouble ? trouble : "");
		complain("workers", cause,
		         "on that node, see `journalctl -u graderd`; or if it is gone for good, drain it");
	} else if (trouble) {
		cause = g_strdup_printf("%s takes no runs: %s", name, trouble);
		complain("workers", cause, "run `gradectl doctor` on that node; it resumes by itself");
	} else if (is_ready && !json_says(node, "version", GRADESPOOL_VERSION)) {
		cause = g_strdup_printf("%s has another version of Gradespool", name);
		complain("workers", cause, "install the same package everywhere");
	} else if (is_ready && !json_says(node, "host_image", json_get_text(first_ready, "host_image"))) {
		print_format("note  %-10s  %s has other packages than %s, so the two may grade differently",
		             "workers", name, json_get_text(first_ready, "name"));
	}
}

static void check_workers(const json_t *state)
{
	const json_t *each, *first_ready = NULL;
	guint before = problems;
	gsize i;

	json_array_foreach (json_object_get(state, "nodes"), i, each) {
		if (!first_ready && json_says(each, "state", "ready"))
			first_ready = each;
		check_node(each, first_ready);
	}
	if (!first_ready) {
		complain("workers", "no node is ready",
		         "`systemctl start graderd`, or `gradectl drain --resume NODE`");
		return;
	}
	json_array_foreach (json_object_get(state, "stranded"), i, each) {
		g_autofree char *labels = describe_labels(json_object_get(each, "labels"));
		g_autofree char *cause =
			g_strdup_printf("no ready node takes what requires [%s], and %.0f of that is waiting",
		                        labels, json_get_number(each, "waiting"));

		complain("workers", cause,
		         "give a node these 'labels' in graderd.yaml, or correct 'requires' in the registry");
	}
	if (json_get_number(state, "unsealed_seconds") > LATE_SEAL_SECONDS)
		complain("workers", "the audit log is not being sealed",
		         "see `journalctl -u graderd` for the database's error");
	conclude("workers", before, "a node is ready for all that waits");
}

static void check_database(void)
{
	g_autoptr(Spool) spool = spool_new(admin_database(), NULL);
	g_autoptr(GError) error = NULL;
	json_auto_t *state = spool_service_state(spool, &error);

	if (state) {
		check_server(state);
		check_workers(state);
		note_declined_speedups(json_object_get(state, "speedups"), "by workers");
	} else if (error->code == SPOOL_WRONG_SCHEMA) {
		complain(
			"schema", error->message,
			"back the database up, install the same package everywhere, and run `gradectl migrate`");
	} else {
		complain(
			"database", error->message,
			"start PostgreSQL, and run `gradectl setup` or set GRADESPOOL_DB to a login that is in gradespool_admin");
	}
}

/* With no assignment, nothing is stored. Only the program's own refusal shows that all of it got through. */
static void check_upload(const char *key)
{
	g_autoptr(GBytes) content = g_bytes_new_take(g_malloc0(PROBE_SIZE), PROBE_SIZE);
	const FormField fields[] = {{"file", "probe", content}, {0}};
	HttpCall call = {.method = "POST", .key = key, .username = "gradectl doctor", .fields = fields};
	g_autoptr(GError) error = NULL;

	json_decref(http_call(&call, &error, "/submit"));
	if (error && !strstr(error->message, "Assignment ID required"))
		complain(
			"web server", error->message,
			strstr(error->message, " 401")
				? "check the key, and under Apache set CGIPassAuth On"
				: "allow this address, and uploads of 52 MB, as the shipped configuration does");
}

static void check_web_server(void)
{
	const char *key = g_getenv("GRADESPOOL_KEY");
	g_autoptr(GError) error = NULL;
	guint before = problems;

	g_setenv("GRADESPOOL_URL", LOCAL_URL, FALSE);
	json_decref(http_call(&(HttpCall){"GET"}, &error, "/health"));
	if (error)
		complain(
			"web server", error->message,
			strstr(error->message, " 503")
				? "see `journalctl -u gradespool-api`, and `systemctl start gradespool-api.socket`"
				: "start it with Gradespool's configuration, or set GRADESPOOL_URL");
	else if (key)
		check_upload(key);
	conclude("web server", before,
	         key ? "it passes keys and uploads on"
	             : "it answers; with GRADESPOOL_KEY, an upload is tried too");
}

static gboolean doctor(char **operands, GError **error)
{
	check_host();
	check_database();
	check_web_server();
	return problems == 0;
}

static const GOptionEntry options[] = {
	{"config", 'c', 0, G_OPTION_ARG_FILENAME, &config, "Check the host with these settings of graderd",
         "FILE"},
	{},
};

const Command command_doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "Check each part, and say how to mend it",
	.options = options,
	.run = doctor,
};
