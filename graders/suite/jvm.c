#include "graders/suite/jvm.h"

static const char warm_source[] = {
#embed "graders/suite/shims/GradespoolWarm.java" suffix(, 0)
};

void java_use_archive(Words *command, const char *archive)
{
	/* javac passes on to its JVM the options that start with -J. */
	const char *lead = g_str_equal(command->pdata[0], "javac") ? "-J" : "";

	g_ptr_array_insert(command, 1, g_strconcat(lead, "-XX:SharedArchiveFile=", archive, NULL));
	/* A JVM that cannot use it would say so on standard output. */
	g_ptr_array_insert(command, 1, g_strconcat(lead, "-Xlog:cds*=off", NULL));
}

void java_share_classes(Container *container, Words *command)
{
	if (!g_str_equal(command->pdata[0], "javac") && !g_str_equal(command->pdata[0], "java"))
		return;

	g_autofree char *script = g_strdup_printf(
		"cat >GradespoolWarm.java <<'END'\n%sEND\n"
		"java -Xshare:off -XX:DumpLoadedClassList=list GradespoolWarm.java\n"
		"java -XX:+UseG1GC -Xmx128m -Xshare:dump -XX:SharedClassListFile=list -XX:SharedArchiveFile=entry",
		warm_source);
	g_autofree char *archive = container_cached(container, "classes.jsa", script);

	if (archive)
		java_use_archive(command, archive);
}
