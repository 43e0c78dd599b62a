/* JUnit 4 and 5, through the JUnit Platform. */
#include "graders/suite/build.h"
#include "graders/suite/frameworks/unit.h"
#include "graders/suite/java/runner.h"

#include <string.h>

#define RUNNER_SOURCE BUILD_OUTPUT "/GradespoolJUnit.java"

static const guchar runner_source[] = {
#embed "graders/suite/shims/GradespoolJUnit.java"
};

/* Maven and Gradle keep them in src/test/resources. */
static void add_resources(Words *entries, Files *tests)
{
	g_autoptr(GPtrArray) all = files_list(tests);

	EACH (File, file, all) {
		const char *found = strstr(file->path, "resources/");

		if (!found)
			continue;
		words_add_printf(entries, WORK_FOLDER "/%.*sresources", (int)(found - file->path),
		                 file->path);
		return;
	}
}

/* `libs` names any jars beside Debian's, and comes first. */
static char *classpath_of(const Unit *unit, const Program *program)
{
	g_autoptr(Words) entries =
		words_new(WORK_FOLDER "/" UNIT_SUPPORT, WORK_FOLDER "/" JUNIT_CLASSES, NULL);

	add_resources(entries, unit->files);
	fields_add_words(entries, unit->spec.libs);
	java_add_junit(entries);

	g_autofree char *framework = g_strjoinv(":", (char **)entries->pdata);

	return java_classpath(program, framework);
}

static Words *prepare(const Unit *unit, const Program *program, Files *files)
{
	g_autoptr(GBytes) source = EMBEDDED(runner_source);
	g_autofree char *classpath = classpath_of(unit, program);
	Words *command = java_compiler(classpath, UNIT_SUPPORT);

	runner_order(program->container);
	files_add(files, RUNNER_SOURCE, MODE_FILE, source);
	words_add(command, RUNNER_SOURCE, NULL);
	return command;
}

static Words *build(const Unit *unit, const Program *program)
{
	g_autoptr(GPtrArray) sources = language_sources(unit->files, LANGUAGE_JAVA);
	g_autofree char *classpath = classpath_of(unit, program);
	Words *command = java_compiler(classpath, JUNIT_CLASSES);

	fields_add_words(command, unit->spec.flags);
	EACH (File, file, sources)
		words_add_path(command, file->path);
	return command;
}

void junit_enable_assertions(const Program *program, Words *command)
{
	if (project_has_staff_manifest(program->project))
		g_ptr_array_insert(command, 1, g_strdup("-ea"));
}

static Words *runner(const Unit *unit, const Program *program)
{
	g_autofree char *classpath = classpath_of(unit, program);
	Words *command = java_command(classpath, "gradespool.GradespoolJUnit");

	junit_enable_assertions(program, command);
	words_add(command, WORK_FOLDER "/" JUNIT_CLASSES, WORK_FOLDER "/" UNIT_CASES,
	          WORK_FOLDER "/" UNIT_REPORT, NULL);
	return command;
}

gboolean junit_has_only_classes(const Unit *unit)
{
	g_autoptr(Words) resources = words_new(NULL);

	add_resources(resources, unit->files);
	return !unit->spec.libs && resources->len == 0;
}

const Framework framework_junit = {
	.name = "junit",
	.packages = "junit4 junit5",
	.language = LANGUAGE_JAVA,
	.prepare = prepare,
	.build = build,
	.runner = runner,
	.shares_jvm = TRUE,
};
