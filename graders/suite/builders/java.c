/* Java sources, and the class with the main method. A Maven or Gradle project is compiled in the same way:
 * those tools would want the plugins and versions of the student's machine, and let the student say how tests
 * run. */
#include "graders/suite/build.h"
#include "graders/suite/builders/jars.h"

void java_add_junit(Words *classpath)
{
	static const char *const jars[] = {
		"junit-jupiter-api",
		"junit-jupiter-engine",
		"junit-jupiter-params",
		"junit-platform-commons",
		"junit-platform-engine",
		"junit-platform-launcher",
		"junit-vintage-engine",
		"junit4",
		"hamcrest",
		"opentest4j",
		"apiguardian-api",
		"univocity-parsers",
	};

	for (gsize i = 0; i < G_N_ELEMENTS(jars); i++)
		words_add_printf(classpath, "/usr/share/java/%s.jar", jars[i]);
}

char *java_classpath(const Program *program, const char *before)
{
	g_autoptr(Words) entries = words_new(before, NULL);
	g_autoptr(GPtrArray) resources = project_resource_folders(program->project);

	fields_add_words(entries, program->spec->libs);
	if (program->project->jars)
		words_add_all(entries, program->project->jars);
	words_add(entries, WORK_FOLDER "/" JAVA_CLASSES, NULL);
	EACH (char, folder, resources)
		words_add_printf(entries, WORK_FOLDER "/%s", folder);
	if (project_tests_itself(program->project))
		java_add_junit(entries);
	return g_strjoinv(":", (char **)entries->pdata);
}

gboolean java_has_only_classes(const Program *program)
{
	const Project *project = program->project;
	g_autoptr(GPtrArray) resources = project_resource_folders(project);

	if (program->builder->language != LANGUAGE_JAVA || program->spec->libs)
		return FALSE;
	return (!project->jars || project->jars->len == 0) && resources->len == 0;
}

Words *java_compiler(const char *classpath, const char *output)
{
	Words *command = words_new("javac", "-J-XX:+IgnoreUnrecognizedVMOptions", "-J-XX:+UseSerialGC",
	                           "-J-Xmx768m", "-J-XX:-UsePerfData", NULL);

	/* It ends too soon for its JVM to earn back more than the least optimizing. */
	words_add(command, "-J-XX:TieredStopAtLevel=1", "-J-XX:C1MaxInlineSize=10", "-J-XX:CICompilerCount=1",
	          "-J-XX:-UseDynamicNumberOfCompilerThreads", NULL);
	/* With a path for sources of its own, it compiles none that lie among the resources. */
	words_add(command, "-encoding", "UTF-8", "-proc:none", "-sourcepath", BUILD_OUTPUT "/none", "-cp",
	          classpath, "-d", output, NULL);
	return command;
}

Words *java_command(const char *classpath, const char *main_class)
{
	/* One collector and one core's worth of threads, whatever the node has. Only G1 starts from an
	 * archived heap. */
	return words_new("java", "-XX:+UseG1GC", "-XX:ActiveProcessorCount=1", "-XX:-UsePerfData", "-Xss8m",
	                 /* C.UTF-8 names no country, and so no currency. */
	                 "-Duser.language=en", "-Duser.country=US", "-cp", classpath, main_class, NULL);
}

static Words *compile_command(const Program *program, const GPtrArray *sources)
{
	g_autofree char *classpath = java_classpath(program, NULL);
	Words *command = java_compiler(classpath, JAVA_CLASSES);

	fields_add_words(command, program->spec->flags);
	/* A module would not see the class path, where libraries and tests lie. */
	EACH (File, file, sources)
		if (!g_str_equal(path_name(file->path), "module-info.java") || sources->len == 1)
			words_add_path(command, file->path);
	return command;
}

/* `main` may name a class that inherits its method, or one of a library. */
static const char *choose_main_class(const Program *program)
{
	const Outline *entry = program->project->entry_outline;
	const char *found = entry ? entry->main_class : NULL, *named = program->spec->main;

	if (!named || language_of_file(named) == LANGUAGE_JAVA)
		return found;
	return found && g_str_equal(java_simple_name(found), java_simple_name(named)) ? found : named;
}

static gboolean build(Program *program, GError **error)
{
	const char *main_class = choose_main_class(program);

	if (!program_check_sources(program, error) || !jars_find(program, error))
		return FALSE;
	if (!program_compile(program, compile_command, error))
		return FALSE;
	jars_explain(program);
	if (program->built && program->uses & USES_PROGRAM && !main_class) {
		program_fail(program, "No class has a method public static void main(String[] args).");
		return TRUE;
	}

	g_autofree char *classpath = java_classpath(program, NULL);

	if (main_class)
		program->command = java_command(classpath, main_class);
	return TRUE;
}

#define JAVA_BUILDER(kind)                                                                                   \
	{.name = (kind),                                                                                     \
	 .language = LANGUAGE_JAVA,                                                                          \
	 .keys = "flags libs sources main",                                                                  \
	 .usual_file = "Main.java",                                                                          \
	 .build = build,                                                                                     \
	 .packages = "default-jdk-headless"}

const Builder builder_java = JAVA_BUILDER("java");
const Builder builder_maven = JAVA_BUILDER("maven");
const Builder builder_gradle = JAVA_BUILDER("gradle");
