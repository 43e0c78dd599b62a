/* A submission that is being built, or has been, and the steps that builders take with it. */
#pragma once

#include "graders/suite/suite.h"
#include "graders/suite/words.h"

/* The student's compiled C or C++, for a test's own code to link with. */
#define STUDENT_OBJECT BUILD_OUTPUT "/student.o"
#define JAVA_CLASSES BUILD_OUTPUT "/classes"

struct Program {
	const BuildSpec *spec;
	const Builder *builder;
	Container *container;
	Project *project;
	guint uses;
	Language language;
	Layer below; /* of a second build: the student's own */
	Layer layer;
	Layer compilers; /* the libraries of guard.h, in a build for a memory check; or 0 */
	Layer older;     /* the library of older.h, once a step has needed it; or 0 */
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

/* A second build: `files` lie over what the first one left, and only its own tests see what it makes. */
Program *program_extend(const Program *first, Files *files, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* For builders. A tool that the image lacks is the grader's fault. */

/* Runs a command that changes the program's files. `more` may add flags, paths to collect and other limits.
 */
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
