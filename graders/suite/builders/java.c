/* Java sources, and the class with the main method. */
#include "graders/source/source.h"
#include "graders/suite/build.h"

#include <string.h>

EMBED(warm_source, "graders/suite/shims/GradespoolWarm.java")

void java_share_classes(Container *container, Words *command)
{
	const char *lead = g_str_equal(command->pdata[0], "javac")  ? "-J"
	                   : g_str_equal(command->pdata[0], "java") ? ""
	                                                            : NULL;

	if (!lead)
		return;

	g_autoptr(GBytes) source = warm_source();
	g_autofree char *script = g_strdup_printf(
		"cat >GradespoolWarm.java <<'END'\n%sEND\n"
		"java -Xshare:off -XX:DumpLoadedClassList=list GradespoolWarm.java\n"
		"java -XX:+UseG1GC -Xmx128m -Xshare:dump -XX:SharedClassListFile=list -XX:SharedArchiveFile=entry",
		(const char *)g_bytes_get_data(source, NULL));
	g_autofree char *archive = container_cached(container, "classes.jsa", script);

	if (!archive)
		return;
	g_ptr_array_insert(command, 1, g_strconcat(lead, "-XX:SharedArchiveFile=", archive, NULL));
	/* A JVM that cannot use it would say so on standard output. */
	g_ptr_array_insert(command, 1, g_strconcat(lead, "-Xlog:cds*=off", NULL));
}

char *java_classpath(const Program *program, const char *before)
{
	g_autoptr(Words) entries = words_new(before, NULL);

	fields_add_words(entries, program->spec->libs);
	words_add(entries, WORK_FOLDER "/" JAVA_CLASSES, NULL);
	return g_strjoinv(":", (char **)entries->pdata);
}

Words *java_compiler(const char *classpath, const char *output)
{
	return words_new("javac", "-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-J-Xmx768m",
	                 "-encoding", "UTF-8", "-proc:none", "-cp", classpath, "-d", output, NULL);
}

Words *java_command(const char *classpath, const char *main_class)
{
	/* One collector and one core's worth of threads, whatever the node has. Only G1 starts from an
	 * archived heap. */
	return words_new("java", "-XX:+UseG1GC", "-XX:ActiveProcessorCount=1", "-XX:-UsePerfData", "-Xss8m",
	                 "-cp", classpath, main_class, NULL);
}

char *java_class_of(const File *file, const Source *source, const Fact *member)
{
	const char *dot = strrchr(path_name(file->path), '.');
	g_autofree char *stem =
		g_strndup(path_name(file->path), dot ? (gsize)(dot - path_name(file->path)) : 0);
	const Fact *package = source_find(source, FACT_PACKAGE, NULL);
	const char *name = stem;

	/* The class at the top level that was declared last before the member. */
	EACH (Fact, fact, source->facts)
		if (fact->kind == FACT_CLASS && member && fact->first < member->first)
			name = fact->name;
	return package ? g_strconcat(package->name, ".", name, NULL) : g_strdup(name);
}

static gboolean find_main_class(Program *program, const GPtrArray *sources, char **chosen, GError **error)
{
	g_autoptr(Words) classes = words_new(NULL);

	EACH (File, file, sources) {
		g_autoptr(Source) source = source_read(file);
		const Fact *method = source_find(source, FACT_FUNCTION, "main");

		if (method)
			g_ptr_array_add(classes, java_class_of(file, source, method));
	}
	EACH (char, name, classes)
		if (!*chosen &&
		    (classes->len == 1 || g_str_equal(name, "Main") || g_str_has_suffix(name, ".Main")))
			*chosen = g_strdup(name);
	if (classes->len == 0)
		return program_fail(program, "No class has a method public static void main(String[] args).");
	return *chosen ||
	       fail(error, FAULT_SUBMISSION, "Both %s and %s have a main method. Name the class to run Main.",
	            (char *)classes->pdata[0], (char *)classes->pdata[1]);
}

static gboolean build(Program *program, GError **error)
{
	g_autoptr(GPtrArray) sources = program_sources(program, error);
	g_autofree char *classpath = java_classpath(program, NULL),
			*main_class = g_strdup(program->spec->main);
	g_autoptr(Words) command = java_compiler(classpath, JAVA_CLASSES);

	if (!sources)
		return FALSE;
	fields_add_words(command, program->spec->flags);
	EACH (File, file, sources)
		words_add_path(command, file->path);
	if (!program_run(program, command, error) ||
	    (program->built && program->uses & USES_PROGRAM && !main_class &&
	     !find_main_class(program, sources, &main_class, error)))
		return FALSE;
	if (main_class)
		program->command = java_command(classpath, main_class);
	return TRUE;
}

const Builder builder_java = {"java",      LANGUAGE_JAVA,  "flags libs sources main",
                              "Main.java", .build = build, .packages = "default-jdk-headless"};
