#include "graders/suite/memcheck.h"

#include "graders/suite/result.h"
#include "graders/suite/run.h"

#include <string.h>

#define MAX_SEARCHED (256 * KIB)
#define MAX_FINDINGS 500

/* The tools exit with a status of their own, so that a finding counts even if standard error was closed. */
#define VALGRIND                                                                                             \
	"valgrind", "--command-line-only=yes", "-q", "--vgdb=no", "--error-exitcode=86",                     \
		"--leak-check=full",                                                                         \
		"--fullpath-after=", "--errors-for-leak-kinds=definite,indirect,possible"
/* Valgrind 3.19 gives up on the DWARF 5 that Clang writes. */
#define VALGRIND_FLAGS "-g -gdwarf-4 -fno-sanitize=all"
#define VALGRIND_FINDING                                                                                     \
	"^==\\d+== (?!Process terminating|Stack overflow|Thread \\d)(\\S.*?)(?: in loss record.*)?\n==\\d+==    at "

#define FACETS                                                                                               \
	"(numpunct|moneypunct|num_put|num_get|money_put|money_get|time_put|ctype|codecvt|collate|facet)"
/* Functions whose memory the library keeps for itself. */
#define LIBRARY_HOLDERS                                                                                      \
	"sync_with_stdio|dlopen|: (set|new|dup)locale |std::(__cxx11::|__)?(locale::|" FACETS ")"

typedef struct {
	const Memcheck *tool;
	gboolean strict;
} MemcheckKeys;

static const Memcheck valgrind = {
	.name = "valgrind",
	.compiler_flags = VALGRIND_FLAGS,
	.prefix = {VALGRIND, "--show-leak-kinds=definite,indirect,possible"},
	.finding = VALGRIND_FINDING,
	.slowdown = 30,
	.packages = "valgrind",
};

/* It has the same name, and so shares the build. */
static const Memcheck strict_valgrind = {
	.name = "valgrind",
	.compiler_flags = VALGRIND_FLAGS,
	.prefix = {VALGRIND, "--show-leak-kinds=all", "--track-fds=yes", "--num-callers=40"},
	.finding = VALGRIND_FINDING,
	.slowdown = 30,
	.packages = "valgrind",
	.is_strict = TRUE,
};

static const Memcheck sanitizers = {
	.name = "sanitizers",
	.compiler_flags = "-g -fno-sanitize=thread -fsanitize=address,undefined -fno-sanitize-recover=all "
			  "-fno-omit-frame-pointer",
	.prefix = {"env", "ASAN_OPTIONS=exitcode=86:quarantine_size_mb=64:verify_asan_link_order=0",
                   "LSAN_OPTIONS=", "UBSAN_OPTIONS=exitcode=86:print_stacktrace=1"},
	.finding =
		"(?|ERROR: (?:Address|Leak)Sanitizer: (?:detected )?(.*?)(?: on .*|: .*| \\(.*)?$|: runtime error: (.*)$)",
	.slowdown = 4,
};

static const Memcheck *const memchecks[] = {&valgrind, &sanitizers, NULL};

static gboolean read_tool(const Yaml *yaml, void *out, GError **error)
{
	const Memcheck **tool = out;

	*tool = fields_choose_row(yaml, "memory checker", memchecks, error);
	return *tool != NULL;
}

static const FieldType field_tool = {read_tool, .rows = memchecks};

static const Field memcheck_fields[] = {
	{"kind", &field_tool, offsetof(MemcheckKeys, tool), "The tool; valgrind by default."},
	{"strict", &field_flag, offsetof(MemcheckKeys, strict),
         "Memory that is still reachable and files that are still open count too."},
	{},
};

static gboolean read_memcheck(const Yaml *yaml, void *out, GError **error)
{
	MemcheckKeys keys = {&valgrind};

	if (yaml->kind == YAML_SCALAR)
		return read_tool(yaml, out, error);
	if (!fields_read(yaml, memcheck_fields, &keys, error))
		return FALSE;
	/* Only Valgrind has the C library free its own buffers first. */
	if (keys.strict && keys.tool != &valgrind)
		return yaml_fail(yaml, error,
		                 "'strict' needs valgrind; sanitizers see no open files, and cannot tell the "
		                 "student's reachable memory from the C library's");
	*(const Memcheck **)out = keys.strict ? &strict_valgrind : keys.tool;
	return TRUE;
}

