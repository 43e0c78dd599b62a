/*
 * What the files of this folder share. Nothing outside it includes this.
 *
 * catalog     all that is known about one submission's files
 * candidate   a source or a header that may be part of the work
 * claim       how strong the evidence is that a candidate is the work
 * anchor      a path that the staff name, by which the project's folder (its home) is found
 * lead        the candidate that settles the language and the build file
 * entry       the candidate that the program starts from
 * rival       another file that defines the same things
 * fate        what becomes of a candidate: it is built, left in place unused, or set aside
 */
#pragma once

#include "graders/project/names.h"
#include "graders/project/project.h"

#define NOTHING_USES_IT "nothing that is graded uses it"

typedef enum {
	FATE_OPEN,
	FATE_NEEDED, /* by the program or the tests */
	FATE_SPARE,  /* part of the work, though nothing can be seen to need it */
	FATE_UNUSED, /* no part of the work, but there for whatever loads it */
	FATE_ASIDE,
} Fate;

/* A source or a header. */
typedef struct Candidate {
	File *file;
	Language language;
	gboolean is_header;
	gboolean is_staff_test; /* such a one only needs others, and has no fate of its own */
	/* What speaks for it. */
	gboolean is_provided;
	gboolean is_named;    /* by the staff */
	gboolean is_required; /* and not merely as what one test is about */
	gboolean is_matched;  /* by a pattern of theirs */
	gboolean is_listed;   /* by `sources` */
	gboolean is_in_build; /* the build file mentions it, or its object */
	enum { SOLUTION_LACKS, SOLUTION_HAS_NAME, SOLUTION_HAS_PATH } in_solution;
	/* What the solution's file of that name is, if it has one. */
	enum { SOLUTION_SAYS_NOTHING, SOLUTION_STARTS_THERE, SOLUTION_STARTS_ELSEWHERE } part_in_solution;
	/* What speaks against it. */
	gboolean is_starter, is_outside, is_on_the_side, is_test, is_copy;
	gboolean is_in_the_way; /* of the staff's unit tests */
	const char *leftover;   /* why it is one, or NULL */

	Outline *outline;
	GPtrArray *referenced; /* the candidates that it includes or imports */
	GPtrArray *included;   /* those of them that it includes whatever is defined */
	GPtrArray *spoken_of;  /* others that it may run without importing them */
	gboolean is_used;      /* by another that may be the work */
	gboolean uses_work;    /* it uses, directly or not, a file with the best claim of the student's */
	gboolean is_unread;    /* it is too large, and so its outline is empty */

	Fate fate;
	char *reason;                  /* why it is unused or aside */
	const struct Candidate *rival; /* a file that is built, and defines something that it does too */
	gboolean is_tied;              /* with that rival, whose claim is no better */
	const struct Candidate *includer;
} Candidate;

struct Catalog {
	Brief brief;
	Files *upload;
	Files *all;          /* the student's files in their places, with the staff's */
	Files *notebooks;    /* as they were sent, since `all` has only their code */
	GHashTable *origins; /* for each of the student's, its path in the upload */
	GHashTable *outside; /* those that lay outside the project's folder */
	GHashTable *lost;    /* by its path in the upload, why a file has no place */
	char *home;          /* the project's folder in `all` */
	char *moved_from;    /* where that was in the upload, if it has been moved to the top */

	GPtrArray *candidates; /* those with the best claim first */
	GHashTable *by_path;
	GHashTable *by_name;  /* in lower case, to arrays in the same order */
	GHashTable *offering; /* each name that a file offers, to such an array */
	GHashTable *defining; /* the same for each name that a call could be about */
	GPtrArray *tests;     /* candidates for the staff's tests, which are in none of the above */
	File calls;           /* the code of all calls, as one more of those */
	gsize bytes_read, references_read;
	gboolean has_required;      /* the staff require a source of the student's */
	gboolean solution_starts;   /* it has a program of its own */
	gboolean has_whole_program; /* the student has one under that program's name, and it reads input */
	gboolean has_empty_required, has_reading_required; /* of those sources: no code, or reads input */
	gboolean has_sample;
	gboolean asks_for_notebook;
	guint reading_count;              /* of the student's sources that read input */
	const Candidate *reading_program; /* a required one that is a program */
	gboolean has_reading_start;       /* a program that reads input, and that nothing uses */
	gboolean has_program;             /* the student has one that nothing speaks against */
	gboolean requires_by_name; /* a source is required for another reason than to be main.py or main.c */
	gboolean has_work[LANGUAGE_NONE]; /* a source in that language that nothing speaks against */
	GHashTable *miscased;             /* by the path that an #include spells, that of the header */
	GHashTable *lost_packages;        /* Python packages whose modules lie at the top */

