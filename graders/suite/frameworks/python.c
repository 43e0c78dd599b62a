/* pytest and unittest. */
#include "graders/suite/frameworks/unit.h"

static const char shim_source[] = {
#embed "graders/suite/shims/python_unit.py" suffix(, 0)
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
