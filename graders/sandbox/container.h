/* One run's container, as its worker sees it: files go in, steps run, output and files come out. */
#pragma once

#include "graders/sandbox/sandbox.h"

#define CONTAINER_PATH "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

typedef struct Container Container;
typedef guint32 Layer;

/* Takes all of a terminal step's output so far, each time that its program waits for input. */
typedef void (*StepListener)(Container *container, const GString *output, gpointer data);

typedef struct {
	const char *command, *ready_command; /* for a shell; the second may be NULL */
	WireService wire;
} Service;

typedef struct {
	const char *const *arguments;
	const char *const *variables; /* NAME=value, beside the container's; may be NULL */
	const char *folder;           /* WORK_FOLDER if NULL; or a new name in /tmp */
	Layer layers[WIRE_MAX_LAYERS];
	Layer aside;              /* shown read-only, outside the working folder */
	const char *aside_folder; /* ASIDE_FOLDER if NULL */
	const Service *services;
	guint service_count;
	Layer service_layer;
	guint flags;
	Limits limits;
	GBytes *input;
	const char *const *collect; /* files or folders to bring back; may be NULL */
	gsize keep;                 /* how much of standard output and error to hold on to; all if 0 */
	gboolean may_time_itself;   /* it may have timeouts of its own, which count a wait for a processor */
	gboolean may_give_way;      /* see container_offer_way */
	/* Speed-ups, which the container may ignore. */
	enum {
		COMPILES_PLAINLY,
		COMPILES_FAST, /* with what is in the cache */
		/*
		 * Its Wishes also decide what is put there. Every later run can see that, so this is not for
		 * a step in which the student's code runs beside a secret.
		 */
		COMPILES_AND_WISHES,
	} compiles;
	/*
	 * If not 0, the step may be a copy of a Python that was started with so many of the arguments, and
	 * that has run `preload`. They must end with code of ours, or with a script in the layers.
	 */
	guint shared_arguments;
	const char *preload;
	StepListener listener;
	gpointer listener_data;
} Step;

typedef struct {
	StepEnd end;
	int code;
	guint64 cpu_us;
	guint64 peak_memory;
	gboolean straggler_wrote; /* see STEP_TEST_STRAGGLERS */
	GString *out, *err, *result, *services_log;
	Files *files;
	WireTalk *talk; /* with STEP_JUDGED */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)
gboolean outcome_succeeded(const Outcome *outcome);
/* How it ended, to follow a subject: "was killed by SIGSEGV (Segmentation fault)". */
char *outcome_describe(const Outcome *outcome, const Limits *limits);

/* For END_NOT_RUN, where the program is one that the image should have. Returns FALSE. */
gboolean outcome_fail_not_run(const Outcome *outcome, const Step *step, GError **error);

/* For END_STARVED. Returns FALSE. */
gboolean fail_starved(GError **error);

/* It starts when it is first used. `variables` may be NULL. */
Container *container_new(Sandbox *sandbox, const ContainerSpec *spec, const char *const *variables);
void container_free(Container *container);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Container, container_free)
/* In place of its end: has it wiped for its tenant's next run, unless there is any reason to doubt it. */
void container_keep(Container *container);
/* Ends it, if it has started, so that its next use starts a new one. Its layers are lost. */
void container_renew(Container *container);

/* Whose a file is, and how old. */
typedef void (*FileStamp)(const File *file, WireFile *stamp);

/* Returns a new layer with `files`, which may be NULL, or 0. They are the student's unless `stamp` differs.
 */
Layer container_put(Container *container, Files *files, FileStamp stamp, GError **error);
void container_drop(Container *container, Layer layer);
/* So that what is costly to make is made once. The second returns 0 if no layer has that name. */
void container_name_layer(Container *container, const char *name, Layer layer);
Layer container_find_layer(const Container *container, const char *name);

/* Fails only for a fault of the sandbox. How the program fared is in `outcome`. */
gboolean container_run(Container *container, const Step *step, Outcome *outcome, GError **error);
/* Whether others are waiting for this worker. */
typedef gboolean (*WayWanted)(gconstpointer data);
/* From now on, a step that may give way, and that is past half of its time, is abandoned if `is_wanted` says
 * so. It then fails, as every later one does. NULL takes the offer back. */
void container_offer_way(Container *container, WayWanted is_wanted, gconstpointer data);
gboolean container_gave_way(const Container *container);
/* The CPU time of the steps that kept their files. */
guint64 container_build_ms(const Container *container);
/* Whether what was built beforehand may stand in for a build. */
gboolean container_may_reuse(const Container *container);
/* As `cache_look_up`, but NULL in a container that has no speed-ups. */
char *container_cached(Container *container, const char *name, const char *script);
/* Has that entry made before the next run, since even one run gains by it. */
void container_order(Container *container, const char *name, const char *script);
/* Whether a step that may time itself was kept waiting long enough for that to show. */
gboolean container_lagged(const Container *container);
/* Whether a step died of a signal that anything on the node may have sent. Only a second run can tell. */
gboolean container_saw_kill(const Container *container);
/* Whether each step has ended as it would have anywhere, and had only a student's rights. */
gboolean container_is_sound(const Container *container);

/* For aides: see suite/aides.h. */

/* Says how many there are now, and returns how many more the node has cores for. */
guint container_count_aides(Container *container, guint count);
gboolean container_node_is_crowded(const Container *container);
/* Returns a channel to another agent in the container, which ends the last of that number. Or -1. */
int container_split(Container *container, guint32 number);
/* In the aide. A step that would keep its files or have services then fails. */
void container_become_aides(Container *container, int channel);

/* For a listener. */
void container_type(Container *container, const char *text, gsize size);

/* Reads the content that follows a FRAME_FILE, if it fits in `budget`, which shrinks. */
GBytes *receive_file_content(int fd, const WireFile *file, guint64 *budget);
