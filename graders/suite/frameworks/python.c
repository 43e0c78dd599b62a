/* pytest and unittest. */
#include "graders/suite/frameworks/unit.h"

#include "graders/sandbox/speedups/tally.h"
#include "graders/suite/python.h"

#include <string.h>

static const char shim_source[] = {
#embed "graders/suite/shims/python_unit.py" suffix(, 0)
};

static const char session_source[] = {
#embed "graders/suite/shims/python_pytest_session.py" suffix(, 0)
};

static Words *runner(const Unit *unit, const Program *program)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_PYTHON);
	g_autoptr(GString) paths = g_string_new(NULL);

	EACH (File, file, sources)
		if (!path_is_notebook(file->path))
			g_string_append_printf(paths, "%s\n", file->path);
	return words_new("python3", "-Bc", shim_source, unit->spec.framework->name, paths->str,
	                 WORK_FOLDER "/" UNIT_CASES, WORK_FOLDER "/" UNIT_REPORT, NULL);
}

/* Such as pytest_sessionstart, which would come too late for a session that has started. */
static gboolean may_have_hooks(const Unit *unit)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_PYTHON);

	EACH (File, file, sources) {
		Span text = span_of_bytes(file->content);

		if (memmem(text.start, span_size(text), "pytest_", strlen("pytest_")))
			return TRUE;
	}
	return FALSE;
}

/* The quick way does not capture at the descriptors, and costs less than the plain one. */
static gboolean quicken_pytest(const Unit *unit, Process *process)
{
	const Test *test = process->test;
	Limits *limits = &process->step.limits;
	gboolean is_possible = !test->input && !test_checks_process(test) && !may_have_hooks(unit);

	tally_note(SPEEDUP_PYTEST, is_possible);
	if (!is_possible)
		return FALSE;
	process->step.preload = session_source;
	limits->cpu_ms /= 2;
	limits->wall_ms /= 2;
	limits->memory -= limits->memory / 8;
	return TRUE;
}

const Framework framework_pytest = {
	.name = "pytest",
	.packages = "python3-pytest",
	.language = LANGUAGE_PYTHON,
	.runner = runner,
	.preload = "import pytest",
	.quicken = quicken_pytest,
};
const Framework framework_unittest = {
	.name = "unittest",
	.packages = "python3",
	.language = LANGUAGE_PYTHON,
	.runner = runner,
	.preload = "import unittest, html",
};
