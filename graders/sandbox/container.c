#include "graders/sandbox/container.h"

#include "graders/sandbox/speedups/cache/cache.h"
#include "graders/sandbox/speedups/tally.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

/* The agent ends every step by itself. This only catches an agent that is stuck. */
#define SILENCE_FACTOR 25
#define SILENCE_MARGIN_S 180
#define TOLERATED_LAG_US 200000
#define ASKING_PAUSE_US (G_TIME_SPAN_SECOND / 4)
#define MAX_SERVICES_LOG (64 * KIB)
#define LAYERS_PER_AGENT (1U << 20)
#define MAX_SPLITS 1000

struct Container {
	Sandbox *sandbox;
	ContainerSpec spec;
	int channel;
	GStrv environment;
	Layer last_layer;
	GHashTable *named_layers;
	guint32 typed; /* how often, in the step under way */
	gint64 created_at;
	CacheScope *speedups; /* NULL if it has none */
	gboolean lagged, saw_kill;
	gboolean is_spent; /* a step is unfinished, or had more than a student's rights */
	guint64 build_us;
	WayWanted is_wanted;
	gconstpointer wanted_data;
	gboolean gave_way;
	guint splits;
	gboolean is_aides;
	char *frame;
};

static const char *const base_environment[] = {
	("PATH=" CONTAINER_PATH),
	"HOME=/tmp",
	"USER=student",
	"LANG=C.UTF-8",
	/* Libraries that size thread pools by the node's cores would make the limits depend on the node. */
	"OMP_NUM_THREADS=1",
	"OPENBLAS_NUM_THREADS=1",
	/* The order of a set must not decide a grade by chance. */
	"PYTHONHASHSEED=0",
	/* CMake 4 would refuse a project that also allows older versions, as most templates do. */
	"CMAKE_POLICY_VERSION_MINIMUM=3.5",
	NULL,
};

static GStrv with_variables(const char *const *environment, const char *const *variables)
{
	GStrv merged = g_strdupv((GStrv)environment);

	for (; variables && *variables; variables++) {
		g_auto(GStrv) parts = g_strsplit(*variables, "=", 2);

		merged = g_environ_setenv(merged, parts[0], parts[1], TRUE);
	}
	return merged;
}

Container *container_new(Sandbox *sandbox, const ContainerSpec *spec, const char *const *variables)
{
	Container *container = g_new0(Container, 1);

	*container = (Container){.sandbox = sandbox,
	                         .spec = *spec,
	                         .channel = -1,
	                         .named_layers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	                         .speedups = cache_scope_new(sandbox, spec, variables),
	                         .environment = with_variables(base_environment, variables),
	                         .created_at = g_get_real_time() / G_USEC_PER_SEC,
	                         .frame = g_malloc(WIRE_MAX_FRAME + 1)};
	return container;
}

void container_free(Container *container)
{
	if (container->channel >= 0)
		close(container->channel);
	g_clear_pointer(&container->speedups, cache_scope_unref);
	g_strfreev(container->environment);
	g_hash_table_unref(container->named_layers);
	g_free(container->frame);
	g_free(container);
}

gboolean container_is_sound(const Container *container)
{
	return !container->is_spent && !container->lagged && !container->saw_kill;
}

guint container_count_aides(Container *container, guint count)
{
	sandbox_set_busy(container->sandbox, 1 + count);
	/* With a network, tests would share their ports. */
	if (!container->speedups || container->spec.networked || container->splits >= MAX_SPLITS)
		return 0;
	return MAX(sandbox_spare_cores(container->sandbox), 0);
}

gboolean container_node_is_crowded(const Container *container)
{
	return sandbox_spare_cores(container->sandbox) < 0;
}

int container_split(Container *container, guint32 number)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	container->splits++;
	/* A failure shows in the next step of each. */
	if (wire_send(container->channel, FRAME_SPLIT, &number, sizeof number, NULL, 0))
		wire_send_packet(container->channel, "", 1, &ends[1], 1);
	close(ends[1]);
	return ends[0];
}

void container_become_aides(Container *container, int channel)
{
	close(container->channel);
	container->channel = channel;
	container->last_layer = container->splits * LAYERS_PER_AGENT;
	container->is_wanted = NULL;
	container->is_aides = TRUE;
}

void container_keep(Container *container)
{
	if (container->channel < 0 || !container->speedups || !container->spec.tenant)
		return;
	if (!container_is_sound(container) || container->spec.networked)
		return;
	if (wire_send(container->channel, FRAME_RESET, NULL, 0, NULL, 0))
		sandbox_keep(container->sandbox, g_steal_fd(&container->channel));
}

void container_renew(Container *container)
{
	if (container->channel >= 0)
		close(container->channel);
	container->channel = -1;
	g_hash_table_remove_all(container->named_layers);
}

