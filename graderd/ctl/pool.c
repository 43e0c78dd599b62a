/* This process reads the files, with its caller's rights. Unprivileged children grade them. */
#include "graderd/ctl/ctl.h"
#include "graders/sandbox/speedups/cache/cache.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

typedef struct {
	const Assignment *assignment;
	const Job *job;
	char **paths;
	guint count, started, delivered;
	json_t **reports;
	GArray *sockets; /* of struct pollfd, one for each child */
	guint *tasks;    /* which path each child has */
} Pool;

static gboolean send_bytes(int socket, const char *name, GBytes *content)
{
	gsize size;
	const char *data = bytes_text(content, &size);

	return wire_send(socket, FRAME_FILE, &(WireFile){size}, sizeof(WireFile), name, strlen(name)) &&
	       wire_write(socket, data, size);
}

static GBytes *receive_bytes(int socket, char **name)
{
	g_autofree char *frame = g_malloc(WIRE_MAX_FRAME + 1);
	guint64 budget = G_MAXINT32;
	FrameHeader header;

	if (!wire_receive(socket, &header, frame) || header.size < sizeof(WireFile))
		return NULL;
	*name = g_strdup(frame + sizeof(WireFile));
	return receive_file_content(socket, (const WireFile *)frame, &budget);
}

static gboolean grade_one(const Assignment *assignment, const Job *job, int socket)
{
	g_autofree char *name = NULL;
	g_autoptr(GBytes) content = receive_bytes(socket, &name);

	if (!content)
		return FALSE;
	/*
	 * Before each submission, and not after it, so that the caller does not wait for it after the last.
	 */
	cache_tend(assignment->sandbox);

	json_auto_t *report = assignment_grade(assignment, job, &(Upload){name, content});
	g_autofree char *text = json_to_text(report);
	g_autoptr(GBytes) answer = bytes_from_text(text);

	return send_bytes(socket, "", answer);
}

[[noreturn]] static void be_child(const Pool *pool, Sandbox *sandbox, int socket)
{
	g_autoptr(GError) error = NULL;

	if (!sandbox_drop_root(GRADING_USER, &error)) {
		say("%s", error->message);
		_exit(1);
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);

	/* A sandbox serves one process at a time, so each child grades by a copy that names its own. */
	Assignment own = *pool->assignment;

	own.sandbox = sandbox;
	while (grade_one(&own, pool->job, socket))
		continue;
	_exit(0);
}

/* Gives the child the next submission that can be read, or stops listening to it. */
static void feed(Pool *pool, guint child)
{
	struct pollfd *socket = &g_array_index(pool->sockets, struct pollfd, child);

	while (pool->started < pool->count) {
		g_autoptr(GError) error = NULL;
		g_autofree char *name = NULL;
		guint task = pool->started++;
		g_autoptr(GBytes) content = upload_read(pool->paths[task], &name, &error);

		pool->tasks[child] = task;
		if (content) {
			send_bytes(socket->fd, name, content);
			return;
		}
		pool->reports[task] = report_from_error(error);
	}
	/* Later children hold this socket too, so closing it would not be noticed. */
	shutdown(socket->fd, SHUT_RDWR);
	close(g_steal_fd(&socket->fd));
}

static gboolean collect(Pool *pool, GError **error)
{
	struct pollfd *sockets = (struct pollfd *)pool->sockets->data;

	poll(sockets, pool->sockets->len, -1);
	for (guint child = 0; child < pool->sockets->len; child++) {
		if (!sockets[child].revents)
			continue;

		g_autofree char *name = NULL;
		g_autoptr(GBytes) answer = receive_bytes(sockets[child].fd, &name);
		guint task = pool->tasks[child];

		pool->reports[task] = answer ? json_from_bytes(answer, 0) : NULL;
		if (!pool->reports[task])
			return fail(error, FAULT_SERVICE, "the process that graded %s has died",
			            pool->paths[task]);
		feed(pool, child);
	}
	return TRUE;
}

static gboolean start_children(Pool *pool, GPtrArray *sandboxes, GError **error)
{
	fflush(stdout);
	EACH (Sandbox, sandbox, sandboxes) {
		int ends[2];

		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
			return fail_errno(error, "cannot start a process to grade in");

		pid_t child = fork();

		if (child < 0)
			return fail_errno(error, "cannot start a process to grade in");
		if (child == 0)
			be_child(pool, sandbox, ends[1]);
		close(ends[1]);
		g_array_append_vals(pool->sockets, &(struct pollfd){ends[0], POLLIN}, 1);
	}
	return TRUE;
}

gboolean pool_grade(const Assignment *assignment, const Job *job, GPtrArray *sandboxes, char **paths,
                    ReportSink sink, gpointer data, GError **error)
{
	guint count = g_strv_length(paths);
	g_autofree json_t **reports = g_new0(json_t *, count);
	g_autofree guint *tasks = g_new0(guint, sandboxes->len);
	g_autoptr(GArray) sockets = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
	Pool pool = {.assignment = assignment,
	             .job = job,
	             .paths = paths,
	             .count = count,
	             .reports = reports,
	             .sockets = sockets,
	             .tasks = tasks};

	if (!start_children(&pool, sandboxes, error))
		return FALSE;
	for (guint child = 0; child < sockets->len; child++)
		feed(&pool, child);
	for (; pool.delivered < count; pool.delivered++) {
		while (!reports[pool.delivered])
			if (!collect(&pool, error))
				return FALSE;
		sink(paths[pool.delivered], reports[pool.delivered], data);
		json_decref(reports[pool.delivered]);
		if (count > 1)
			progress_show(pool.delivered + 1, count, "submissions");
	}
	return TRUE;
}
