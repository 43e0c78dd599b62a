/* A folder held in memory: an assignment, a submission, or what a step left behind. */
#pragma once

#include "config/lib/base.h"

#include <sys/stat.h>

#define FILES_MAX_COUNT 20000
#define FILES_MAX_DEPTH 32
#define FILES_MAX_PATH 1024

#define MODE_FILE (S_IFREG | 0644)
#define MODE_PROGRAM (S_IFREG | 0755)
#define MODE_FOLDER (S_IFDIR | 0755)
#define MODE_LINK (S_IFLNK | 0777)

typedef struct {
	char *path;
	guint mode;
	GBytes *content; /* a link's is its target */
} File;

/* Maps each path to its File, in the order of the paths. */
typedef GTree Files;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Files, g_tree_unref)

Files *files_new(void);
/* Replaces any file of that path. `content` is referenced, and NULL is empty. */
void files_add(Files *files, const char *path, guint mode, GBytes *content);
void files_add_text(Files *files, const char *path, const char *text);
void files_add_all(Files *files, Files *more);
/* Adds `folder`, with `more` in it. */
void files_add_below(Files *files, const char *folder, Files *more);
const File *files_get(Files *files, const char *path);

/* Every entry, as borrowed File pointers. */
GPtrArray *files_list(Files *files);
/* The regular files that match, where `*` stays within a name and `**` crosses folders; in natural order. */
GPtrArray *files_glob(Files *files, const char *pattern);
/* Regular files whose name is `name` in any letter case, of those that lie least deep. */
GPtrArray *files_shallowest(Files *files, const char *name);
/* What lies in `folder`, with paths relative to it. */
Files *files_below(Files *files, const char *folder);
/* The first few paths, for a message. */
char *files_describe(Files *files);

const char *path_name(const char *path);
guint path_depth(const char *path);
/* `endings` is a space-separated list, and letter case does not count. */
gboolean path_ends_in(const char *path, const char *endings);
/* Whether one of the path's names is a system's or a tool's litter, such as __MACOSX or .git. */
gboolean path_is_litter(const char *path);

/* Skips litter. Links are kept as links, unless `follow_links`. Blames `fault` for what cannot be read. */
Files *files_read_folder(const char *folder, gboolean follow_links, guint64 max_size, Fault fault,
                         GError **error);
/* A tar archive that depends on the paths, modes and contents alone. */
GBytes *files_pack(Files *files, GError **error);
GBytes *files_zip(Files *files, GError **error);
/* When a file was changed, in seconds since 1970. */
typedef gint64 (*FileTime)(const File *file);
/* An archive of the kind that `name` ends in, such as .zip or .tar.gz. */
GBytes *files_pack_by_name(Files *files, const char *name, FileTime modified_at, GError **error);

/* A zip that is written bit by bit, to a temporary file. */
typedef struct Zip Zip;
Zip *zip_new(void);
gboolean zip_add(Zip *zip, Files *files, guint64 max_size, GError **error);
GBytes *zip_finish(Zip *zip, GError **error);
void zip_free(Zip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zip, zip_free)
