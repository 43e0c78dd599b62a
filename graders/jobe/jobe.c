#include "graders/jobe/jobe.h"

#include "graders/attempt.h"
#include "graders/report/report.h"
#include "graders/source/outline.h"

#include <signal.h>
#include <string.h>

#define OVERLOAD_TEST "!** TESTING OVERLOAD EXCEPTION **!"
#define MAX_MEMORY (2 * GIB)
#define MAX_DISK_MB 1024
#define MAX_STREAM_MB 16
#define MAX_PROCESSES 1024

enum {
	COMPILE_ERROR = 11,
	RUNTIME_ERROR = 12,
	TIME_LIMIT = 13,
	SUCCESS = 15,
	MEMORY_LIMIT = 17,
	/* For any failure of ours. CodeRunner would mark 20, an internal error, as a wrong answer. */
	OVERLOAD = 21,
};

typedef struct {
	const JobeLanguage *language;
	const json_t *parameters;
	char *file, *main_class;
	Container *container;
	Layer layer;
	const char *build_key; /* or NULL */
	gboolean is_built;
} Job;

json_t *jobe_probe_languages(Sandbox *sandbox, GError **error)
{
	static const Limits limits = {.cpu_ms = 20000,
	                              .wall_ms = 40000,
	                              .memory = GIB,
	                              .processes = 256,
	                              .output = MIB,
	                              .disk = MIB};
	g_autoptr(Container) container = container_new(sandbox, &(ContainerSpec){}, NULL);
	g_autoptr(GRegex) number = g_regex_new("\\d+(\\.\\d+)+", G_REGEX_RAW, 0, NULL);
	json_auto_t *versions = json_object();

	for (const JobeLanguage *language = jobe_languages; language->name; language++) {
		Step step = {.arguments = (const char *[]){"sh", "-c", language->version, NULL},
		             .flags = STEP_MERGE_OUTPUT,
		             .limits = limits};
		g_auto(Outcome) outcome = {};
		g_autoptr(GMatchInfo) match = NULL;

		if (!container_run(container, &step, &outcome, error))
			return NULL;
		if (outcome_succeeded(&outcome) && g_regex_match(number, outcome.out->str, 0, &match)) {
			g_autofree char *version = g_match_info_fetch(match, 0);

			json_object_set_new(versions, language->name, json_string(version));
		}
	}
	return g_steal_pointer(&versions);
}

/* A parameter that is missing, or is no number, gets the default. */
static double parameter(const Job *job, const char *name, double otherwise)
{
	const json_t *value = json_object_get(job->parameters, name);
	const char *text = json_string_value(value);
	char *rest = NULL;
	double number = text ? g_ascii_strtod(text, &rest) : json_number_value(value);
	gboolean is_number = text ? rest > text && !*rest : json_is_number(value);

	return is_number && number > -1e9 && number < 1e9 ? number : otherwise;
}

static const char *default_words(const JobeLanguage *language, const char *name)
{
	if (g_str_equal(name, "compileargs"))
		return language->compile_arguments;
	if (g_str_equal(name, "interpreterargs"))
		return language->interpreter_arguments;
	return NULL;
}

/* Clients rely on a shell reading these words. They only ever reach one inside the container. */
static void add_words(GString *script, const Job *job, const char *name)
{
	const json_t *given = json_object_get(job->parameters, name);
	const json_t *word;
	gsize i;

	if (!json_is_array(given)) {
		const char *words =
			json_is_string(given) ? json_string_value(given) : default_words(job->language, name);

		g_string_append(script, words ? words : "");
		return;
	}
	json_array_foreach (given, i, word) {
		g_autofree char *number = json_is_number(word) ? json_to_text(word) : NULL;
		const char *text = number ? number : json_string_value(word);

		g_string_append_printf(script, " %s", text ? text : "");
	}
}

static void add_command(GString *script, const Job *job, const char *template)
{
	for (const char *at = template; *at; at++) {
		g_autofree char *name =
			*at == '{' && g_ascii_isalpha(at[1]) ? g_strndup(at + 1, strcspn(at + 1, "}")) : NULL;

		if (name)
			add_words(script, job, name);
		else
			g_string_append_c(script, *at);
		at += name ? strlen(name) + 1 : 0;
	}
}

/* Sanitizers reserve terabytes of address space. */
static gboolean is_sanitized(const Job *job)
{
	g_autoptr(GString) arguments = g_string_new(NULL);

	add_command(arguments, job, "{compileargs} {linkargs}");
	return strstr(arguments->str, "-fsanitize=") != NULL;
}