	const Candidate *declared; /* as the main of a package.json or a Java manifest */
	const Candidate *lead;     /* which settled the language */
	Candidate *entry;
	GHashTable *targets; /* each call, to its candidate */
};

/* brief.c */

/* The paths and patterns that the staff name. */
GPtrArray *brief_named_paths(const Brief *brief);
/* Those of them that the work starts from. */
GPtrArray *brief_anchoring_paths(const Brief *brief);
/* The paths that suggest where the work lies, without the staff having asked for them. */
GPtrArray *brief_expected_paths(const Brief *brief);
/* Whether one of the paths ends in the file name of `path`. */
gboolean paths_have_name_of(const GPtrArray *paths, const char *path);
/* Whether it is in a language that is read, or in that of the build's toolchain. */
gboolean brief_takes_for_source(const Brief *brief, const char *path);
gboolean brief_requires_name(const Brief *brief, const char *path);

/* own.c */

/* A file's path as the student knows it. */
const char *catalog_origin(const Catalog *catalog, const char *path);
gboolean catalog_is_own(const Catalog *catalog, const char *path);
void catalog_add_own(Catalog *catalog, const char *path, const File *file, const char *origin);
void catalog_remove_own(Catalog *catalog, const File *file);
void catalog_rename_own(Catalog *catalog, const File *file, const char *path);
/*
 * Whether that file could not be added without replacing one, or making something both a file and a folder.
 */
gboolean path_is_taken(Files *files, const char *path);

/* place.c */
gboolean catalog_place(Catalog *catalog, char **missing, GError **error);
/* `files` may be NULL. */
gboolean files_have_build_file(Files *files, const char *folder);
gboolean catalog_lacks(const Catalog *catalog, const char *wanted, GError **error);
gboolean catalog_fail_two(const Catalog *catalog, const char *one, const char *other, const char *trouble,
                          GError **error);

/* The files that a path of the staff's may mean. There are several only if none has a better claim. */
GPtrArray *catalog_find(const Catalog *catalog, const char *path);

/* copies.c */
void catalog_restore_names(Catalog *catalog);

/* staff.c: adds the provided files and the starter files. */
void catalog_add_staffs(Catalog *catalog);

/* notebooks.c */
gboolean catalog_open_notebooks(Catalog *catalog, GError **error);
/* Whether it is a notebook beside a script of the same name. */
gboolean catalog_has_script_for(const Catalog *catalog, const char *path);
/* After the folder is laid out. A graded notebook that cannot be read is the submission's fault. */
gboolean project_add_notebooks(Project *project, GError **error);

