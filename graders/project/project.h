/*
 * Which of a submission's files are the work. This is answered once for a run, and every builder and kind of
 * test takes the answer. No step depends on how well a file would score.
 *
 *   place.c    gives files the names and the folder that the staff's anchors expect
 *   notebooks.c makes scripts of notebooks, and at the end modules
 *   catalog.c  ranks the sources by the anchors that name them; uses.c finds which uses which
 *   lead.c     picks the file that the work starts from, and with it the language and the build file
 *   needs.c    follows what that file and the tests need
 *   sift.c     decides about the rest, and sets rivals and leftovers aside
 *   toolchains.c does those three steps for a language that is not read
 *   adapt.c    makes up for what the student's own machine forgave
 *   folder.c   lays the working folder out
 *   retry.c    sets more aside after a failed build
 */
#pragma once

#include "graders/source/notebook.h"
#include "graders/source/outline.h"
#include "graders/source/toolchain.h"

/* Where builds put what they make, in the working folder. */
#define BUILD_OUTPUT ".gradespool"

typedef enum {
	BUILT_PLAINLY,    /* from its sources */
	BUILT_BY_MAKE,    /* with a Makefile */
	BUILT_BY_CMAKE,   /* with a CMakeLists.txt */
	BUILT_AS_IT_ASKS, /* in whichever of these ways the submission suggests */
} BuildWay;

/* What an assignment says about the files that it wants. It owns only its arrays, which hold texts. */
typedef struct {
	Language language;          /* LANGUAGE_NONE if the submission may choose */
	const Toolchain *toolchain; /* if the build is of its kind */
	BuildWay way;
	const char *main;     /* a file or a class, or NULL */
	GPtrArray *required;  /* paths and patterns that every submission must hold */
	GPtrArray *wanted;    /* those that only these tests require, and are about */
	GPtrArray *others;    /* those that other tests want */
	GPtrArray *sources;   /* patterns, if only some files are compiled */
	GPtrArray *named;     /* other paths and patterns that tests are about */
	GPtrArray *mentioned; /* sources that the staff's commands name */
	GPtrArray *calls;     /* code that tests run beside the student's; empty where `named` has its file */
	GPtrArray *inspected; /* names of functions that tests look for */
	/* Each may be NULL. */
	Files *solution, *provided, *starter;
	Files *tests;            /* of unit test frameworks */
	gboolean names_encoding; /* the compiler is told one, so sources stay as they are */
	gboolean is_built;
	gboolean runs_program;
	gboolean gives_input;         /* to the program, or arguments */
	gboolean expects_no_greeting; /* a test wants a file written, or output that does not say hello */
	gboolean runs_anything;       /* a command or a page, whose needs cannot be seen */
	gboolean goes_by_path;        /* the staff's files or commands meet the student's in one folder */
} Brief;

void brief_init(Brief *brief);
void brief_clear(Brief *brief);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Brief, brief_clear)

/* The one that the build, the named files or the solution suggest; or NULL. */
const Toolchain *brief_toolchain(const Brief *brief);

typedef struct Catalog Catalog;

typedef struct {
	char *missing; /* the wanted files that it lacks, or NULL. With any, nothing else is set */
	Files *files;  /* the working folder */
	Files *own;    /* those of them that are the student's */
	Language language;
	const Toolchain *toolchain; /* in place of a language; or NULL */
	gboolean is_built;          /* as its brief says */
	BuildWay way;               /* never BUILT_AS_IT_ASKS */
	const File *build_file;
	/* Where the program starts, if it is run and one file can be seen to start it. */
	const File *entry;
	const Outline *entry_outline;
	gboolean entry_is_certain; /* so of the programs that a build file makes, its own is tested */
	/* If a pyproject.toml starts it instead: that file, and MODULE:FUNCTION. */
	const File *manifest;
	char *script;
	/* For a Python entry: where else its imports start from, and the module to run it as. Each may be
	 * NULL. */
	char *import_folder, *module;
	/* What the build found when it ran the notebooks: where cells must stop, and what the rest take. */
	struct {
		char *stops; /* NULL if it ran none */
		guint64 cpu_ms, wall_ms, memory;
	} cells;
	/* What the build found of the libraries that its manifests ask for: paths, and names. Each may be
	 * NULL. */
	GPtrArray *jars, *missing_jars;
	Catalog *catalog;
} Project;

/* A required file that is missing, or two that could each be the work, is the submission's fault. The project
 * borrows from the brief. */
Project *project_open(const Brief *brief, Files *upload, GError **error);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* Each of these lists borrowed files, those with the best claim first. */

/* What to compile. */
GPtrArray *project_sources(const Project *project);
/* For a toolchain: the entry, and the sources that it may use. */
GPtrArray *project_needed(const Project *project);
/* The folders in which Java looks for resources. It owns the texts. */
GPtrArray *project_resource_folders(const Project *project);
/* Its Maven and Gradle files, after the staff's, which hold for an upload that has none. */
GPtrArray *project_manifests(const Project *project);
/* The headers whose folders an #include should search. */
GPtrArray *project_headers(const Project *project);
/* The student's own sources and headers that are the work. */
GPtrArray *project_graded(const Project *project);
/* The student's own files that a path or a pattern of the staff's means. */
GPtrArray *project_match(const Project *project, const char *pattern);

/* The file that a path of the staff's means, wherever the student put it; or NULL. */
const File *project_find(const Project *project, const char *path);
/*
 * Whether the working folder has a file of the student's there, or a link to one, that staff do not require.
 */
gboolean project_holds_unasked(const Project *project, const char *path);
/* A file's path as the student knows it. */
const char *project_origin(const Project *project, const File *file);
/* The cells of one of its notebooks, whose File holds only their code. */
Notebook *project_read_notebook(const Project *project, const File *file, GError **error);
/* The file in which to run one of the brief's calls; NULL if there is no source. */
const File *project_target(const Project *project, const char *call);
/* Whether the assignment itself is a Maven or Gradle project. */
gboolean project_has_staff_manifest(const Project *project);
/* Whether a source that is built holds unit tests of its own. */
gboolean project_tests_itself(const Project *project);
/* Whether a source beside the entry has a `main` too, which the linker must pass over. */
gboolean project_has_second_main(const Project *project);

/*
 * Whether it has sources that seem to define the same things. In C++ only the linker can tell, so they are
 * built together at first, and it must not be told to pass over a second definition.
 */
gboolean project_has_doubts(const Project *project);
/*
 * After a failed build: sets aside the sources that nothing needs and that `log` blames or, if it blames none
 * or `all` is set, every one that nothing needs. `dropped_any` says whether there was any. Fails if two
 * sources have turned out to be versions with the same claim.
 */
gboolean project_drop_unneeded(Project *project, const char *log, gboolean all, gboolean *dropped_any,
                               GError **error);

gboolean makefile_has_run_target(const File *makefile);
/* The target that makes the entry's program, if the Makefile's first does not; or NULL. */
char *project_make_target(const Project *project);

/* Sets the submission's fault that it has no `wanted`, and returns FALSE. */
gboolean project_lacks(const Project *project, const char *wanted, GError **error);
/* The report's `files`, for the projects that its tests were run on. */
json_t *projects_describe(const GPtrArray *projects);