/* Compiling gets at least what a compiler needs. */
static gboolean run_step(const Job *job, gboolean compiling, GBytes *input, Outcome *outcome, GError **error)
{
	gboolean is_java = g_str_equal(job->language->name, "java");
	double least_seconds = 0.001;
	double least_processes = is_java ? 256 : 1;

	if (compiling) {
		least_seconds = is_java ? 10 : 2;
		least_processes = MAX(least_processes, 8);
	}

	double seconds = MAX(parameter(job, "cputime", 5), least_seconds);
	double processes = MAX(parameter(job, "numprocs", 30), least_processes);
	double usual_memory_mb = job->language->memory_mb ? job->language->memory_mb : 400;
	double memory_mb = is_java || is_sanitized(job) ? 0 : parameter(job, "memorylimit", usual_memory_mb);
	double disk_mb = parameter(job, "disklimit", 20);
	g_autoptr(GString) script = g_string_new(NULL);

	disk_mb = disk_mb < 0 ? MAX_DISK_MB : CLAMP(disk_mb, compiling ? 20 : 0, MAX_DISK_MB);
	/* The protocol's limit is on address space, where malloc sees it. */
	if (memory_mb > 0)
		g_string_append_printf(script, "ulimit -v %.0f; ",
		                       1000 * MAX(memory_mb, compiling ? 1000 : 1));
	g_string_append_printf(script, "ulimit -f %.0f; %s", 2048 * disk_mb, compiling ? "" : "exec ");
	add_command(script, job, compiling ? job->language->compile : job->language->run);

	Step step = {
		.arguments =
			(const char *[]){"sh", "-c", script->str, "sh", job->file, job->main_class, NULL},
		.variables = (const char *[]){"MPLCONFIGDIR=/tmp", NULL},
		.compiles = compiling ? COMPILES_AND_WISHES : COMPILES_FAST,
		.folder = JOBE_FOLDER,
		.layers = {job->layer},
		.flags = STEP_KEEP | STEP_DROP_EXCESS,
		.limits = {.cpu_ms = (guint64)(seconds * 1000),
	                   .wall_ms = (guint64)(seconds * 2000),
	                   .memory = MAX_MEMORY,
	                   .processes = (guint64)MIN(processes, MAX_PROCESSES) + 1,
	                   .output = (guint64)(CLAMP(parameter(job, "streamsize", 2), 0.001, MAX_STREAM_MB) *
	                                       1000000),
	                   .disk = (guint64)(4 * disk_mb + 16) * MIB},
		.input = input,
	};

	return container_run(job->container, &step, outcome, error);
}

/* In text that is not UTF-8, each byte that is not printable ASCII is written as \xNN. */
static json_t *stream_text(const GString *stream)
{
	json_t *valid = json_stringn(stream->str, stream->len);

	if (valid)
		return valid;

	g_autoptr(GString) spelt = g_string_sized_new(stream->len);

	for (gsize i = 0; i < stream->len; i++) {
		guchar c = stream->str[i];

		if (c > 0x7e || (c < ' ' && c != '\n' && c != '\r' && c != '\t'))
			g_string_append_printf(spelt, "\\x%02x", c);
		else
			g_string_append_c(spelt, (char)c);
	}
	return json_stringn(spelt->str, spelt->len);
}

static json_t *result_of(int outcome)
{
	return json_pack("{s:n, s:i, s:s, s:s, s:s}", "run_id", "outcome", outcome, "cmpinfo", "", "stdout",
	                 "", "stderr", "");
}

/* In this protocol the exit status does not count, and any text on standard error is a runtime error. */
static json_t *judge_run(const Job *job, Outcome *outcome)
{
	gboolean timed_out = outcome->end == END_CPU_LIMIT || outcome->end == END_WALL_LIMIT;
	gboolean signalled = outcome->end == END_SIGNALLED;

	if (g_str_equal(job->language->name, "java"))
		g_string_replace(outcome->err, "\n\t", "\n        ", 0);
	if (g_str_equal(job->language->name, "octave"))
		g_string_replace(outcome->err,
		                 "error: ignoring const execution_exception& while preparing to exit\n", "",
		                 0);
	if (timed_out || outcome->end == END_MEMORY_LIMIT || (signalled && outcome->code == SIGSEGV))
		g_string_truncate(outcome->err, 0);
	else if (signalled)
		g_string_append_printf(outcome->err, "warning: command terminated with signal %d\n",
		                       outcome->code);

	int verdict = SUCCESS;

	if (timed_out)
		verdict = TIME_LIMIT;
	else if (outcome->end == END_MEMORY_LIMIT)
		verdict = MEMORY_LIMIT;
	else if (signalled || outcome->err->len)
		verdict = RUNTIME_ERROR;

	json_t *result = result_of(verdict);

	json_object_set_new(result, "stdout", stream_text(outcome->out));
	json_object_set_new(result, "stderr", stream_text(outcome->err));
	return result;
}

