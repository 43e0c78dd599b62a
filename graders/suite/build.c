/* The `build` key, and what builders share. */
#include "graders/suite/memcheck.h"

#include <string.h>

/* javac reports errors in rounds, so each may blame other files. The last goes without all that can go. */
#define MAX_COMPILES 4

extern const Builder builder_auto, builder_c, builder_cpp, builder_cmake, builder_make, builder_python,
	builder_java, builder_node, builder_command;

const Builder *const builders[] = {
	&builder_auto,   &builder_c,    &builder_cpp,  &builder_cmake,   &builder_make,
	&builder_python, &builder_java, &builder_node, &builder_command, NULL};

static gboolean read_builder(const Yaml *yaml, void *out, GError **error)
{
	return (*(const Builder **)out = fields_choose_row(yaml, "kind of build", builders, error)) != NULL;
}

static const FieldType field_builder = {read_builder, .rows = builders};

static gboolean read_sources(const Yaml *yaml, void *out, GError **error)
{
	if (yaml_count(yaml) == 0)
		return yaml_fail(yaml, error, "'sources' takes a pattern or more; leave it out to build all");
	return field_texts.read(yaml, out, error);
}

static gboolean read_run(const Yaml *yaml, void *out, GError **error)
{
	g_autoptr(Words) words = words_new(NULL);

	if (!field_words.read(yaml, out, error))
		return FALSE;
	fields_add_words(words, yaml);
	if (words->len == 0 || !*(const char *)words->pdata[0])
		return yaml_fail(yaml, error, "'run' takes a command, such as ./main");
	return TRUE;
}

#define SOME_TEXTS "{'type':['string','array'],'minItems':1,'items':{'type':['string','number','boolean']}}"

static const FieldType field_sources = {read_sources, SOME_TEXTS};
static const FieldType field_run = {read_run, SOME_TEXTS};

static const Field build_fields[] = {
	{"kind", &field_builder, offsetof(BuildSpec, builder), "What builds it."},
	{"flags", &field_words, offsetof(BuildSpec, flags), "Options for the compiler, make or cmake."},
	{"libs", &field_words, offsetof(BuildSpec, libs), "Options for the linker, or jar files."},
	{"sources", &field_sources, offsetof(BuildSpec, sources),
         "Patterns of the files to compile; by default, those that are the work."},
	{"target", &field_text, offsetof(BuildSpec, target), "The target of make or CMake."},
	{"main", &field_text, offsetof(BuildSpec, main), "The file or class that starts the program."},
	{"command", &field_text, offsetof(BuildSpec, command), "A shell command that builds it."},
	{"run", &field_run, offsetof(BuildSpec, run), "The command that runs what was built."},
	{"limits", &field_limits, offsetof(BuildSpec, limits), "The limits of each command of the build."},
	{0},
};

static gboolean read_build(const Yaml *yaml, void *out, GError **error)
{
	BuildSpec *spec = out;

	spec->yaml = yaml;
	return yaml->kind == YAML_SCALAR ? read_builder(yaml, &spec->builder, error)
	                                 : fields_read(yaml, build_fields, spec, error);
}

const FieldType field_build = {read_build, .fields = build_fields, .rows = builders};

void limits_settle_wall(Limits *limits)
{
	if (!limits->wall_ms)
		limits->wall_ms = 2 * limits->cpu_ms + 1000;
}

gboolean build_settle(BuildSpec *spec, GError **error)
{
	limits_settle_wall(&spec->limits);
	if (!spec->builder)
		spec->builder = &builder_auto;
	if (!spec->yaml || spec->yaml->kind != YAML_MAP)
		return TRUE;

	g_autofree char *list = g_strconcat("kind run limits ", spec->builder->keys, NULL);
	g_auto(GStrv) taken = g_strsplit(list, " ", -1);

	EACH (Yaml, key, spec->yaml->keys)
		if (!g_strv_contains((const char *const *)taken, key->text))
			return yaml_fail(key, error, "a build of kind '%s' takes no '%s'",
			                 spec->builder->name, key->text);
	return TRUE;
}

const char *build_usual_file(const BuildSpec *spec)
{
	return spec->builder->usual_file;
}

void program_free(Program *program)
{
	g_string_free(program->log, TRUE);
	g_clear_pointer(&program->command, g_ptr_array_unref);
	g_free(program);
}

/* In front of PATH, these add flags whatever calls the compiler: we, a Makefile or CMake. */
static Layer put_compilers(Container *container, const char *flags, GError **error)
{
	static const char *const names[] = {"cc", "gcc", "c++", "g++", "clang", "clang++"};
	g_autoptr(Files) wrappers = files_new();

	for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *script = g_strdup_printf(
			"#!/bin/sh\nPATH=${PATH#" ASIDE_FOLDER ":} exec %s \"$@\" %s\n", names[i], flags);
		g_autoptr(GBytes) content = bytes_from_text(script);

		files_add(wrappers, names[i], MODE_PROGRAM, content);
	}
	return container_put(container, wrappers, NULL, error);
}

