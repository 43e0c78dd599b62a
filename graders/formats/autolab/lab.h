/*
 * An Autolab lab, as its folder describes it.
 *
 *   lab.c         reads the lab's .yml, and finds the hand-in's name and the reference solution
 *   handin.c      makes an upload into the one file that Autolab would have been given
 *   mark.c        tells the driver's last line from one that the submission printed
 *   autoresult.c  makes that line into a report
 *   autolab.c     runs make, as Tango does
 */
#pragma once

#include "graders/assignment.h"

#define LAB_ARCHIVE "autograde.tar"

/* What became of a mark in the driver's code, when the reference solution was graded. */
typedef enum { MARK_UNTRIED, MARK_SHOWS, MARK_IS_LOST } MarkTrial;

typedef struct {
	GBytes *makefile, *archive;
	Files *unpacked; /* what the archive holds */
	char *handin;    /* the name that a submission is given */
	guint64 timeout_seconds;
	gboolean releases_score;
	json_t *problems; /* each name to its points, in order */
	gboolean problems_are_declared;
	json_t *columns; /* of the scoreboard, as Autolab's colspec has them; or NULL */
	Points max_score;
	MarkTrial mark_trial;
} Lab;

/* Also sets the assignment's clues, and adds any reference solution to its samples. */
Lab *lab_read(Assignment *assignment, const File *makefile, GError **error);
void lab_free(Lab *lab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lab, lab_free)
/* Adds a line for each way in which scores may differ from Autolab's. */
void lab_warn(const Assignment *assignment, GString *log);

/* handin.c */

/* The files that the hand-in is made of. None that fits, or two, is the submission's fault. */
Files *handin_choose(const Lab *lab, Files *submission, GError **error);
/* The hand-in itself: the one file, or an archive of them all. */
GBytes *handin_make(const Lab *lab, Files *chosen, GError **error);

/* mark.c */

#define SCORES_KEY "scores"

/* Words that stand in for SCORES_KEY during one run: one in the staff's code, and one in the student's. */
typedef struct {
	char staffs[sizeof SCORES_KEY], students[sizeof SCORES_KEY];
} Marks;

Marks marks_draw(void);
/* A copy in which `mark` stands wherever SCORES_KEY is written as a key. */
GBytes *mark_content(GBytes *content, const char *mark);
/* A student's copy of one of the staff's files gets the staff's mark. */
Files *mark_submission(const Lab *lab, Files *chosen, const Marks *marks);
/* Whether the work has the word at all, and so might behave differently in a run with marks. */
gboolean mark_may_disturb(Files *chosen);

/* autoresult.c */

/* The last line of the output, if it is a JSON object; or NULL. */
json_t *autoresult_parse(const GString *output);
/* Whether `scores` gives any points. */
gboolean autoresult_earns(const json_t *scores);
json_t *autoresult_report(const Lab *lab, const json_t *scores, const json_t *scoreboard, GError **error);
/* The number that one of the scores is or spells; NAN if it is none. */
double autoresult_number(const json_t *value);
