/* The worker's side of witness.py, which tells the submission's Python code from the grader's. */
#pragma once

#include "config/lib/files.h"

#define WITNESS_NOTES ".witness/notes"

/*
 * For a shell in the inbox. Debian's and Ubuntu's Python reads its sitecustomize.py from /etc, even in a
 * virtual environment, and the others read .pth files. So no variable shows, and none can be overwritten.
 */
#define WITNESS_INSTALL                                                                                            \
	"if [ -d .witness ]; then mv .witness /; chmod 666 /" WITNESS_NOTES "; "                                   \
	"for lib in /usr/lib/python3.*; do "                                                                       \
	"[ -d $lib ] && mkdir -p /etc/${lib##*/} && cat /.witness/load >>/etc/${lib##*/}/sitecustomize.py; done; " \
	"for site in /usr/lib/python3.*/site-packages /usr/local/lib/python3.*/site-packages "                     \
	"/opt/*/lib/python3.*/site-packages /root/*/lib/python3.*/site-packages; do "                              \
	"[ -d $site ] && cp /.witness/load $site/gradespool.pth; done; fi 2>/dev/null; "

/* Each is the first place in the code of its kind, or NULL. */
typedef struct {
	char *wrote;   /* submitted code opened, replaced or wrote results.json */
	char *unowned; /* the standard library did, with nobody's code above it */
	char *drafted; /* submitted code wrote another file, and the results are that file */
	char *ended;   /* submitted code ended the grader, and the results are what was written by then */
	gboolean ended_in_import; /* so the grader had no turn in between */
} Testimony;

void testimony_clear(Testimony *testimony);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Testimony, testimony_clear)

/* Adds nothing unless the submission has Python code of its own. */
void witness_add(Files *inbox, Files *submission, Files *staffs);
/* `notes` and `results` may be NULL. */
void witness_read(const File *notes, const File *results, Testimony *testimony);