const FieldType field_memcheck = {read_memcheck, .fields = memcheck_fields, .rows = memchecks};

void memcheck_widen(const Memcheck *memcheck, Limits *limits)
{
	limits->cpu_ms = limits->cpu_ms * memcheck->slowdown + 3000;
	limits->wall_ms = limits->wall_ms ? limits->wall_ms * memcheck->slowdown + 3000 : 0;
	limits->memory = limits->memory * 3 + 256 * MIB;
	limits->processes += 2;
}

/* A line of a file; the file is NULL if there is none. */
typedef struct {
	const File *file;
	char *path;
	guint line;
} Frame;

static void frame_clear(Frame *frame)
{
	g_free(frame->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frame, frame_clear)

/* The first frame that lies in a file of the student's. */
static Frame find_own_frame(const char *report, Files *own_files)
{
	g_autoptr(GRegex) frame =
		g_regex_new("[ (](?:" WORK_FOLDER "/)?(?:\\./)*([^\\s():]+):(\\d+)", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(frame, report, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1), *line = g_match_info_fetch(match, 2);
		g_autoptr(GPtrArray) namesakes = files_shallowest(own_files, path_name(path));

		if (namesakes->len && *path != '/')
			return (Frame){namesakes->pdata[0], g_steal_pointer(&path),
			               (guint)g_ascii_strtoull(line, NULL, 10)};
	}
	return (Frame){};
}

static gboolean is_facet(const File *file, const char *class_name)
{
	Span content = span_of_bytes(file->content);
	g_autofree char *text = g_strndup(content.start, MIN(span_size(content), MAX_SEARCHED));
	g_autofree char *pattern = g_strdup_printf("\\b%s\\s*(final\\s*)?:[^{;]{0,80}\\b" FACETS, class_name);

	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* A facet is made with `new`, but is then the locale's to delete, and that of cout lives to the end. */
static gboolean makes_facet(const Frame *frame)
{
	Span rest = span_of_bytes(frame->file->content);
	Span line = {rest.start, rest.start};

	for (guint i = 0; i < frame->line && span_size(rest); i++)
		line = span_next_line(&rest);

	g_autofree char *text = g_strndup(line.start, MIN(span_size(line), KIB));
	g_autoptr(GRegex) made = g_regex_new("\\bnew\\s+(\\w+)", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(made, text, 0, &match))
		return FALSE;

	g_autofree char *class_name = g_match_info_fetch(match, 1);

	return g_regex_match_simple("\\blocale\\b", text, G_REGEX_RAW, 0) ||
	       is_facet(frame->file, class_name);
}

/* What a library or a test framework holds until the end is not the student's to give back. */
static gboolean is_held_by_others(const char *what, const char *record, const Run *run)
{
	if (!strstr(what, "still reachable") && !g_str_has_prefix(what, "Open "))
		return FALSE;

	const char *blank_line = strstr(record, "== \n");
	g_autofree char *frames = blank_line ? g_strndup(record, blank_line - record) : g_strdup(record);

	if (g_regex_match_simple(LIBRARY_HOLDERS, frames, 0, 0))
		return TRUE;

	g_auto(Frame) frame = find_own_frame(frames, run->project->files);

	return !frame.file || makes_facet(&frame);
}

gboolean memcheck_judge(const Memcheck *memcheck, const GString *log, const Run *run, Result *result)
{
	g_autofree char *text = text_ending(log->str, log->len, MAX_SEARCHED);
	g_autoptr(GRegex) finding = g_regex_new(memcheck->finding, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match(finding, text, 0, &match);
	for (int count = 0; count < MAX_FINDINGS && g_match_info_matches(match); count++) {
		g_autofree char *what = g_match_info_fetch(match, 1);
		int start = 0;

		g_match_info_fetch_pos(match, 0, &start, NULL);
		if (is_held_by_others(what, text + start, run)) {
			g_match_info_next(match, NULL);
			continue;
		}

		g_auto(Frame) frame = find_own_frame(text + start, run->project->own);
		g_autofree char *place =
			frame.file ? g_strdup_printf(" at %s:%u", frame.path, frame.line) : g_strdup("");

		result_fail(result, VERDICT_RUNTIME_ERROR, "The memory check failed%s: %s.", place, what);
		result_show(result, "Its report", text + start, strlen(text + start));
		return TRUE;
	}
	return FALSE;
}