static gboolean connect_once(Container *container, GError **error)
{
	if (container->channel < 0)
		container->channel = sandbox_connect(container->sandbox, &container->spec, error);
	return container->channel >= 0;
}

/* When a write fails, the agent may have said why before it left. */
static gboolean fail_to_send(Container *container, GError **error)
{
	FrameHeader header;

	container->is_spent = TRUE;
	if (errno == E2BIG)
		return fail(error, FAULT_GRADER, "a command's arguments are longer than %d KiB",
		            WIRE_MAX_FRAME / 1024);
	if (errno == EPIPE && wire_receive(container->channel, &header, container->frame) &&
	    header.type == FRAME_FAILED)
		return fail(error, FAULT_SERVICE, "the sandbox failed: %s", container->frame);
	return fail_errno(error, "lost the container");
}

static gboolean send_file(Container *container, FrameType type, WireFile *stamp, const char *path,
                          GBytes *content)
{
	gsize size;
	const char *data = bytes_text(content, &size);

	stamp->size = size;
	if (!wire_send(container->channel, type, stamp, sizeof *stamp, path, strlen(path)))
		return FALSE;
	return wire_write(container->channel, data, size);
}

Layer container_put(Container *container, Files *files, FileStamp stamp, GError **error)
{
	g_autoptr(GPtrArray) all = files ? files_list(files) : g_ptr_array_new();
	Layer layer = ++container->last_layer;

	if (!connect_once(container, error))
		return 0;
	EACH (File, file, all) {
		/* All equally old, and older than anything that a step makes, whatever the archive claimed.
		 */
		WireFile wire = {.mode = file->mode,
		                 .layer = layer,
		                 .user = USER_STUDENT,
		                 .group = USER_STUDENT,
		                 .modified_at = container->created_at - 60};

		if (stamp)
			stamp(file, &wire);
		if (!send_file(container, FRAME_PUT, &wire, file->path, file->content)) {
			fail_to_send(container, error);
			return 0;
		}
	}
	return layer;
}

void container_name_layer(Container *container, const char *name, Layer layer)
{
	g_hash_table_insert(container->named_layers, g_strdup(name), GUINT_TO_POINTER(layer));
}

Layer container_find_layer(const Container *container, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(container->named_layers, name));
}

/* A failure of these two shows in the next step, or in the one that is running. */

void container_drop(Container *container, Layer layer)
{
	wire_send(container->channel, FRAME_DROP, &layer, sizeof layer, NULL, 0);
}

void container_type(Container *container, const char *text, gsize size)
{
	container->typed++;
	wire_send(container->channel, FRAME_TYPE, text, size, NULL, 0);
}

static guint32 add_strings(GString *buffer, const char *const *strings)
{
	guint32 count = 0;

	for (; strings && strings[count]; count++)
		g_string_append_len(buffer, strings[count], (gssize)strlen(strings[count]) + 1);
	return count;
}

gboolean container_may_reuse(const Container *container)
{
	return sandbox_has_speedups(container->sandbox);
}

char *container_cached(Container *container, const char *name, const char *script)
{
	if (!container->speedups)
		return NULL;

	char *path = cache_look_up(container->sandbox, container->speedups, name, script, FALSE);

	if (path)
		tally_note(SPEEDUP_CACHED_FILES, TRUE);
	else
		tally_note_cold(SPEEDUP_CACHED_FILES);
	return path;
}

void container_order(Container *container, const char *name, const char *script)
{
	if (container->speedups)
		g_free(cache_look_up(container->sandbox, container->speedups, name, script, TRUE));
}

static GStrv environment_of(const Container *container, const Step *step)
{
	GStrv environment = with_variables((const char *const *)container->environment, step->variables);

	if (!container->speedups || step->compiles == COMPILES_PLAINLY)
		return environment;
	environment = g_environ_setenv(environment, CACHE_VARIABLE, container->speedups->prefix, TRUE);
	return g_environ_setenv(environment, "COMPILER_PATH",
	                        STAND_INS "/usr/lib/gcc:" STAND_INS "/usr/libexec/gcc", FALSE);
}

/*
 * A step on a terminal cannot be a copy of a waiting Python, which has already found that it has none. Nor
 * can one with a judge, whose notes only an exec puts out of the program's reach.
 */
static guint shared_arguments_of(const Container *container, const Step *step)
{
	return container->speedups && !(step->flags & (STEP_TERMINAL | STEP_JUDGED)) ? step->shared_arguments
	                                                                             : 0;
}