Program *program_build(const BuildSpec *spec, Container *container, Project *project, guint uses,
                       const char *compiler_flags, GError **error)
{
	g_autoptr(Program) program = g_new0(Program, 1);
	g_autoptr(Files) tree = files_new();

	*program = (Program){.spec = spec,
	                     .builder = spec->builder,
	                     .container = container,
	                     .project = project,
	                     .uses = spec->run ? uses & ~USES_PROGRAM : uses,
	                     .language = project->language,
	                     .built = TRUE,
	                     .log = g_string_new(NULL)};
	files_add_all(tree, project->files);
	files_add(tree, BUILD_OUTPUT, MODE_FOLDER, NULL);
	if (!(program->layer = container_put(container, tree, NULL, error)) ||
	    (compiler_flags && !(program->compilers = put_compilers(container, compiler_flags, error))))
		return NULL;
	if (project->is_built && !spec->builder->build(program, error))
		return NULL;
	if (program->built && uses & USES_CODE && program->language <= LANGUAGE_CPP &&
	    !c_build_object(program, error))
		return NULL;
	program->status_is_undefined = c_status_is_undefined(program);
	if (spec->run) {
		program->arguments_variable = NULL;
		program->shared_arguments = 0;
		g_clear_pointer(&program->command, g_ptr_array_unref);
		fields_add_words(program->command = words_new(NULL), spec->run);
	}
	return g_steal_pointer(&program);
}

Program *program_extend(const Program *first, Files *files, GError **error)
{
	g_autoptr(Program) second = g_memdup2(first, sizeof *first);

	second->command = NULL;
	second->log = g_string_new(NULL);
	second->below = first->layer;
	second->layer = container_put(first->container, files, NULL, error);
	return second->layer ? g_steal_pointer(&second) : NULL;
}

const Program *run_program(Run *run, const Memcheck *memcheck, GError **error)
{
	Program *program =
		memcheck ? g_hash_table_lookup(run->checked_programs, memcheck->name) : run->program;

	if (program)
		return program;
	program = program_build(&run->suite->build, run->container, run->project, run->part->uses,
	                        memcheck ? memcheck->compiler_flags : NULL, error);
	if (!program)
		return NULL;
	if (memcheck)
		g_hash_table_insert(run->checked_programs, (char *)memcheck->name, program);
	else
		run->program = program;
	return program;
}

void program_fail(Program *program, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);
	/* First, because a long log is cut at its end. */
	g_string_prepend(g_string_prepend_c(program->log, '\n'), message);
	program->built = FALSE;
}

gboolean program_step(Program *program, const Words *command, const Step *more, Outcome *outcome,
                      GError **error)
{
	static const char *const wrappers_first[] = {"PATH=" ASIDE_FOLDER ":" CONTAINER_PATH, NULL};
	Step step = more ? *more : (Step){0};
	g_autoptr(Words) words = words_new(NULL);

	words_add_all(words, command);
	java_share_classes(program->container, words);
	step.arguments = words_vector(words);
	/* In a second build, only the compiler is certain to run none of the student's code. */
	step.compiles = !program->below || g_str_equal(step.arguments[0], "g++") ? COMPILES_AND_WISHES
	                                                                         : COMPILES_FAST;
	step.flags |=
		STEP_KEEP | STEP_MERGE_OUTPUT | (program->language == LANGUAGE_JAVA ? STEP_SHOW_LIMITS : 0);
	step.limits = program->spec->limits;
	step.keep = 64 * KIB;
	step.layers[0] = program->below;
	step.layers[1] = program->layer;
	step.aside = program->compilers;
	step.variables = program->compilers ? wrappers_first : NULL;
	if (!container_run(program->container, &step, outcome, error))
		return FALSE;
	if (outcome->end == END_NOT_RUN)
		return outcome_fail_not_run(outcome, &step, error);
	g_string_append_len(program->log, outcome->out->str, (gssize)outcome->out->len);
	if (outcome_succeeded(outcome))
		return TRUE;
	program->built = FALSE;
	if (outcome->end == END_EXITED && outcome->out->len)
		return TRUE;

	g_autofree char *end = outcome_describe(outcome, &step.limits);

	program_fail(program, "The build %s.", end);
	return TRUE;
}

gboolean program_run(Program *program, const Words *command, GError **error)
{
	g_auto(Outcome) outcome = {0};

	return program_step(program, command, NULL, &outcome, error);
}

gboolean program_check_sources(const Program *program, GError **error)
{
	const Yaml *patterns = program->spec->sources;
	g_autoptr(GPtrArray) sources = project_sources(program->project);
	g_autofree char *wanted = g_strdup_printf("a %s file", language_name(program->language));

	if (sources->len)
		return TRUE;
	return project_lacks(program->project, patterns ? yaml_at(patterns, 0)->text : wanted, error);
}

static gboolean compile_once(Program *program, CompileCommand command_for, Outcome *outcome, GError **error)
{
	g_autoptr(GPtrArray) sources = project_sources(program->project);
	g_autoptr(Words) command = command_for(program, sources);

	return program_step(program, command, NULL, outcome, error);
}

gboolean program_compile(Program *program, CompileCommand command_for, GError **error)
{
	g_autoptr(GString) before = g_string_new_len(program->log->str, (gssize)program->log->len);
	g_auto(Outcome) first = {0}, later = {0};

	if (!compile_once(program, command_for, &first, error))
		return FALSE;
	for (int count = 2; !program->built && count <= MAX_COMPILES; count++) {
		const Outcome *last = later.out ? &later : &first;

		if (!project_drop_unneeded(program->project, last->out->str, count == MAX_COMPILES, error))
			break;
		program->built = TRUE;
		g_string_assign(program->log, before->str);
		if (!compile_once(program, command_for, &later, error))
			return FALSE;
	}
	/* One of those files was needed after all, and why it does not build is what the student has to see.
	 */
	if (!program->built && later.out && strstr(later.out->str, "undefined reference"))
		g_string_append_len(program->log, first.out->str, (gssize)first.out->len);
	return *error == NULL;
}
