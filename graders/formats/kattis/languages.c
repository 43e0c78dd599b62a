#include "graders/formats/kattis/package.h"

#include <string.h>

#define MEMO "kattis/tools"
#define PYPY "pypy3"
#define CPP_FLAGS "-O2 -std=gnu++23"

extern const Builder builder_auto;

/* The codes are Kattis's, and the flags those of problemtools. */
static const ContestLanguage contest_languages[] = {
	{"c", "C", ".c", "command -v gcc", "-O2 -std=gnu17", "gcc libc6-dev"},
	{"cpp", "C++", ".cpp", "command -v g++", CPP_FLAGS, "g++"},
	{"python3", "Python 3", ".py", "command -v python3", NULL, "python3"},
	{"java", "Java", ".java", "command -v javac", NULL, "default-jdk-headless"},
	{"javascript", "JavaScript", ".js", "command -v node", NULL, "nodejs"},
	{"rust", "Rust", ".rs", "command -v rustc", "-C debug-assertions=off", "rustc"},
	{"go", "Go", ".go", "command -v go", NULL, "golang-go"},
	{"haskell", "Haskell", ".hs", "test -d \"$(ghc --print-global-package-db)\"", "-O2", "ghc"},
	{"ocaml", "OCaml", ".ml", "command -v ocamlopt", NULL, "ocaml-nox"},
};
static_assert(G_N_ELEMENTS(contest_languages) <= MAX_PACKAGE_LANGUAGES);

/* On Kattis the stack may take all of the memory, and solutions recurse a million deep. */
static void set_limits(Program *program, const Package *package)
{
	g_autoptr(GString) script = g_string_new("ulimit -s unlimited 2>/dev/null; ");

	/* As in problemtools. Too large an array then fails at once, and not by the time it takes to fill. */
	if (language_is_c(program->language))
		g_string_append_printf(script, "ulimit -v %" G_GUINT64_FORMAT "; ",
		                       package->suite->limits.memory / KIB);
	g_string_append(script, "exec \"$@\"");

	Words *command = words_new("sh", "-c", script->str, "sh", NULL);

	words_add_all(command, program->command);
	g_ptr_array_unref(program->command);
	program->command = command;
	program->shared_arguments = 0;
}

static gboolean use_pypy(Program *program, GError **error)
{
	/* A node that lacks it must fail as the grader, and not in each test. */
	g_autoptr(Words) probe = words_new(PYPY, "-Sc", "", NULL);
	guint place;

	if (g_ptr_array_find_with_equal_func(program->command, "python3", g_str_equal, &place)) {
		g_free(program->command->pdata[place]);
		program->command->pdata[place] = g_strdup(PYPY);
	}
	return program_run(program, probe, error);
}

/* The suite's `auto`, with the flags of the package's languages. */
typedef struct {
	Builder builder; /* first, so that `build` finds the rest from it */
	const Package *package;
	BuildSpec with_assert;
} ContestBuilder;

static gboolean has_text(const File *file, const char *text)
{
	Span content = span_of_bytes(file->content);

	return memmem(content.start, span_size(content), text, strlen(text)) != NULL;
}

/* Contest code expects <bits/stdc++.h> to declare assert, which GCC 16's does not. */
static gboolean may_lack_assert(const Project *project)
{
	g_autoptr(GPtrArray) sources = project_sources(project);

	g_ptr_array_extend_and_steal(sources, project_headers(project));
	EACH (File, file, sources)
		if (project->language == LANGUAGE_CPP && has_text(file, "assert") &&
		    !has_text(file, "<cassert>"))
			return TRUE;
	return FALSE;
}

static gboolean build(Program *program, GError **error)
{
	const ContestBuilder *builder = (const ContestBuilder *)program->spec->builder;
	const Package *package = builder->package;

	program->spec =
		may_lack_assert(program->project)
			? &builder->with_assert
			: &package_offer(package, program->language, program->project->toolchain)->build;
	if (!builder_auto.build(program, error))
		return FALSE;
	/* A memory check has its own demands on the stack. */
	if (!program->built || program->compilers)
		return TRUE;
	if (program->language == LANGUAGE_PYTHON && package->has_pypy && !use_pypy(program, error))
		return FALSE;
	if (program->language == LANGUAGE_JAVA)
		g_ptr_array_insert(program->command, 1, g_strdup("-Xss64m"));
	else if (program->language != LANGUAGE_JAVASCRIPT)
		set_limits(program, package);
	return TRUE;
}

/* Which languages the image has, by their codes. Every node must give the same answer, so it is kept with the
 * version. */
