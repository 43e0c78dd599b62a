/* From source files to something that tests can run. */
#pragma once

#include "graders/suite/suite.h"

/* The student's compiled C or C++, for a test's own code to link with. */
#define STUDENT_OBJECT BUILD_OUTPUT "/student.o"
#define JAVA_CLASSES BUILD_OUTPUT "/classes"

/* A command line that owns its words and ends in NULL. */
typedef GPtrArray Words;
Words *words_new(const char *first, ...);
void words_add(Words *words, const char *first, ...) G_GNUC_NULL_TERMINATED;
void words_add_printf(Words *words, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* So that no program takes the student's file name for an option. */
void words_add_path(Words *words, const char *path);
void words_add_all(Words *words, const Words *more);
const char *const *words_vector(const Words *words);
/* As a shell would read it. */
char *words_quote(const Words *words);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Words, g_ptr_array_unref)

struct Program {
	const BuildSpec *spec;
	const Builder *builder;
	Container *container;
	Project *project;
	guint uses;
	Language language;
	Layer below; /* of a second build: the student's own */
	Layer layer;
	Layer compilers; /* wrappers that instrument the build, or 0 */
	gboolean built;
	gboolean status_is_undefined; /* its main function returns no value */
	GString *log;
	Words *command;
	guint shared_arguments;         /* of the command, as in a Step */
	const char *arguments_variable; /* if the command takes a test's arguments as one NAME=... word */
};

struct Builder {
	const char *name;
	Language language;
	const char *keys;       /* of `build`, that it takes beside `kind`, `run` and `limits` */
	const char *usual_file; /* what the least submission holds */
	BuildWay way;
	/* Sets `command` if the program is used. A failure of the student's code clears `built`, and is no
	 * error. */
	gboolean (*build)(Program *program, GError **error);
	const char *packages;
};

extern const FieldType field_build;
extern const Builder *const builders[];
gboolean build_settle(BuildSpec *spec, GError **error);
const char *build_usual_file(const BuildSpec *spec);
/* Gives the wall limit its default, from the CPU limit. */
void limits_settle_wall(Limits *limits);

Program *program_build(const BuildSpec *spec, Container *container, Project *project, guint uses,
                       const char *compiler_flags, GError **error);
/* A second build: `files` lie over what the first one left, and only its own tests see what it makes. */
Program *program_extend(const Program *first, Files *files, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)
/* The submission, built when it is first asked for: plainly, or for a memory check. */
const Program *run_program(Run *run, const Memcheck *memcheck, GError **error);

/* For builders. A tool that the image lacks is the grader's fault. */

/* Runs a command that changes the program's files. `more` may add flags and paths to collect. */
gboolean program_step(Program *program, const Words *command, const Step *more, Outcome *outcome,
                      GError **error);
gboolean program_run(Program *program, const Words *command, GError **error);
/* Records that the student's code does not build, with the message first in the log. */
void program_fail(Program *program, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The command that compiles those sources. */
typedef Words *(*CompileCommand)(const Program *program, const GPtrArray *sources);
/* Compiles the project's sources, and again without any that do not build while nothing needs them. */
gboolean program_compile(Program *program, CompileCommand command_for, GError **error);
/* Fails, as the submission's fault, if the project has no source. */
gboolean program_check_sources(const Program *program, GError **error);

/* builders/c.c */
/* The compiler with the assignment's flags and the folders of the submission's headers. */
Words *c_compiler(const Program *program, Language language);
void c_add_libraries(Words *command, const Program *program);
gboolean c_build_object(Program *program, GError **error);
gboolean c_status_is_undefined(const Program *program);

/* builders/java.c. `before` may be NULL. */
char *java_classpath(const Program *program, const char *before);
Words *java_compiler(const char *classpath, const char *output);
Words *java_command(const char *classpath, const char *main_class);
/* Adds JUnit's jars, where Debian puts them. */
void java_add_junit(Words *classpath);
/* If it is a java or javac command, gives it the classes that are loaded already. */
void java_share_classes(Container *container, Words *command);
