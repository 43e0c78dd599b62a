/* pytest and unittest. */
#include "graders/suite/frameworks/unit.h"

EMBED(shim_source, "graders/suite/shims/python_unit.py")

static Words *runner(const Unit *unit, const Program *program)
{
	g_autoptr(GBytes) shim = shim_source();
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_PYTHON);
	g_autoptr(GString) paths = g_string_new(NULL);

	EACH (File, file, sources)
		g_string_append_printf(paths, "%s\n", file->path);
	return words_new("python3", "-Bc", g_bytes_get_data(shim, NULL), unit->spec.framework->name,
	                 paths->str, WORK_FOLDER "/" UNIT_CASES, WORK_FOLDER "/" UNIT_REPORT, NULL);
}

const Framework framework_pytest = {
	.name = "pytest",
	.packages = "python3-pytest",
	.language = LANGUAGE_PYTHON,
	.runner = runner,
	.preload = "import pytest",
};
const Framework framework_unittest = {
	.name = "unittest",
	.packages = "python3",
	.language = LANGUAGE_PYTHON,
	.runner = runner,
	.preload = "import unittest, html",
};