static json_t *compile_and_run(const Job *job, GBytes *input, GError **error)
{
	const JobeLanguage *language = job->language;
	g_auto(Outcome) compiled = {}, ran = {};

	if (language->compiles_itself && !run_step(job, FALSE, input, &ran, error))
		return NULL;
	if (language->compile && !job->is_built && (!language->compiles_itself || ran.err->len) &&
	    !run_step(job, TRUE, NULL, &compiled, error))
		return NULL;
	if (compiled.end != END_EXITED)
		g_string_append(compiled.err, "The compiler ran out of time or memory.\n");
	if (compiled.err && compiled.err->len) {
		json_t *result = result_of(COMPILE_ERROR);

		json_object_set_new(result, "cmpinfo", stream_text(compiled.err));
		return result;
	}
	if (job->build_key && !job->is_built &&
	    !jobe_build_keep(job->build_key, job->container, job->layer, error))
		return NULL;
	if (!language->compiles_itself && !run_step(job, FALSE, input, &ran, error))
		return NULL;
	return judge_run(job, &ran);
}

/* A Java file is named by its public class, which need not be the one with the main method. */
static char *choose_file(const JobeLanguage *language, const char *given, const Outline *java)
{
	if (given && *given && !g_str_equal(given, "prog.java"))
		return g_strdup(given);
	if (!java || !(java->public_class || java->main_class))
		return g_strdup(language->default_file);
	return g_strconcat(java->public_class ? java->public_class : java_simple_name(java->main_class),
	                   ".java", NULL);
}

static char *choose_main_class(const char *named, const char *file, const Outline *java)
{
	g_autofree char *stem = g_strndup(file, strcspn(file, "."));

	if (named)
		return g_strdup(named);
	/* Its class files lie where it was compiled, and not in a package's folder. */
	if (java && java->main_class && !java->package && g_hash_table_contains(java->offered, stem))
		return g_strdup(java->main_class);
	return g_steal_pointer(&stem);
}

static GBytes *bytes_at(const json_t *object, const char *key)
{
	const json_t *text = json_object_get(object, key);

	return g_bytes_new(json_string_value(text), json_string_length(text));
}

typedef struct {
	const char *course;
	const json_t *spec;
	Files *files;
} Request;

static json_t *run_in(Container *container, const void *data, GError **error)
{
	const Request *request = data;
	const json_t *spec = request->spec;
	Files *files = request->files;
	const JobeLanguage *language = jobe_languages;
	const json_t *parameters = json_object_get(spec, "parameters");

	while (language->name && !json_says(spec, "language_id", language->name))
		language++;
	if (!language->name || json_says(spec, "sourcecode", OVERLOAD_TEST))
		return result_of(OVERLOAD);

	g_autoptr(GBytes) pasted = bytes_at(spec, "sourcecode"), code = bytes_unix_text(pasted),
			  input = bytes_at(spec, "input");
	g_autoptr(Outline) java =
		g_str_equal(language->name, "java") ? outline_read(code, LANGUAGE_JAVA) : NULL;
	g_autofree char *file = choose_file(language, json_get_text(spec, "sourcefilename"), java);
	g_autofree char *main_class = choose_main_class(json_get_text(parameters, "main_class"), file, java);

	files_add(files, file, MODE_FILE, code);

	gboolean may_reuse_build =
		language->compile && !language->compiles_itself && container_may_reuse(container);
	g_autofree char *key = may_reuse_build ? jobe_build_key(request->course, spec, files) : NULL;
	Files *built = jobe_build_find(key);
	Job job = {.language = language,
	           .parameters = parameters,
	           .file = file,
	           .main_class = main_class,
	           .container = container,
	           .build_key = key,
	           .is_built = built != NULL};

	job.layer = container_put(container, built ? built : files, NULL, error);
	if (!job.layer)
		return NULL;
	return compile_and_run(&job, input, error);
}

json_t *jobe_run(Sandbox *sandbox, const char *course, const json_t *spec, Files *files)
{
	static const ContainerSpec host_image;
	Request request = {.course = course, .spec = spec, .files = files};
	Attempt attempt = {.sandbox = sandbox, .spec = &host_image, .run = run_in, .data = &request};
	g_autoptr(GError) error = NULL;
	json_t *result = attempt_confirming_kills(&attempt, &error);

	if (result)
		return result;
	say("a Jobe run failed: %s", error->message);
	return result_of(OVERLOAD);
}
