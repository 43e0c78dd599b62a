/* The worker's side of requests.h. Nothing here needs root. */
#include "graders/sandbox/requests.h"
#include "graders/sandbox/toolchains.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define START_TIMEOUT_S 60
/* So that an idle node frees its interpreters, and a library that was changed by hand shows. */
#define LONGEST_LIFE_US (5 * G_TIME_SPAN_MINUTE)

struct Sandbox {
	int socket;
	pid_t launcher;
	/* A warm container is one that was started ahead of need. */
	int pending;        /* where the reply to the request for it will come, or -1 */
	int ready;          /* or else the channel of that container, or -1 */
	ContainerSpec last; /* that was asked for */
	gboolean is_used;   /* that one has served a run */
	gint64 first_used_at, tools_at_first_use;
	const char *state;
	gboolean speedups, has_devices;
	int cache; /* its folder, which a worker may have no path to; or -1 */
	char *image;
	gint64 tools_changed_at;
	guint cores;
	int *loads; /* of all the sandboxes, in memory that they share for good */
	guint load_count, own_load;
};

static gboolean receive_reply(int socket, int fds[WIRE_MAX_FDS], GError **error)
{
	LauncherReply reply;

	if (!wire_receive_packet(socket, &reply, sizeof reply, fds))
		return fail_errno(error, "the launcher is gone");
	if (reply.error[0])
		return fail(error, reply.fault, "%s", reply.error);
	return TRUE;
}

Sandbox *sandbox_new(int socket, pid_t launcher, const SandboxOptions *options)
{
	Sandbox *sandbox = g_new(Sandbox, 1);

	*sandbox = (Sandbox){.socket = socket,
	                     .launcher = launcher,
	                     .pending = -1,
	                     .ready = -1,
	                     .state = options->state,
	                     .speedups = options->speedups,
	                     .has_devices = options->devices != NULL,
	                     .cores = options->devices ? 1 : options->cores,
	                     .cache = -1};
	return sandbox;
}