static GBytes *find_tools(Assignment *assignment, Container *container, GError **error)
{
	g_autoptr(GString) script = g_string_new("command -v " PYPY " >&2 && echo " PYPY "\n");
	g_auto(Outcome) outcome = {};

	if (!files_get(assignment->prepared, MEMO)) {
		for (gsize i = 0; i < G_N_ELEMENTS(contest_languages); i++)
			g_string_append_printf(script, "%s >&2 && echo %s\n", contest_languages[i].probe,
			                       contest_languages[i].code);
		if (!container_run(container,
		                   &(Step){.arguments = (const char *[]){"sh", "-c", script->str, NULL},
		                           .limits = helper_limits},
		                   &outcome, error))
			return NULL;
		files_add_text(assignment->prepared, MEMO, outcome.out->str);
	}
	return files_get(assignment->prepared, MEMO)->content;
}

static gboolean has_tool(GBytes *tools, const char *tool)
{
	Span rest = span_of_bytes(tools);

	while (span_size(rest) > 0)
		if (span_equal(span_next_line(&rest), span_of_text(tool)))
			return TRUE;
	return FALSE;
}

static void add_included(const Package *package, Offer *offer, const char *code)
{
	g_autofree char *folder = g_build_filename("include", code, NULL);
	g_autoptr(Files) below = files_below(package->files, folder);
	g_autoptr(GPtrArray) all = files_list(below);

	EACH (File, file, all) {
		g_autoptr(GBytes) content = package_fill_constants(package, file);
		gboolean is_driver =
			g_ascii_strncasecmp(path_name(file->path), "main.", strlen("main.")) == 0 &&
			package_offer_for(package, file->path) == offer;

		if (!offer->included)
			offer->included = files_new();
		files_add(offer->included, file->path, file->mode, content);
		if (is_driver && !offer->driver)
			offer->driver = g_strdup(file->path);
	}
}

static gboolean is_allowed(const Package *package, const ContestLanguage *row)
{
	g_autoptr(Words) allowed = words_new(NULL);

	setting_add_words(allowed, setting(package->settings, "languages"));
	return allowed->len == 0 || words_have(allowed, "all") || words_have(allowed, row->code);
}

static BuildSpec build_with(const Package *package, const char *flags)
{
	BuildSpec spec = package->suite->build;

	if (flags)
		spec.flags = suite_own(package->suite, yaml_new_text(package->settings, flags, -1),
		                       (GDestroyNotify)yaml_unref);
	return spec;
}

static void add_offer(Package *package, const ContestLanguage *row, const char *example)
{
	Offer *offer = &package->offers[package->offer_count++];

	*offer = (Offer){.row = row,
	                 .language = language_of_file(example),
	                 .toolchain = toolchain_of_path(example),
	                 .build = build_with(package, row->flags)};
	add_included(package, offer, "default");
	add_included(package, offer, row->code);
}

gboolean package_find_languages(Package *package, Assignment *assignment, Container *container,
                                GError **error)
{
	GBytes *tools = find_tools(assignment, container, error);

	if (!tools)
		return FALSE;
	package->has_pypy = has_tool(tools, PYPY);
	if (package->has_pypy)
		assignment_use_packages(assignment, PYPY);
	for (gsize i = 0; i < G_N_ELEMENTS(contest_languages); i++) {
		const ContestLanguage *row = &contest_languages[i];
		g_autofree char *example = g_strconcat("main", row->ending, NULL);

		if (!has_tool(tools, row->code) || !is_allowed(package, row))
			continue;
		add_offer(package, row, example);
		assignment_use_packages(assignment, row->packages);
	}
	if (package->offer_count == 0)
		return fail(error, FAULT_GRADER,
		            "the image has a compiler for none of the problem's languages");

	ContestBuilder *builder = suite_own(package->suite, g_new(ContestBuilder, 1), g_free);

	*builder = (ContestBuilder){.builder = builder_auto,
	                            .package = package,
	                            .with_assert = build_with(package, CPP_FLAGS " -include cassert")};
	builder->builder.build = build;
	package->suite->build.builder = &builder->builder;
	return TRUE;
}

const Offer *package_offer(const Package *package, Language language, const Toolchain *toolchain)
{
	for (guint i = 0; i < package->offer_count; i++)
		if (package->offers[i].language == language && package->offers[i].toolchain == toolchain)
			return &package->offers[i];
	return NULL;
}

const Offer *package_offer_for(const Package *package, const char *path)
{
	return package_offer(package, language_of_file(path), toolchain_of_path(path));
}

char *package_list_languages(const Package *package)
{
	GString *list = g_string_new(package->offers[0].row->name);

	for (guint i = 1; i < package->offer_count; i++) {
		g_string_append(list, i + 1 < package->offer_count ? ", " : " or ");
		g_string_append(list, package->offers[i].row->name);
	}
	return g_string_free(list, FALSE);
}
