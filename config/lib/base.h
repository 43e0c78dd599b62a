/* The few definitions that every part shares. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <unistd.h>

#if !defined __clang__ && __GNUC__ < 16
#error "Gradespool needs GCC 16 or later. Name it with make CC=..."
#endif

/* Clients of ByteGrader's API accept 0.8.0 to 0.9.999. */
#define GRADESPOOL_VERSION "0.9.0"

#define KIB ((guint64)1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* Declares `item` and walks it over a GPtrArray that holds no NULL. */
#define EACH(Type, item, array)                                                                              \
	for (Type * item, **item##_at = (Type **)(array)->pdata;                                             \
	     item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at);         \
	     item##_at++)

/* The same for the keys of a GHashTable of strings, which must gain and lose none meanwhile. */
#define EACH_KEY(key, table)                                                                                 \
	for (GHashTableIter key##_walk,                                                                      \
	     *key##_at = (g_hash_table_iter_init(&key##_walk, table), &key##_walk);                          \
	     key##_at; key##_at = NULL)                                                                      \
		for (const char *key; g_hash_table_iter_next(key##_at, (gpointer *)&key, NULL);)

/* A new reference to the bytes of an array that #embed has filled. */
#define EMBEDDED(array) g_bytes_new_static(array, sizeof(array))

/* A descriptor that `g_auto(Fd)` closes. */
typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

/* A new file in that folder, which goes when it is closed; or -1. */
int open_nameless(const char *folder);

/* Whose fault an error is. It decides what becomes of a run; errors of other domains are the service's. */
typedef enum { FAULT_SUBMISSION, FAULT_GRADER, FAULT_SERVICE } Fault;
#define FAULT (g_quark_from_static_string("gradespool-fault"))

/* Both set `error` and return FALSE. `fail_errno` appends errno's text and blames the service. */
gboolean fail(GError **error, Fault fault, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

Fault fault_of(const GError *error);

/* First in `main`: names the program, makes its text UTF-8, and gives jansson the allocator of GLib. */
void program_begin(const char *name);

/* Writes one line to standard error, after the program's name. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Writes one line of JSON to standard error, after the time and the event's name. Takes `fields`. */
void log_event(const char *event, json_t *fields);
/* Since that monotonic time. */
json_t *milliseconds_since(gint64 start);

/* NULL for zero, which `o*` in a json_pack then leaves out. */
json_t *count_or_null(guint64 count);

/* A time of RFC 3339 as people read it, to the second, in a named zone. NULL for NULL. */
char *time_in_zone(const char *moment, const char *zone);

/* Never NULL, unlike g_bytes_get_data. The text does not end in NUL. */
const char *bytes_text(GBytes *bytes, gsize *size);
GBytes *bytes_from_text(const char *text);

/* Text as Windows saves it, with a BOM and CRLF and perhaps in UTF-16, as plain text. Binary data comes back
 * unchanged. */
GBytes *bytes_unix_text(GBytes *bytes);