/* catalog.c */
/* With a toolchain, which may be NULL, it lists only the sources of that. */
void catalog_list(Catalog *catalog, const Toolchain *toolchain);
void catalog_sort(Catalog *catalog);
Candidate *catalog_add(Catalog *catalog, File *file, Language language);
/* Those with the file name of `path`, in any letter case. */
const GPtrArray *catalog_namesakes(const Catalog *catalog, const char *path);
gboolean catalog_is_among_sources(const Catalog *catalog, const Candidate *candidate);
/* How many sources of that language, or of one that mixes with it, nothing speaks against. */
guint catalog_count(const Catalog *catalog, Language language);
Candidate *candidate_new(File *file, Language language);
void candidate_free(gpointer candidate);
/* The higher, the better. */
guint candidate_claim(const Candidate *candidate);
/* Negative if the first has the better claim or, of two of one name, lies less deep; 0 if neither has. */
int candidate_compare(const Candidate *one, const Candidate *other);
/* Whether something speaks against it, and the staff have not named it. */
gboolean candidate_is_minor(const Candidate *candidate);
void candidate_set_aside(Candidate *candidate, Fate fate, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Appends to the array that `index` has for `key`. */
void index_add(GHashTable *index, const char *key, Candidate *candidate);
GHashTable *index_new(void);
/* Never NULL. */
const GPtrArray *index_get(GHashTable *index, const char *key);

/* uses.c */
/* Reads a candidate's outline and resolves its references, unless that has been done. */
void catalog_read(Catalog *catalog, Candidate *candidate);
void catalog_read_all(Catalog *catalog);
void catalog_find_uses(Catalog *catalog);

/* solution.c: sets what part each candidate's namesake has in the solution. */
void catalog_read_solution(Catalog *catalog);

/* roles.c */

/* A file's part in starting the program, from the most certain to the least. */
typedef enum {
	ROLE_MAIN,                /* `main` names it */
	ROLE_PROVIDED,            /* a provided main.py, or any provided C with a main */
	ROLE_DRIVER,              /* the student's main.py or Main, which uses the work */
	ROLE_PROVIDED_USER,       /* another provided program, which uses what is required */
	ROLE_ASKED_FOR,           /* a required program */
	ROLE_USER,                /* a program that uses what is required */
	ROLE_ASKED_SCRIPT,        /* a required script that seems to do nothing */
	ROLE_EXPECTED,            /* it has the name of the solution's program */
	ROLE_USUAL,               /* it has the usual name */
	ROLE_LOOSE_PROVIDED_USER, /* as above, where nothing is required */
	ROLE_PROGRAM,
	ROLE_MINOR_PROGRAM,
	ROLE_SCRIPT,
	/* Where there is no program to go by. */
	ROLE_CALLED,
	ROLE_TESTED, /* in the language of the unit tests */
	ROLE_SOURCE,
	ROLE_NONE,
} Role;

/* Sets what `candidate_role` needs to know of the submission as a whole. */
void catalog_survey(Catalog *catalog);
Role candidate_role(const Catalog *catalog, const Candidate *candidate);
/* Whether more than a convention or a guess says that it starts the work. */
gboolean candidate_is_certain(const Catalog *catalog, const Candidate *candidate);
/* 0, or a number that is higher the more usual it is for a program to start there. */
guint candidate_usualness(const Catalog *catalog, const Candidate *candidate);

/* lead.c: sets the project's language, way, build file and entry. */
gboolean project_find_lead(Project *project, GError **error);

/* build_files.c */
gboolean project_find_build_file(Project *project, const Candidate *lead, GError **error);
const Candidate *catalog_declared_main(const Catalog *catalog);
/* Sets the project's script, unless `named`, which may be NULL, is to be run instead. */
void project_find_script(Project *project, const Candidate *named);

/* manifests.c: the class that a Maven or Gradle file declares as the main one, or NULL. */
const Candidate *catalog_declared_class(const Catalog *catalog);

/* toolchains.c */
const Toolchain *catalog_find_toolchain(const Catalog *catalog);
gboolean project_sift_by_toolchain(Project *project, GError **error);

/* targets.c */
typedef struct {
	Candidate *file;  /* or NULL */
	Candidate *rival; /* another version of it, with as good a claim; or NULL */
	const char *name; /* that both define */
} Target;

Target catalog_find_target(Catalog *catalog, const char *call, Language language);
/* Where no file defines what the call names. NULL if there is no source. */
Candidate *catalog_guess_target(const Catalog *catalog, const char *call, Language language);
/* Whether both define something that a program can have only once. */
gboolean candidates_clash(const Candidate *one, const Candidate *other);

/* needs.c: marks what the program and the tests need. `built` gets each symbol of theirs, with its file. */
gboolean project_find_needs(Project *project, GHashTable *built, GError **error);
void candidate_add_symbols(Candidate *candidate, GHashTable *built);
/* Sets its `rival`, if it has one among those files, and returns that. */
const Candidate *candidate_find_rival(Candidate *candidate, GHashTable *built);
/* Whether it is in a language that the project is. */
gboolean candidate_fits(const Project *project, const Candidate *candidate);
/* Whether the linker is left to say if a source is a rival. */
gboolean linker_decides(const Project *project, const Candidate *candidate);

/* sift.c: gives every candidate its fate. */
gboolean project_sift(Project *project, GError **error);

void candidate_set_aside_as_rival(const Catalog *catalog, Candidate *candidate);
gboolean catalog_fail_versions(const Catalog *catalog, const Candidate *one, const Candidate *other,
                               GError **error);

/* project.c */
gboolean candidate_is_compiled(const Project *project, const Candidate *candidate);
gboolean candidate_is_graded(const Catalog *catalog, const Candidate *candidate);

/* adapt.c */
void catalog_mend_text(Catalog *catalog);
void project_match_package(Project *project);

/* folder.c: fills the project's `files` and `own`, and sets its `import_folder`. */
void project_lay_out(Project *project);
