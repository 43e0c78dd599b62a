/* What the files of this folder share. Nothing outside it includes this. */
#pragma once

#include "graders/project/names.h"
#include "graders/project/project.h"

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
	gboolean is_matched;  /* by a pattern of theirs */
	gboolean is_listed;   /* by `sources` */
	gboolean is_in_build; /* the build file mentions it, or its object */
	enum { SOLUTION_LACKS, SOLUTION_HAS_NAME, SOLUTION_HAS_PATH } in_solution;
	/* What speaks against it. */
	gboolean is_starter, is_outside, is_on_the_side, is_test, is_copy;
	const char *leftover; /* why it is one, or NULL */

	Outline *outline;
	GPtrArray *referenced; /* the candidates that it includes or imports */
	GPtrArray *included;   /* those of them that it includes whatever is defined */
	gboolean is_used;      /* by another that may be the work */
	gboolean uses_named;   /* directly or not */

	Fate fate;
	char *reason;                  /* why it is unused or aside */
	const struct Candidate *rival; /* a file that is built, and defines something that it does too */
	const struct Candidate *includer;
} Candidate;

struct Catalog {
	Brief brief;
	Files *upload;
	Files *all;          /* the student's files in their places, with the staff's */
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
	gboolean has_named;        /* the staff name a source of the student's */
	GHashTable *lost_packages; /* Python packages whose modules lie at the top */

	const Candidate *declared; /* as the main of a package.json */
	const Candidate *lead;     /* which settled the language */
	Candidate *entry;
	GHashTable *targets; /* each call, to its candidate */
};

/* place.c */
gboolean catalog_place(Catalog *catalog, char **missing, GError **error);
gboolean catalog_lacks(const Catalog *catalog, const char *wanted, GError **error);
gboolean catalog_fail_two(const Catalog *catalog, const char *one, const char *other, const char *trouble,
                          GError **error);
/* A file's path as the student knows it. */
const char *catalog_origin(const Catalog *catalog, const char *path);
gboolean catalog_is_own(const Catalog *catalog, const char *path);
/* The files that a path of the staff's may mean. There are several only if none has a better claim. */
GPtrArray *catalog_find(const Catalog *catalog, const char *path);

/* Whether that file could not be added without replacing one, or making something both a file and a folder.
 */
gboolean path_is_taken(Files *files, const char *path);
/* The paths and patterns that the staff name. */
GPtrArray *brief_named_paths(const Brief *brief);
gboolean brief_requires_name(const Brief *brief, const char *path);

/* staff.c: adds the provided files and the starter files. */
void catalog_add_staffs(Catalog *catalog);

/* catalog.c */
void catalog_list(Catalog *catalog);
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

/* lead.c: sets the project's language, way, build file and entry. */
gboolean project_find_lead(Project *project, GError **error);

/* build_files.c */
gboolean project_find_build_file(Project *project, const Candidate *lead, GError **error);
const Candidate *catalog_declared_main(const Catalog *catalog);
/* Sets the project's script, unless `named`, which may be NULL, is to be run instead. */
void project_find_script(Project *project, const Candidate *named);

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

/* sift.c: gives every candidate its fate. */
gboolean project_sift(Project *project, GError **error);
void candidate_set_aside(Candidate *candidate, Fate fate, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* project.c */
gboolean candidate_is_graded(const Catalog *catalog, const Candidate *candidate);

/* adapt.c */
void catalog_mend_text(Catalog *catalog);
void project_match_package(Project *project);

/* folder.c: fills the project's `files` and `own`, and sets its `import_folder`. */
void project_lay_out(Project *project);
