#pragma once

#include "config/settings.h"
#include "graders/assignment.h"

/* The account in which students' files and output are handled. */
#define GRADING_USER "nobody"

typedef struct {
	const char *name, *operands, *summary;
	guint least, most; /* operands */
	const GOptionEntry *options;
	/* An error is printed and gives status 1, as does returning FALSE without one. */
	gboolean (*run)(char **operands, GError **error);
	gboolean is_local;       /* it takes `local_options` too */
	gboolean takes_negative; /* an operand such as -5 is no option. It arrives with MINUS for its sign */
} Command;

#define MINUS "−"

#define EXPORTED_BUNDLE "assignment.tar"
#define EXPORTED_PREPARED "prepared.tar"

/* main.c: up to a NULL. */
extern const Command *const commands[];

/* nodes.c: GRADESPOOL_DB, or else this machine's. */
const char *admin_database(void);
/* Words with a comma between them. */
char *describe_labels(const json_t *labels);

/* local.c */
typedef struct {
	GPtrArray *sandboxes;
	Assignment *assignment;
} Local;

extern const GOptionEntry local_options[];
gboolean local_open(Local *local, const char *folder, guint submissions, guint cores, GError **error);
void local_clear(Local *local);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Local, local_clear)
/* Errors in an assignment name its files, and this says whose they are. Returns FALSE. */
gboolean local_blame(const char *folder, GError **error);

/* terminal.c */
gboolean output_is_coloured(void);
/* To standard output, with nothing in it that a terminal would obey. */
void print_line(const char *text);
void print_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Nothing for NULL. */
void print_indented(const char *text);
/* For `g_free`. */
char *describe_grade(const json_t *percentage);
void print_report(const json_t *report, gboolean as_json);
/* A line on standard error that the next one replaces. Nothing unless that is a terminal. */
void progress_show(guint done, guint total, const char *unit);
void progress_show_tests(guint done, guint total);
void progress_clear(void);
/* As CSV. `rows` is a list of lists, the first of which is the heading. A path of - is the output. */
gboolean table_save(const char *path, const json_t *rows, GError **error);

/* upload.c: a folder becomes an archive, and any other file goes as it is. `name` is for `g_free`. */
GBytes *upload_read(const char *path, char **name, GError **error);

/* http.c */
typedef struct {
	const char *name, *filename;
	GBytes *content;
} FormField;

typedef struct {
	const char *method, *key, *username;
	const FormField *fields; /* up to one with no name; or NULL */
	const char *json;        /* or NULL */
} HttpCall;

#define LOCAL_URL "http://127.0.0.1:8080"

/* The first of these environment variables that is set. */
const char *http_key(const char *variable, const char *other, GError **error);
/* Calls the API at GRADESPOOL_URL. Anything but a 200 is an error. */
GBytes *http_fetch(const HttpCall *call, const char *path, GError **error);
/* With the staff key, posts `ask` to /assignments/ASSIGNMENT/WHAT, or without `ask` gets that. With no
 * assignment, it is /WHAT. Takes `ask`. */
json_t *staff_call(const char *assignment, const char *what, json_t *ask, GError **error);
/* For a reply that is JSON. */
json_t *http_call(const HttpCall *call, GError **error, const char *path_format, ...) G_GNUC_PRINTF(3, 4);

/* pool.c: grades on every sandbox at once, and hands each report over in the order of `paths`. */
typedef void (*ReportSink)(const char *path, json_t *report, gpointer data);
gboolean pool_grade(const Assignment *assignment, const Job *job, GPtrArray *sandboxes, char **paths,
                    ReportSink sink, gpointer data, GError **error);

/* staff.c: a line for each of the `changes` in a reply. */
void print_grade_changes(const json_t *changes);
/* What else there is to know of a change. */
void print_remarks(const json_t *reply);