gboolean sandboxes_share_load(GPtrArray *sandboxes, GError **error)
{
	int *loads = mmap(NULL, sandboxes->len * sizeof *loads, PROT_READ | PROT_WRITE,
	                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (loads == MAP_FAILED)
		return fail_errno(error, "cannot share memory between workers");
	for (guint i = 0; i < sandboxes->len; i++) {
		Sandbox *sandbox = sandboxes->pdata[i];

		sandbox->loads = loads;
		sandbox->load_count = sandboxes->len;
		sandbox->own_load = i;
	}
	return TRUE;
}

void sandbox_set_busy(Sandbox *sandbox, guint count)
{
	g_atomic_int_set(&sandbox->loads[sandbox->own_load], count);
}

int sandbox_spare_cores(const Sandbox *sandbox)
{
	int spare = (int)sandbox->cores;

	for (guint i = 0; i < sandbox->load_count; i++)
		spare -= g_atomic_int_get(&sandbox->loads[i]);
	return spare;
}

gboolean sandbox_await_launcher(Sandbox *sandbox, GError **error)
{
	int none[WIRE_MAX_FDS];

	if (!receive_reply(sandbox->socket, none, error))
		return FALSE;
	/* Only now, since the launcher makes the folder. */
	if (sandbox->speedups) {
		g_autofree char *cache = g_build_filename(sandbox->state, "cache", NULL);

		sandbox->cache = open(cache, O_PATH | O_CLOEXEC);
	}
	return TRUE;
}

void sandbox_free(Sandbox *sandbox)
{
	close(sandbox->pending);
	close(sandbox->ready);
	close(sandbox->cache);
	shutdown(sandbox->socket, SHUT_RDWR);
	close(sandbox->socket);
	TEMP_FAILURE_RETRY(waitpid(sandbox->launcher, NULL, 0));
	g_free(sandbox->image);
	g_free(sandbox);
}

SandboxOptions sandbox_options_for(const GraderdSettings *settings)
{
	/* Static, so that a leak checker sees it as still in use. */
	static GPtrArray *devices;
	SandboxOptions options = {.runtime = settings->runtime,
	                          .state = settings->state,
	                          .speedups = settings->speedups,
	                          .cores = settings->workers,
	                          .image_memory = settings->image_memory,
	                          .image_disk = settings->image_disk};

	devices = g_ptr_array_new_null_terminated(0, g_free, TRUE);
	for (guint i = 0; i < yaml_count(settings->devices); i++)
		g_ptr_array_add(devices, g_strdup(yaml_at(settings->devices, i)->text));
	if (devices->len > 0)
		options.devices = (const char *const *)devices->pdata;
	return options;
}

/* Each request brings its own socket for the reply, so a worker that dies leaves none for the next. */
static int send_request(Sandbox *sandbox, const LauncherRequest *request, const int *fds, gsize count)
{
	int ends[2], all[WIRE_MAX_FDS];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	all[0] = ends[1];
	for (gsize i = 0; i < count; i++)
		all[i + 1] = fds[i];
	wire_send_packet(sandbox->socket, request, sizeof *request, all, count + 1);
	close(ends[1]);
	return ends[0];
}

static void forget_warm_container(Sandbox *sandbox)
{
	if (sandbox->pending >= 0)
		close(g_steal_fd(&sandbox->pending));
	if (sandbox->ready >= 0)
		close(g_steal_fd(&sandbox->ready));
	sandbox->is_used = FALSE;
}

static gboolean warm_container_suits(const Sandbox *sandbox, const ContainerSpec *spec)
{
	const ContainerSpec *last = &sandbox->last;

	if (!g_str_equal(spec->image, last->image) || spec->writable != last->writable ||
	    spec->networked != last->networked)
		return FALSE;
	if (!sandbox->is_used)
		return TRUE;
	return spec->tenant == last->tenant && sandbox->tools_at_first_use == toolchains_changed_at() &&
	       g_get_monotonic_time() < sandbox->first_used_at + LONGEST_LIFE_US;
}

void sandbox_warm(Sandbox *sandbox, const ContainerSpec *spec)
{
	if (!warm_container_suits(sandbox, spec ? spec : &sandbox->last))
		forget_warm_container(sandbox);
	if (spec)
		sandbox->last = *spec;
	if (sandbox->pending >= 0 || sandbox->ready >= 0)
		return;

	LauncherRequest request = {.kind = REQUEST_CONTAINER, .spec = sandbox->last};

	sandbox->pending = send_request(sandbox, &request, NULL, 0);
}

static gboolean ask_about_images(Sandbox *sandbox, const LauncherRequest *request, const int *fds,
                                 gsize count, GError **error)
{
	g_auto(Fd) socket = send_request(sandbox, request, fds, count);
	int none[WIRE_MAX_FDS];

	/* It may stand on an image that has been pruned, or is about to be. */
	if (sandbox->last.image[0])
		forget_warm_container(sandbox);
	return receive_reply(socket, none, error);
}

gboolean sandbox_make_image(Sandbox *sandbox, const ImageRecipe *recipe, const ImageFiles *files,
                            GError **error)
{
	LauncherRequest request = {.kind = REQUEST_MAKE_IMAGE, .recipe = *recipe};
	const int fds[] = {files->context, files->archive, files->config, files->log};

	return ask_about_images(sandbox, &request, fds, G_N_ELEMENTS(fds), error);
}

gboolean sandbox_has_image(const Sandbox *sandbox, const char *digest)
{
	g_autofree char *folder = g_build_filename(sandbox->state, "images", digest, NULL);

	return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

gboolean sandbox_install_image(Sandbox *sandbox, const char *digest, int archive, GError **error)
{
	LauncherRequest request = {REQUEST_INSTALL_IMAGE};

	g_strlcpy(request.spec.image, digest, sizeof request.spec.image);
	return ask_about_images(sandbox, &request, &archive, 1, error);
}

void sandbox_prune_images(Sandbox *sandbox)
{
	ask_about_images(sandbox, &(LauncherRequest){REQUEST_PRUNE_IMAGES}, NULL, 0, NULL);
}

static gboolean await_agent(int channel, int log, GError **error)
{
	g_autofree char *reason = g_malloc0(WIRE_MAX_FRAME + 1);
	struct timeval patience = {.tv_sec = START_TIMEOUT_S};
	FrameHeader header = {};

	setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	if (wire_receive(channel, &header, reason) && header.type == FRAME_READY)
		return TRUE;
	/* Unless the agent has said why, the runtime's log may. */
	if (header.type != FRAME_FAILED && pread(log, reason, KIB, 0) <= 0)
		g_strlcpy(reason, "the runtime gave no reason", KIB);
	return fail(error, FAULT_SERVICE, "cannot start a container: %s", g_strchomp(reason));
}

gboolean sandbox_await(Sandbox *sandbox, GError **error)
{
	int fds[WIRE_MAX_FDS];

	/* An agent that is waiting has nothing to say, unless it has died. */
	if (sandbox->ready >= 0 && poll(&(struct pollfd){sandbox->ready, POLLIN}, 1, 0) != 0)
		forget_warm_container(sandbox);
	sandbox_warm(sandbox, NULL);
	if (sandbox->ready >= 0)
		return TRUE;

	g_auto(Fd) pending = g_steal_fd(&sandbox->pending);

	if (!receive_reply(pending, fds, error))
		return FALSE;

	g_auto(Fd) channel = fds[0];
	g_auto(Fd) log = fds[1];

	if (!await_agent(channel, log, error))
		return FALSE;
	sandbox->ready = g_steal_fd(&channel);
	return TRUE;
}

int sandbox_connect(Sandbox *sandbox, const ContainerSpec *spec, GError **error)
{
	sandbox_warm(sandbox, spec);
	if (!sandbox_await(sandbox, error))
		return -1;
	if (!sandbox->is_used) {
		sandbox->first_used_at = g_get_monotonic_time();
		sandbox->tools_at_first_use = toolchains_changed_at();
	}
	sandbox->is_used = FALSE;
	return g_steal_fd(&sandbox->ready);
}

void sandbox_keep(Sandbox *sandbox, int channel)
{
	/* A board gets a new number when it is plugged in again, which only a new container has. */
	if (sandbox->has_devices) {
		close(channel);
		return;
	}
	forget_warm_container(sandbox);
	sandbox->ready = channel;
	sandbox->is_used = TRUE;
}

int sandbox_take_precedence(Sandbox *sandbox, GError **error)
{
	g_auto(Fd) socket = send_request(sandbox, &(LauncherRequest){REQUEST_PRECEDENCE}, NULL, 0);
	int fds[WIRE_MAX_FDS];

	if (!receive_reply(socket, fds, error))
		return -1;
	return fds[0];
}

int sandbox_start_reader(Sandbox *sandbox, int input, GError **error)
{
	LauncherRequest request = {.kind = REQUEST_READER};
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0) {
		fail_errno(error, "cannot start the archive reader");
		return -1;
	}

	g_auto(Fd) ours = ends[0];
	g_auto(Fd) theirs = ends[1];

	if (!wire_send_packet(sandbox->socket, &request, sizeof request, (int[]){input, theirs}, 2)) {
		fail_errno(error, "cannot start the archive reader");
		return -1;
	}
	return g_steal_fd(&ours);
}

const char *sandbox_host_image(Sandbox *sandbox)
{
	gint64 changed_at = toolchains_changed_at();

	if (changed_at != sandbox->tools_changed_at && access(PACKAGE_LIST, F_OK) == 0) {
		g_autoptr(GMappedFile) file = g_mapped_file_new(PACKAGE_LIST, FALSE, NULL);
		g_autoptr(GBytes) packages = file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
		g_autoptr(GChecksum) fingerprint = g_checksum_new(G_CHECKSUM_SHA256);

		g_checksum_update(fingerprint, g_bytes_get_data(packages, NULL),
		                  (gssize)g_bytes_get_size(packages));
		toolchains_add_to_fingerprint(fingerprint);
		g_free(sandbox->image);
		sandbox->image = g_strconcat("host@sha256:", g_checksum_get_string(fingerprint), NULL);
		sandbox->tools_changed_at = changed_at;
	}
	return sandbox->image ? sandbox->image : "host";
}

/* Entries are keyed by the image's fingerprint, which only a host with dpkg has. */
gboolean sandbox_has_speedups(Sandbox *sandbox)
{
	return sandbox->speedups && strchr(sandbox_host_image(sandbox), ':');
}

gboolean sandbox_cache_has(const Sandbox *sandbox, const char *name)
{
	return faccessat(sandbox->cache, name, F_OK, 0) == 0;
}

gboolean sandbox_cache_put(Sandbox *sandbox, const char *name, GBytes *content, GError **error)
{
	LauncherRequest request = {REQUEST_CACHE};
	g_auto(Fd) file = memfd_create("entry", MFD_CLOEXEC);
	int none[WIRE_MAX_FDS];

	g_strlcpy(request.entry, name, sizeof request.entry);
	if (!wire_write(file, g_bytes_get_data(content, NULL), g_bytes_get_size(content)))
		return fail_errno(error, "cannot hand an entry to the launcher");

	g_auto(Fd) socket = send_request(sandbox, &request, &file, 1);

	return receive_reply(socket, none, error);
}