static gboolean send_step(Container *container, const Step *step)
{
	g_auto(GStrv) environment = environment_of(container, step);
	g_autoptr(GString) strings = g_string_new(NULL);
	WireStep wire = {.limits = step->limits,
	                 .flags = step->flags | (container->spec.networked ? STEP_NETWORK : 0),
	                 .aside = step->aside,
	                 .shared_arguments = shared_arguments_of(container, step),
	                 .service_count = step->service_count,
	                 .service_layer = step->service_layer};
	struct timeval patience = {.tv_sec = (time_t)(step->limits.wall_ms / 1000 + 1) * SILENCE_FACTOR +
	                                     SILENCE_MARGIN_S};

	for (int i = 0, count = 0; i < WIRE_MAX_LAYERS; i++)
		if (step->layers[i])
			wire.layers[count++] = step->layers[i];
	if (!wire.layers[0])
		wire.layers[0] = ++container->last_layer;
	add_strings(strings, (const char *[]){step->folder ? step->folder : WORK_FOLDER,
	                                      step->aside_folder ? step->aside_folder : ASIDE_FOLDER,
	                                      step->preload ? step->preload : "", NULL});
	wire.argument_count = add_strings(strings, step->arguments);
	wire.variable_count = add_strings(strings, (const char *const *)environment);
	wire.collect_count = add_strings(strings, step->collect);
	for (guint i = 0; i < step->service_count; i++) {
		const Service *service = &step->services[i];

		wire.services[i] = service->wire;
		add_strings(strings,
		            (const char *[]){service->command,
		                             service->ready_command ? service->ready_command : "", NULL});
	}
	setsockopt(container->channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	if (step->input && !send_file(container, FRAME_STDIN, &(WireFile){}, "", step->input))
		return FALSE;
	return wire_send(container->channel, FRAME_RUN, &wire, sizeof wire, strings->str, strings->len);
}

GBytes *receive_file_content(int fd, const WireFile *file, guint64 *budget)
{
	if (file->size > *budget) {
		errno = EFBIG;
		return NULL;
	}

	g_autofree char *content = g_malloc(file->size);

	*budget -= file->size;
	if (!wire_read(fd, content, file->size))
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&content), file->size);
}

static gboolean receive_file(Container *container, Outcome *outcome, guint64 *budget)
{
	const WireFile *file = (const WireFile *)container->frame;
	const char *path = container->frame + sizeof *file;
	g_autoptr(GBytes) content = receive_file_content(container->channel, file, budget);

	if (!content)
		return FALSE;
	files_add(outcome->files, path, file->mode & S_IXUSR ? MODE_PROGRAM : MODE_FILE, content);
	return TRUE;
}

static void keep_output(GString *stream, const char *data, gsize size, gsize most)
{
	g_string_append_len(stream, data, (gssize)MIN(size, most - stream->len));
}

gboolean container_lagged(const Container *container)
{
	return container->lagged;
}

gboolean container_saw_kill(const Container *container)
{
	return container->saw_kill;
}

void container_offer_way(Container *container, WayWanted is_wanted, gconstpointer data)
{
	container->is_wanted = is_wanted;
	container->wanted_data = data;
}

gboolean container_gave_way(const Container *container)
{
	return container->gave_way;
}

guint64 container_build_ms(const Container *container)
{
	return container->build_us / 1000;
}

/* Returns FALSE if the step gives way before the agent has more to say. `ask_at` is when that is next in
 * question. */
static gboolean await_frame(Container *container, const Step *step, gint64 *ask_at)
{
	/* Past its limit, the socket's timeout takes over. */
	gint64 last_at = g_get_monotonic_time() + (gint64)step->limits.wall_ms * 1000;

	while (step->may_give_way && container->is_wanted && *ask_at < last_at) {
		gint64 left_ms = (*ask_at - g_get_monotonic_time()) / 1000;

		if (left_ms > 0 && poll(&(struct pollfd){container->channel, POLLIN}, 1, (int)left_ms) != 0)
			return TRUE;
		container->gave_way = container->is_wanted(container->wanted_data);
		if (container->gave_way)
			return FALSE;
		*ask_at = g_get_monotonic_time() + ASKING_PAUSE_US;
	}
	return TRUE;
}

static gboolean was_killed(const Outcome *outcome)
{
	/* A shell passes its command's signal on as a status. */
	int base = outcome->end == END_EXITED ? 128 : 0;

	return outcome->end <= END_SIGNALLED &&
	       (outcome->code == base + SIGKILL || outcome->code == base + SIGTERM);
}

static void note_speedups(const Container *container, const Step *step, const WireOutcome *wire)
{
	if (shared_arguments_of(container, step) && wire->end != END_NOT_RUN)
		tally_note(SPEEDUP_PYTHON, wire->was_copy != 0);
	if (step->compiles == COMPILES_PLAINLY)
		return;
	for (const CompilerNote *note = wire->notes; note < wire->notes + WIRE_MAX_NOTES; note++) {
		if (note->wish.version && step->compiles == COMPILES_AND_WISHES)
			cache_note_wish(container->sandbox, container->speedups, &note->wish);
		if (note->kind == NOTE_CACHE_COLD)
			tally_note_cold(SPEEDUP_HEADERS);
		else if (note->kind != NOTE_NONE)
			tally_note(SPEEDUP_HEADERS, note->kind == NOTE_HEADER_TAKEN);
	}
}

