/* The marks of a class, for the files of this folder. */
#pragma once

#include "graders/similarity/marks.h"
#include "graders/similarity/similarity.h"

/* A mark, once for the whole class. */
typedef struct {
	guint8 kind;
	guint8 is_provided;
	guint authors; /* who hold it */
	guint seen_in; /* 1 + the work that was last found or set to hold it */
	float weight;
} Entry;

typedef struct {
	guint author; /* numbered from 0. An author's works are next to each other */
	gboolean is_reference;
	guint *entries; /* the indexes of its marks. Weighing drops those that no other author has */
	guint count;    /* of `entries` */
	guint passages; /* how many it has, which stands for its length */
	double weights[MARK_KINDS];
} Work;

struct Corpus {
	GHashTable *places; /* a mark's key to 1 + the index of its entry */
	GArray *entries, *works;
	guint authors;
};

#define ENTRY(corpus, index) (&g_array_index((corpus)->entries, Entry, index))
#define WORK(corpus, index) (&g_array_index((corpus)->works, Work, index))
/* The entry of a work's nth mark. */
#define ENTRY_OF(corpus, work, nth) ENTRY(corpus, (work)->entries[nth])

/* NULL if nobody has it. */
const Entry *corpus_find(const Corpus *corpus, guint32 key);
void corpus_weigh(Corpus *corpus);
/* After weighing: sets `seen_in` of that work's entries. */
void corpus_select(Corpus *corpus, guint work);
double corpus_score(const Corpus *corpus, guint selected, guint other);
