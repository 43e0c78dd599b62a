#include "graders/suite/java/runner.h"

#include "graders/suite/build.h"
#include "graders/suite/jvm.h"
#include "graders/suite/process.h"

static const char runner_source[] = {
#embed "graders/suite/shims/GradespoolShared.java" suffix(, 0)
};
static const char loader_source[] = {
#embed "graders/suite/shims/GradespoolLoader.java" suffix(, 0)
};
static const char class_file_source[] = {
#embed "graders/suite/shims/GradespoolClassFile.java" suffix(, 0)
};
static const char rules_source[] = {
#embed "graders/suite/shims/GradespoolRules.java" suffix(, 0)
};
static const char rules[] = {
#embed "graders/suite/shims/jvm_rules.txt" suffix(, 0)
};
static const char show_source[] = {
#embed "graders/suite/shims/GradespoolShow.java" suffix(, 0)
};
static const char junit_source[] = {
#embed "graders/suite/shims/GradespoolJUnit.java" suffix(, 0)
};
static const char warm_source[] = {
#embed "graders/suite/shims/GradespoolWarmTest.java" suffix(, 0)
};

/* Inline, since the first + that is linked at run time costs a JVM 20 ms. */
#define JAVAC "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -proc:none -XDstringConcat=inline"

static const char *const options[] = {
	/* Jobs are short, so the second compiler would not earn its time back. */
	"-XX:TieredStopAtLevel=1",
	/* Or else it reads its cgroup's files for each method that it compiles. */
	"-XX:-UseDynamicNumberOfCompilerThreads",
	/* Code could catch these two errors. They come sooner than in the plain way, and may leave a class of
         * the JDK's broken for later jobs. */
	"-XX:+ExitOnOutOfMemoryError",
	"-XX:+UnlockDiagnosticVMOptions",
	"-XX:AbortVMOnException=java.lang.StackOverflowError",
	"-XX:+SuppressFatalErrorMessage",
	"-XX:-CreateCoredumpOnCrash",
};

static void add_file(GString *script, const char *path, const char *content)
{
	g_string_append_printf(script, "cat >%s <<'END'\n%sEND\n", path, content);
}

/* The name follows the script, so that changed rules never meet an older runner. */
static char *name_entry(const GString *script, const char *ending)
{
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, script->str, -1);

	return g_strdup_printf("jvm-%.12s%s", digest, ending);
}

static char *look_up(Container *container, const GString *script, const char *ending)
{
	g_autofree char *name = name_entry(script, ending);

	return container_cached(container, name, script->str);
}

static char *junit_classpath(void)
{
	g_autoptr(Words) jars = words_new(NULL);

	java_add_junit(jars);
	return g_strjoinv(":", (char **)jars->pdata);
}

static GString *write_jar_script(void)
{
	g_autofree char *junit = junit_classpath();
	GString *script = g_string_new("mkdir -p jar/gradespool\n");

	add_file(script, "jar/gradespool/rules", rules);
	add_file(script, "GradespoolShared.java", runner_source);
	add_file(script, "GradespoolLoader.java", loader_source);
	add_file(script, "GradespoolClassFile.java", class_file_source);
	add_file(script, "GradespoolRules.java", rules_source);
	add_file(script, "GradespoolShow.java", show_source);
	g_string_append(script, "sed -i '1i package gradespool;' GradespoolShow.java\n");
	g_string_append(script, "if [ -e /usr/share/java/junit-platform-launcher.jar ]; then\n");
	add_file(script, "GradespoolJUnit.java", junit_source);
	g_string_append_printf(script, "fi\n" JAVAC " -cp %s -d jar *.java\njar -c0Mf entry -C jar .", junit);
	return script;
}

void runner_order(Container *container)
{
	g_autoptr(GString) script = write_jar_script();
	g_autofree char *name = name_entry(script, ".jar");

	container_order(container, name, script->str);
}

/* It serves any class path that starts with JUnit's jars. */
static char *find_junit_archive(Container *container, const char *junit)
{
	g_autoptr(GString) script = g_string_new(NULL);

	add_file(script, "GradespoolJUnit.java", junit_source);
	add_file(script, "GradespoolWarmTest.java", warm_source);
	g_string_append_printf(
		script,
		"junit=%s\n" JAVAC " -XDstringConcat=indyWithConstants -cp $junit -d . *.java\n"
		"java -XX:TieredStopAtLevel=1 -Xshare:off -XX:DumpLoadedClassList=list -cp $junit:. GradespoolWarmTest\n"
		"java -XX:+UseG1GC -Xmx128m -Xshare:dump -XX:SharedClassListFile=list -XX:SharedArchiveFile=entry "
		"-cp $junit",
		junit);
	return look_up(container, script, ".jsa");
}

Words *runner_command(Container *container, gboolean is_junit, const Limits *limits)
{
	g_autofree char *junit = junit_classpath();
	g_autoptr(GString) script = write_jar_script();
	g_autofree char *jar = look_up(container, script, ".jar");

	if (!jar)
		return NULL;

	g_autofree char *archive = is_junit ? find_junit_archive(container, junit) : NULL;
	g_autofree char *classpath = is_junit ? g_strconcat(junit, ":", jar, NULL) : g_strdup(jar);
	Words *command = java_command(classpath, "gradespool.GradespoolShared");

	for (gsize i = G_N_ELEMENTS(options); i-- > 0;)
		g_ptr_array_insert(command, 1, g_strdup(options[i]));
	g_ptr_array_insert(command, 1, g_strdup_printf("-Xmx%" G_GUINT64_FORMAT "m", heap_mib(limits)));
	if (archive)
		java_use_archive(command, archive);
	else
		java_share_classes(container, command);
	return command;
}