static gboolean finish(Container *container, const Step *step, Outcome *outcome, GError **error)
{
	const WireOutcome *wire = (const WireOutcome *)container->frame;

	outcome->end = wire->end;
	outcome->code = wire->code;
	outcome->cpu_us = wire->cpu_us;
	outcome->peak_memory = wire->peak_memory;
	outcome->straggler_wrote = wire->straggler_wrote != 0;
	if (container->speedups)
		note_speedups(container, step, wire);
	if (step->may_time_itself && wire->lag_us > TOLERATED_LAG_US)
		container->lagged = TRUE;
	if (step->flags & STEP_KEEP)
		container->build_us += wire->cpu_us;
	if (was_killed(outcome))
		container->saw_kill = TRUE;
	if (outcome->end == END_STARVED)
		return fail_starved(error);
	return TRUE;
}

static gboolean run_once(Container *container, const Step *step, Outcome *outcome, GError **error)
{
	gsize keep = step->keep ? step->keep : step->limits.output;
	guint64 file_budget = step->limits.output;
	FrameHeader header;

	outcome_clear(outcome);
	*outcome = (Outcome){.out = g_string_new(NULL),
	                     .err = g_string_new(NULL),
	                     .result = g_string_new(NULL),
	                     .services_log = g_string_new(NULL),
	                     .files = files_new()};
	if (container->gave_way)
		return fail(error, FAULT_SERVICE, "the run has given way");
	if (container->is_aides && (step->flags & STEP_KEEP || step->service_count))
		return fail(error, FAULT_SERVICE, "the lane for builds is the worker's");
	if (!connect_once(container, error))
		return FALSE;
	if (!send_step(container, step)) {
		if (errno == E2BIG && step->flags & STEP_KEEP)
			return fail(
				error, FAULT_SUBMISSION,
				"There are too many source files to build. Leave out those that are not yours.");
		return fail_to_send(container, error);
	}
	container->typed = 0;

	gint64 ask_at = g_get_monotonic_time() + (gint64)step->limits.cpu_ms * 1000 / 2;

	while (await_frame(container, step, &ask_at) &&
	       wire_receive(container->channel, &header, container->frame)) {
		if (header.type == FRAME_STDOUT) {
			keep_output(outcome->out, container->frame, header.size, keep);
		} else if (header.type == FRAME_WAITING && header.size == sizeof container->typed) {
			/* Unless a line is on its way already. */
			if (step->listener && memcmp(container->frame, &container->typed, header.size) == 0)
				step->listener(container, outcome->out, step->listener_data);
		} else if (header.type == FRAME_STDERR) {
			keep_output(outcome->err, container->frame, header.size, keep);
		} else if (header.type == FRAME_RESULT) {
			keep_output(outcome->result, container->frame, header.size, step->limits.output);
		} else if (header.type == FRAME_SERVICES) {
			keep_output(outcome->services_log, container->frame, header.size, MAX_SERVICES_LOG);
		} else if (header.type == FRAME_TALK && header.size == sizeof(WireTalk) && !outcome->talk) {
			outcome->talk = g_memdup2(container->frame, header.size);
		} else if (header.type == FRAME_FILE && header.size > sizeof(WireFile)) {
			if (!receive_file(container, outcome, &file_budget))
				break;
		} else if (header.type == FRAME_END && header.size == sizeof(WireOutcome)) {
			return finish(container, step, outcome, error);
		} else {
			return fail(error, FAULT_SERVICE, "the sandbox failed: %s", container->frame);
		}
	}
	return fail_errno(error, "lost the container");
}

/* A copy is charged twice for the pages that it changes, so it cannot show that a program needs too much. */
static gboolean casts_doubt_on_copy(const Outcome *outcome)
{
	return outcome->end == END_MEMORY_LIMIT ||
	       (outcome->end == END_EXITED && outcome->code == EXIT_COPY_UNSUITED);
}

static gboolean run_confirmed(Container *container, const Step *step, Outcome *outcome, GError **error)
{
	if (!run_once(container, step, outcome, error))
		return FALSE;
	if (!shared_arguments_of(container, step) || !casts_doubt_on_copy(outcome))
		return TRUE;

	Step plain = *step;

	plain.shared_arguments = 0;
	return run_once(container, &plain, outcome, error);
}

gboolean container_run(Container *container, const Step *step, Outcome *outcome, GError **error)
{
	gboolean ran = run_confirmed(container, step, outcome, error);

	if (!ran || step->flags & (STEP_SUPERVISOR | STEP_ROOT))
		container->is_spent = TRUE;
	return ran;
}
