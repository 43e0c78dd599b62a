#include "graders/suite/memcheck.h"

#include <string.h>

#define MAX_SEARCHED (256 * KIB)

/* An exit status of their own fails a program that has closed its standard error. */
static const Memcheck valgrind = {
	"valgrind",
	"-g",
	{"valgrind", "-q", "--vgdb=no", "--error-exitcode=86", "--leak-check=full",
         "--fullpath-after=", "--show-leak-kinds=definite,indirect,possible",
         "--errors-for-leak-kinds=definite,indirect,possible"},
	"^==\\d+== (?!Process terminating|Stack overflow|Thread \\d)(\\S.*?)(?: in loss record.*)?\n==\\d+==    at ",
	30,
	"valgrind",
};

static const Memcheck sanitizers = {
	"sanitizers",
	"-g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer",
	{"env", "ASAN_OPTIONS=exitcode=86:quarantine_size_mb=64",
         "UBSAN_OPTIONS=exitcode=86:print_stacktrace=1"},
	"(?|ERROR: (?:Address|Leak)Sanitizer: (?:detected )?(.*?)(?: on .*|: .*| \\(.*)?$|: runtime error: (.*)$)",
	4,
};

static const Memcheck *const memchecks[] = {&valgrind, &sanitizers, NULL};

static gboolean read_memcheck(const Node *node, void *out, GError **error)
{
	return (*(const Memcheck **)out = fields_choose_row(node, "memory checker", memchecks, error)) !=
	       NULL;
}

const FieldType field_memcheck = {read_memcheck, .rows = memchecks};

void memcheck_widen(const Memcheck *memcheck, Limits *limits)
{
	limits->cpu_ms = limits->cpu_ms * memcheck->slowdown + 3000;
	limits->wall_ms = limits->wall_ms ? limits->wall_ms * memcheck->slowdown + 3000 : 0;
	limits->memory = limits->memory * 3 + 256 * MIB;
	limits->processes += 2;
}

/* The first frame that lies in a file of the student's. */
static char *find_own_line(const char *report, Files *own_files)
{
	g_autoptr(GRegex) frame =
		g_regex_new("[ (](?:" WORK_FOLDER "/)?(?:\\./)*([^\\s():]+):(\\d+)", 0, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(frame, report, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *path = g_match_info_fetch(match, 1), *line = g_match_info_fetch(match, 2);
		g_autoptr(GPtrArray) namesakes = files_shallowest(own_files, path_name(path));

		if (namesakes->len && *path != '/')
			return g_strdup_printf(" at %s:%s", path, line);
	}
	return g_strdup("");
}

gboolean memcheck_judge(const Memcheck *memcheck, const GString *log, Files *own_files, Result *result)
{
	g_autofree char *text = text_ending(log->str, log->len, MAX_SEARCHED);
	g_autoptr(GRegex) finding = g_regex_new(memcheck->finding, G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start = 0;

	if (!g_regex_match(finding, text, 0, &match))
		return FALSE;
	g_match_info_fetch_pos(match, 0, &start, NULL);

	g_autofree char *what = g_match_info_fetch(match, 1), *place = find_own_line(text + start, own_files);

	result_fail(result, VERDICT_RUNTIME_ERROR, "The memory check failed%s: %s.", place, what);
	result_show(result, "Its report", text + start, strlen(text + start));
	return TRUE;
}
