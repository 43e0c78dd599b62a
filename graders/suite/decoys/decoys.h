/*
 * A decoy is a unit test case with one expectation changed. Code that passes both has earned neither.
 *
 * When a version is published, draft.c changes some cases of each file, twins.c writes the changes into the
 * sources that get compiled, and proof.c keeps those that the solution fails. store.c keeps them with the
 * version. When a submission is graded, trial.c runs a few of them.
 */
#pragma once

#include "graders/suite/decoys/changes.h"
#include "graders/suite/frameworks/unit.h"

/* A number that tells a compiled runner which twin to run. Every run has one, and most match no twin. */
#define DECOY_TICKET BUILD_OUTPUT "/ticket"

typedef struct {
	char *path;
	char *case_name; /* NULL in a draft */
	Change change;
	guint64 ticket;
	/* Only in a draft. They point into its TestFile. */
	const Source *source;
	const Body *body;
} Decoy;

/* Those of one Unit. */
struct Decoys {
	char *memo;
	char *secret;
	GPtrArray *all;     /* of Decoy */
	GHashTable *paths;  /* a case's name to its file, where that is known */
	Files *with_twins;  /* the test files to compile in place of the staff's; may be empty */
	GPtrArray *drafted; /* of TestFile, until the proof; then NULL */
};

/* store.c */

Decoys *decoys_new(Suite *suite, const char *unit_memo);
void decoy_free(gpointer decoy);
void decoys_remember(Suite *suite, const Decoys *decoys);
/* NULL for a version that was published without any. */
Decoys *decoys_recall(Suite *suite, const char *unit_memo);
/* Gives the same numbers for the same purpose, and none that can be foreseen without the secret. */
GRand *decoys_random(const Decoys *decoys, const char *purpose);
guint64 decoys_new_ticket(GRand *random);
/* Shuffles Decoys so that the assertions take turns, with the best change first. */
void decoys_shuffle(GPtrArray *list, GRand *random);

/* draft.c */

Decoys *decoys_draft(Suite *suite, const Unit *unit, const char *unit_memo, GError **error);
/* After a build with twins failed: drops those that its log blames, or else all. */
void decoys_drop_blamed(Decoys *decoys, const Unit *unit, const char *log);
/* Gives each a case of the unit, now that those are listed, and drops any that has none. */
void decoys_name_cases(Decoys *decoys, const Unit *unit);

/* twins.c */

/* Whether the body can be written a second time in its file. */
gboolean twin_is_possible(const Source *source, const Body *body);
/* Fills `with_twins` anew. */
void twins_write(Decoys *decoys, const Unit *unit);

/* proof.c */

/* Settles the drafts of a suite that has just been loaded, and stores them. */
gboolean decoys_prove(Suite *suite, GError **error);
/* Says which files have no decoy. */
void decoys_warn(const Suite *suite, GString *log);

/* trial.c */

/* A layer with the test files as that decoy has them, or as they are if it is NULL. */
Layer decoy_put(Container *container, const Unit *unit, const Decoy *decoy, guint64 ticket, GError **error);
/* Runs a case, and any decoy that falls due. It may fail earlier cases, so it keeps `result`. */
gboolean decoys_run_case(Run *run, const Test *test, Result *result, GError **error);
gboolean decoys_recall_case(Run *run, const Test *test, Result *result, GError **error);
