/* Java. The harness lies in the package of the student's file, and a bare method is taken for one of its
 * class. */
#include "graders/suite/build.h"
#include "graders/suite/calls/call.h"

#include <string.h>

static const guchar show_source[] = {
#embed "graders/suite/shims/GradespoolShow.java"
};

/* The class at the top level that was declared last before the method, with its package. */
static char *class_of(const Source *source, const Fact *method)
{
	const Fact *package = source_find(source, FACT_PACKAGE, NULL);
	const char *name = "";

	EACH (Fact, fact, source->facts)
		if (fact->kind == FACT_CLASS && fact->first < method->first)
			name = fact->name;
	return package ? g_strconcat(package->name, ".", name, NULL) : g_strdup(name);
}

static void add_qualified(GString *code, const char *text, const Source *defined)
{
	g_autoptr(GBytes) content = bytes_from_text(text);
	g_autoptr(Source) source = source_read_text(content, LANGUAGE_JAVA);
	Span rest = span_of_bytes(source->content);

	for (gint64 i = 0; i < source->tokens->len; i++) {
		const Token *token = source_token(source, i);
		g_autofree char *name = token_text(token);

		if (token->kind != TOKEN_WORD || !token_is(source_token(source, i + 1), "(") ||
		    token_is(source_token(source, i - 1), ". new") ||
		    !source_find(defined, FACT_FUNCTION, name))
			continue;

		g_autofree char *owner = class_of(defined, source_find(defined, FACT_FUNCTION, name));

		g_string_append_printf(code, "%.*s%s.", (int)(token->text.start - rest.start), rest.start,
		                       owner);
		rest.start = token->text.start;
	}
	g_string_append_len(code, rest.start, (gssize)span_size(rest));
}

static Words *write_harness(Run *run, const Program *program, const File *target, const GPtrArray *tests,
                            Files *files)
{
	const Source *source = run_source(run, target);
	const Fact *package = source_find(source, FACT_PACKAGE, NULL);
	g_autoptr(GBytes) show = EMBEDDED(show_source);
	g_autoptr(GString) code = g_string_new(NULL);
	g_autofree char *classpath = java_classpath(program, NULL);
	Words *command = java_compiler(classpath, HARNESS_CLASSES);

	if (package)
		g_string_printf(code, "package %s;\n", package->name);
	g_string_append(code, "import java.util.*;\npublic class GradespoolCall {\n");
	EACH (Test, test, tests) {
		const Call *call = test->spec;

		g_string_append_printf(code, "public static Object call%u() throws Throwable {\n",
		                       test->index);
		add_qualified(code, call->setup ? call->setup : "", source);
		/* Only some expressions are statements too, and only others have a value. */
		g_string_append(code, call->returns ? "\nreturn " : "\n");
		add_qualified(code, call->expression, source);
		g_string_append(code, call->returns ? ";\n}\n" : ";\nreturn null;\n}\n");
	}
	files_add_text(files, BUILD_OUTPUT "/GradespoolCall.java", g_string_append(code, "}\n")->str);
	files_add(files, BUILD_OUTPUT "/GradespoolShow.java", MODE_FILE, show);
	words_add(command, "-nowarn", BUILD_OUTPUT "/GradespoolCall.java",
	          BUILD_OUTPUT "/GradespoolShow.java", NULL);
	return command;
}

Words *java_name_call(const Process *process, const Test *test)
{
	const File *target = call_target(process->run, process->test);
	const Fact *package = source_find(run_source(process->run, target), FACT_PACKAGE, NULL);
	Words *names = words_new(NULL);

	words_add_printf(names, "%s%sGradespoolCall", package ? package->name : "", package ? "." : "");
	words_add_printf(names, "call%u", test->index);
	return names;
}

static void invoke(Process *process, const File *target)
{
	g_autofree char *classpath = java_classpath(process->program, WORK_FOLDER "/" HARNESS_CLASSES);
	g_autoptr(Words) command = java_command(classpath, "GradespoolShow");
	g_autoptr(Words) names = java_name_call(process, process->test);

	words_add_all(process->command, command);
	words_add(process->command, WORK_FOLDER "/" CALL_RESULT, NULL);
	words_add_all(process->command, names);
}

const CallLanguage calls_in_java = {.write = write_harness, .invoke = invoke};
