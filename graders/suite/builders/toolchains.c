/*
 * Rust, Go, Haskell, OCaml, R and shell. A compiler is called by a script of shims/, which reads the layout
 * of the language's build tool. That tool would refuse a project that a newer release of it has written.
 */
#include "graders/suite/build.h"

#define PROGRAM BUILD_OUTPUT "/main"

static const char rust_script[] = {
#embed "graders/suite/shims/build_rust.sh" suffix(, 0)
};
static const char go_script[] = {
#embed "graders/suite/shims/build_go.sh" suffix(, 0)
};
static const char haskell_script[] = {
#embed "graders/suite/shims/build_haskell.sh" suffix(, 0)
};
static const char ocaml_script[] = {
#embed "graders/suite/shims/build_ocaml.sh" suffix(, 0)
};

typedef struct {
	const Builder *builder;
	const char *tool; /* that the image must have */
	/* For bash, with the variables of `compile`, and the flags as its arguments. */
	const char *script;
	gboolean is_interpreted; /* so `tool` runs the entry, with the flags */
	const char *probe; /* a command that succeeds if the tool is whole, where finding it is not enough */
	const char *setting; /* NAME=value for the program, or NULL */
} Recipe;

static const Recipe recipes[] = {
	{&builder_rust, "rustc", rust_script},
	/* Go would start a thread for each of the node's cores. */
	{&builder_go, "go", go_script, .setting = "GOMAXPROCS=1"},
	/* Debian keeps its list of libraries in /var. */
	{&builder_haskell, "ghc", haskell_script, .probe = "test -d \"$(ghc --print-global-package-db)\""},
	{&builder_ocaml, "ocamlopt", ocaml_script},
	{&builder_r, "Rscript", "Rscript -e 'invisible(parse(Sys.getenv(\"ENTRY\"), keep.source = TRUE))'",
         TRUE},
	{&builder_shell, "bash", "bash -O extglob -n \"$ENTRY\"", TRUE},
};

/* Apart from the build, whose failures are the student's. */
static gboolean check_tool(const Program *program, const Recipe *recipe, GError **error)
{
	const char *probe = recipe->probe ? recipe->probe : "command -v \"$0\"";
	Step step = {.arguments = (const char *[]){"bash", "-c", probe, recipe->tool, NULL},
	             .limits = program->spec->limits};
	g_auto(Outcome) outcome = {};

	if (!container_run(program->container, &step, &outcome, error))
		return FALSE;
	if (!outcome_succeeded(&outcome))
		return fail(
			error, FAULT_GRADER,
			"the image has no %s that works; install %s with the assignment's setup.sh\n%.500s",
			outcome.end == END_NOT_RUN ? "bash" : recipe->tool,
			program->project->toolchain->packages, outcome.err->str);
	return TRUE;
}

static gboolean compile(Program *program, const Recipe *recipe, GError **error)
{
	g_autoptr(GPtrArray) sources = project_needed(program->project);
	g_autoptr(GString) lines = g_string_new(NULL);
	g_autoptr(Words) command = words_new("env", "OUTPUT=" WORK_FOLDER "/" PROGRAM, NULL);

	EACH (File, file, sources)
		g_string_append_printf(lines, "%s./%s", lines->len ? "\n" : "", file->path);
	words_add_printf(command, "ENTRY=./%s", program->project->entry->path);
	words_add_printf(command, "SOURCES=%s", lines->str);
	words_add(command, "bash", "-ec", recipe->script, "build", NULL);
	fields_add_words(command, program->spec->flags);
	return program_run(program, command, error);
}

static Words *command_of(const Program *program, const Recipe *recipe)
{
	Words *command = recipe->setting ? words_new("env", recipe->setting, NULL) : words_new(NULL);

	if (!recipe->is_interpreted) {
		words_add(command, WORK_FOLDER "/" PROGRAM, NULL);
		return command;
	}
	words_add(command, recipe->tool, NULL);
	fields_add_words(command, program->spec->flags);
	words_add_path(command, program->project->entry->path);
	return command;
}

static gboolean build(Program *program, GError **error)
{
	const Recipe *recipe = recipes;

	while (recipe->builder != program->builder)
		recipe++;
	if (!program->project->entry) {
		g_autofree char *wanted =
			g_strdup_printf("a file in %s, such as %s", program->project->toolchain->title,
		                        program->builder->usual_file);

		return project_lacks(program->project, wanted, error);
	}
	program->command = command_of(program, recipe);
	return check_tool(program, recipe, error) && compile(program, recipe, error);
}

/* Their packages are those of their rows in source/toolchain.c. */
#define TOOLCHAIN_BUILDER(kind, file)                                                                        \
	{.name = (kind),                                                                                     \
	 .language = LANGUAGE_NONE,                                                                          \
	 .keys = "flags main",                                                                               \
	 .usual_file = (file),                                                                               \
	 .way = BUILT_PLAINLY,                                                                               \
	 .build = build}

const Builder builder_rust = TOOLCHAIN_BUILDER("rust", "main.rs");
const Builder builder_go = TOOLCHAIN_BUILDER("go", "main.go");
const Builder builder_haskell = TOOLCHAIN_BUILDER("haskell", "Main.hs");
const Builder builder_ocaml = TOOLCHAIN_BUILDER("ocaml", "main.ml");
const Builder builder_r = TOOLCHAIN_BUILDER("r", "main.R");
const Builder builder_shell = TOOLCHAIN_BUILDER("shell", "main.sh");
