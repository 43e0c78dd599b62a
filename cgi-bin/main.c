/*
 * gradespool.fcgi answers the web server on a Unix socket, with a thread for each request under way. It
 * keeps no state, and can only call the api_ functions of the database. To show what an upload holds, it has
 * a confined copy of itself decode the archive. Started as plain CGI, it answers one request.
 */
#include "cgi-bin/http/request.h"
#include "graders/intake/intake.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define BACKLOG 4096
#define SPARE_THREADS 8

static ApiSettings settings;
static int listener;

static GMutex lock;
static GCond all_ended;
static guint thread_count, waiting_count;
static gboolean is_serving;

static gpointer serve(gpointer unused);

/* With the lock held. */
static void start_missing_threads(void)
{
	for (; is_serving && thread_count < settings.threads + MIN(waiting_count, settings.max_waiting);
	     thread_count++)
		g_thread_unref(g_thread_new("request", serve, NULL));
}

void threads_begin_wait(void)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	waiting_count++;
	start_missing_threads();
}

void threads_end_wait(void)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	waiting_count--;
}

/* A few spare threads stay, or every wait would start one. */
static gboolean thread_ends(void)
{
	[[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	if (is_serving && thread_count <= settings.threads + waiting_count + SPARE_THREADS)
		return FALSE;
	if (--thread_count == 0)
		g_cond_signal(&all_ended);
	return TRUE;
}

static gpointer serve(gpointer unused)
{
	FCGX_Request connection;
	int status;

	FCGX_InitRequest(&connection, listener, 0);
	/* EAGAIN is the socket's timeout and EINVAL its shutdown. Anything else, such as a lack of
	 * descriptors, passes. */
	do {
		status = FCGX_Accept_r(&connection);
		if (status >= 0) {
			routes_dispatch(&(Request){.settings = &settings,
			                           .in = connection.in,
			                           .out = connection.out,
			                           .variables = connection.envp});
			FCGX_Finish_r(&connection);
		} else if (status != -EINVAL && status != -EAGAIN) {
			g_usleep(100 * G_TIME_SPAN_MILLISECOND);
		}
	} while (!thread_ends());
	return NULL;
}

/* systemd keeps such a socket for the next start, so it is never shut down: its threads look up now and then.
 */
static gboolean adopt_listener(GError **error)
{
	struct timeval patience = {.tv_sec = 1};

	if (setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0)
		return fail(error, FAULT_SERVICE, "set 'socket', or start this with one as its input");
	return TRUE;
}

static gboolean open_listener(GError **error)
{
	if (!settings.socket)
		return adopt_listener(error);
	/* libfcgi would take a name with a colon for a TCP port, on every interface. */
	if (!g_path_is_absolute(settings.socket) || g_strrstr(settings.socket, ":"))
		return fail(error, FAULT_SERVICE, "the socket must be an absolute path with no colon");
	umask(S_IRWXO);
	listener = FCGX_OpenSocket(settings.socket, BACKLOG);
	if (listener < 0)
		return fail_errno(error, "cannot listen on %s", settings.socket);
	return TRUE;
}

/* A database that is down may come back. One with another schema needs an admin. */
static gboolean check_schema(GError **error)
{
	g_auto(Loan) loan = {};
	Spool *spool = pool_borrow(&loan, LANE_ORDINARY, error);

	if (spool_check(spool, error))
		return TRUE;
	if ((*error)->code != SPOOL_UNREACHABLE && (*error)->code != SPOOL_STALLED)
		return FALSE;
	say("%s; serving 503 until it is back", (*error)->message);
	g_clear_error(error);
	return TRUE;
}

static gboolean start(const char *path, GError **error)
{
	if (!settings_load_api(path, &settings, error))
		return FALSE;
	pool_start(&settings);
	if (!check_schema(error))
		return FALSE;
	if (FCGX_Init() != 0)
		return fail(error, FAULT_SERVICE, "cannot start libfcgi");
	return open_listener(error);
}

/* A web server makes arguments of the query, so they are never read. */
[[noreturn]] static void serve_one(void)
{
	const char *path = g_getenv("GRADESPOOL_CONFIG");
	g_autoptr(GError) error = NULL;

	if (!settings_load_api(path ? path : API_SETTINGS, &settings, &error)) {
		say("%s", error->message);
		_exit(1);
	}
	pool_start(&settings);
	routes_dispatch(&(Request){.settings = &settings, .variables = environ});
	_exit(fflush(stdout) != 0);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	sigset_t stop;
	int number;

	program_begin("gradespool.fcgi");
	if (g_getenv("GATEWAY_INTERFACE"))
		serve_one();
	own_reader_serve_if_asked(argc, argv);
	/* Or else each thread keeps an arena as large as its largest request. */
	mallopt(M_ARENA_MAX, 2);
	mallopt(M_MMAP_THRESHOLD, MIB);

	g_autofree char *path = settings_path_from_arguments(
		argc, argv, "Serves Gradespool's API over FastCGI.", API_SETTINGS);

	if (!start(path, &error)) {
		say("%s", error->message);
		return 1;
	}
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	g_mutex_lock(&lock);
	is_serving = TRUE;
	start_missing_threads();
	g_mutex_unlock(&lock);

	sigwait(&stop, &number);
	waits_stop();
	g_mutex_lock(&lock);
	is_serving = FALSE;
	if (settings.socket)
		shutdown(listener, SHUT_RDWR);
	while (thread_count)
		g_cond_wait(&all_ended, &lock);
	/* The listener is still running, and may be inside libpq. */
	_exit(0);
}
