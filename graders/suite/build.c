#include "graders/suite/build.h"

#include "graders/suite/guard.h"
#include "graders/suite/values.h"

extern const Builder builder_auto, builder_c, builder_cpp, builder_cmake, builder_make, builder_python,
	builder_java, builder_maven, builder_gradle, builder_node, builder_command;

const Builder *const builders[] = {
	&builder_auto,    &builder_c,     &builder_cpp,    &builder_cmake, &builder_make,    &builder_python,
	&builder_java,    &builder_maven, &builder_gradle, &builder_node,  &builder_rust,    &builder_go,
	&builder_haskell, &builder_ocaml, &builder_r,      &builder_shell, &builder_command, NULL};

static gboolean read_builder(const Yaml *yaml, void *out, GError **error)
{
	const Builder **builder = out;

	*builder = fields_choose_row(yaml, "kind of build", builders, error);
	return *builder != NULL;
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
	{},
};

static gboolean read_build(const Yaml *yaml, void *out, GError **error)
{
	BuildSpec *spec = out;

	spec->yaml = yaml;
	return yaml->kind == YAML_SCALAR ? read_builder(yaml, &spec->builder, error)
	                                 : fields_read(yaml, build_fields, spec, error);
}

const FieldType field_build = {read_build, .fields = build_fields, .rows = builders};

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

Program *program_build(const BuildSpec *spec, Container *container, Project *project, guint uses,
                       const Memcheck *memcheck, GError **error)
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
	program->layer = container_put(container, tree, NULL, error);
	if (!program->layer)
		return NULL;
	if (memcheck && program->language <= LANGUAGE_CPP) {
		program->compilers = guard_build(container, memcheck, error);
		if (!program->compilers)
			return NULL;
	}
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
		program->command = words_new(NULL);
		fields_add_words(program->command, spec->run);
	}
	return g_steal_pointer(&program);
}
