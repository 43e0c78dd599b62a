/*
 * Which submissions are alike. Each is reduced to a set of marks, a mark weighs more the rarer it is in the
 * class, and a pair's score is the share of their weight that both have. docs/similarity.md has the method.
 */
#pragma once

#include "config/lib/files.h"
#include "graders/source/language.h"

/* texts.c */

/* What is compared of a submission, as plain text. `listing` is the `files` of its report, or NULL. */
Files *similarity_texts(Files *files, const json_t *listing);
/* The same for what staff hand out, of which every text counts. */
Files *similarity_provided_texts(Files *files);
/* Also for what grading would take for that language, such as main.py.txt. */
Language similarity_language(const File *file);
/* Maps the name of each file or folder at the top to the Files of that one solution. */
GTree *similarity_solutions(Files *folder);

/* corpus.c */

typedef struct Corpus Corpus;
Corpus *corpus_new(void);
void corpus_free(Corpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Corpus, corpus_free)

/* Code that is nobody's own. All of it comes before the first work. */
void corpus_provide(Corpus *corpus, Files *texts);

typedef struct {
	gboolean has_same_author; /* as the work before. The two are not compared, and count as one holder */
	gboolean is_reference;    /* from outside the class. Two such are not compared */
} Origin;

/* Works are numbered from 0 as they are added. Returns whether there is anything in it to compare. */
gboolean corpus_add(Corpus *corpus, Files *texts, Origin origin);

/* ranking.c */

typedef struct {
	guint a, b;  /* works; a < b */
	float score; /* from 0 to 1 */
} Pair;

typedef struct {
	GArray *pairs;    /* the most alike first, and one for any two authors */
	double usual;     /* the median score of two works; NAN if the class is too small to tell */
	double threshold; /* the score from which a pair stands out */
	/* For each work: from 1, the group of authors whom such pairs connect, or 0. In the order of `pairs`.
	 */
	guint *groups;
} Ranking;

/* Once, after the last work. Unless `every_pair`, it finds the few that are nearest to each work. */
Ranking corpus_rank(Corpus *corpus, gboolean every_pair);
void ranking_clear(Ranking *ranking);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ranking, ranking_clear)

/* passages.c: after ranking, maps paths of `texts` to the [first, last] lines that work `other` has too. */
json_t *corpus_passages(Corpus *corpus, Files *texts, guint other);
