/* From the bytes that were uploaded to the files that are graded. */
#pragma once

#include "graders/sandbox/sandbox.h"

#define INTAKE_MAX_UNPACKED (256 * MIB)

#define SOURCE_ENDINGS                                                                                               \
	".c .h .cc .cpp .cxx .hpp .hh .s .asm .ino .py .java .js .mjs .cjs .sh .mk .cmake .toml .rs .go .html .css " \
	"makefile cmakelists.txt package.json dockerfile run_autograder"

/* What a student sent: an archive or one file. */
typedef struct {
	const char *name;
	GBytes *content;
} Upload;

/* clues.c: what a grader's files say of the folders and archives that it expects in a submission. */

#define CLUES_MAX_FILE (128 * KIB)
#define CLUES_ENDINGS                                                                                        \
	SOURCE_ENDINGS " .bash .rb .pl .r .ts .kt .cs .gradle .kts .xml .yaml .yml .ini .cfg .json"

typedef struct Clues Clues;
/* `solution` may be NULL. */
Clues *clues_of_grader(Files *files, Files *solution);
/* For paths or patterns that are known to start at the submission's top. */
Clues *clues_of_paths(const GPtrArray *paths);
void clues_free(Clues *clues);

/* Opens sandboxes whose reader is the archive reader. */
GPtrArray *intake_open_sandboxes(guint count, SandboxOptions options, GError **error);

void intake_read_archive(int input, int output);

/* apart.c: a program may pass NULL for a sandbox below, if its `main` starts with this. */
void own_reader_serve_if_asked(int argc, char **argv);
/* For a process that keeps nothing from its user. Readers are then forks of it, which start far sooner. */
void own_readers_may_see_all(void);
typedef pid_t OwnReader;
/* Returns its output, or -1. */
int own_reader_start(OwnReader *reader, int input, GError **error);
void own_reader_end(OwnReader reader);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(OwnReader, own_reader_end, 0)

/* An archive's files, for `intake_check_tree` to check. What is wrong with it is the submission's fault. */
Files *intake_unpack(Sandbox *sandbox, GBytes *archive, guint64 max_size, GError **error);
/* The same for an upload, less its wrapping and with its text as Unix saves it. What `clues` name is no
 * wrapping; they may be NULL. */
Files *intake_submission(Sandbox *sandbox, const Upload *upload, const Clues *clues, GError **error);
/* The tidying of `intake_submission`, for files that are at hand. Takes `files`. */
Files *intake_tidy(Sandbox *sandbox, Files *files, GError **error);
/* A copy in which sources, scripts and build files have no BOM or CRLF, and scripts can be run. */
Files *intake_unix_text(Files *files);

/* spelling.c */
typedef GHashTable Spellings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spellings, g_hash_table_unref)
Spellings *spellings_of_staff(Files *files);
/* A copy in which source files have the letter case that is asked for. `staffs` may be NULL. */
Files *intake_respell(Files *files, Spellings *staffs);

/* The path of an entry as it will be written: UTF-8, relative, with no `.` or `..`. Empty for the root. */
char *intake_clean_path(const char *raw, GError **error);
/* Whether the files form a tree in which every link stays. */
gboolean intake_check_tree(Files *files, GError **error);

/* Whether it is an object file or a program, for any system. */
gboolean file_is_compiled(const File *file);
/* A FileStamp that makes such files the oldest, so that make builds again what the student's machine built.
 */
void stamp_stale(const File *file, WireFile *stamp);
