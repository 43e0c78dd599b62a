/*
 * graderd starts as root, forks a launcher for each worker, and gives root up.
 *
 *   graderd (unprivileged)   replaces workers that die, and passes SIGTERM on
 *   ├─ worker (unprivileged) has the database connection; judges submissions, or runs those of Jobe
 *   ├─ clerk (unprivileged)  seals the audit log, expires uploads and delivers webhooks and scores
 *   └─ launcher (root)       takes fixed-size requests from its worker over a socket
 *      ├─ reader             unpacks one archive into a pipe, with no other right
 *      └─ crun or runc ─ agent ─ steps     the worker talks to the agent over a socket
 *
 * Whichever of them is killed, the others notice: workers die with graderd, a container ends when its
 * worker hangs up, and a launcher cleans up when nobody holds its socket.
 */
#include "graderd/worker.h"

#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define RESPAWN_PAUSE_US (200 * G_TIME_SPAN_MILLISECOND)

static const Duty grading = {"worker", SPOOL_CHANNEL_WORK, serve_submissions};
static const Duty jobe = {"jobe-worker", SPOOL_CHANNEL_JOBE, serve_jobe};
static const Duty clerk = {"clerk", SPOOL_CHANNEL_ERRANDS, serve_as_clerk};

typedef struct {
	GraderdSettings settings;
	char *id;
	Post *posts;
	guint post_count, running;
	gboolean stopping;
	int status;
} Daemon;

static void stop(Daemon *daemon, int status)
{
	daemon->stopping = TRUE;
	daemon->status = MAX(daemon->status, status);
	for (guint i = 0; i < daemon->post_count; i++)
		if (daemon->posts[i].pid > 0)
			kill(daemon->posts[i].pid, SIGTERM);
}

static void spawn(Daemon *daemon, Post *post)
{
	pid_t parent = getpid();

	post->pid = fork();
	if (post->pid == 0) {
		prctl(PR_SET_NAME, post->duty->name);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(getppid() == parent ? worker_run(&daemon->settings, post) : 1);
	}
	if (post->pid > 0) {
		daemon->running++;
		return;
	}
	say("cannot fork a worker");
	stop(daemon, 1);
}

static void child_ended(Daemon *daemon, pid_t pid, int status)
{
	Post *post = daemon->posts, *end = post + daemon->post_count;

	while (post < end && post->pid != pid)
		post++;
	if (post == end) {
		say("a launcher has died, and only root could start another");
		stop(daemon, 1);
		return;
	}
	post->pid = 0;
	daemon->running--;
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FOR_GOOD) {
		stop(daemon, 1);
	} else if (!daemon->stopping) {
		say("worker %d ended with wait status %d; starting another", pid, status);
		g_usleep(RESPAWN_PAUSE_US);
		spawn(daemon, post);
	}
}

static void reap_children(Daemon *daemon)
{
	for (;;) {
		int status;
		pid_t pid = waitpid(-1, &status, WNOHANG);

		if (pid <= 0)
			return;
		child_ended(daemon, pid, status);
	}
}

/*
 * Withheld tests must not keep the next submission waiting, or that would tell how long they take. So a node
 * with one core has a second worker, unless it has devices, which only one run can use.
 */
static guint64 count_graders(const GraderdSettings *settings)
{
	return settings->devices ? 1 : MAX(settings->workers, 2);
}

/* First those who grade, then those for Jobe, and last the clerk. */
static const Duty *duty_of_post(const Daemon *daemon, guint index)
{
	if (index < count_graders(&daemon->settings))
		return &grading;
	if (index < daemon->post_count - 1)
		return &jobe;
	return &clerk;
}

static void supervise(Daemon *daemon, GPtrArray *sandboxes)
{
	sigset_t watched;
	int number;

	sigemptyset(&watched);
	sigaddset(&watched, SIGTERM);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGCHLD);
	sigprocmask(SIG_BLOCK, &watched, NULL);
	daemon->id = g_uuid_string_random();
	daemon->post_count = sandboxes->len + 1;
	daemon->posts = g_new0(Post, daemon->post_count);
	for (guint i = 0; i < daemon->post_count && !daemon->stopping; i++) {
		const Duty *duty = duty_of_post(daemon, i);

		daemon->posts[i] = (Post){.duty = duty,
		                          .id = g_uuid_string_random(),
		                          .daemon = daemon->id,
		                          .sandbox = i < sandboxes->len ? sandboxes->pdata[i] : NULL,
		                          .is_first = i == 0 || daemon->posts[i - 1].duty != duty};
		spawn(daemon, &daemon->posts[i]);
	}
	say("ready, with %" G_GUINT64_FORMAT " workers", daemon->settings.workers);
	while (daemon->running && sigwait(&watched, &number) == 0) {
		if (number != SIGCHLD) {
			say("finishing the runs under way");
			stop(daemon, 0);
		}
		reap_children(daemon);
	}
}

int main(int argc, char **argv)
{
	static Daemon daemon;
	static GraderdSettings with_secrets;
	const GraderdSettings *settings = &daemon.settings;
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) sandboxes = NULL;

	program_begin("graderd");
	/* So that the memory of a large submission goes back to the system. */
	mallopt(M_MMAP_THRESHOLD, MIB);

	g_autofree char *path = settings_path_from_arguments(
		argc, argv, "Grades Gradespool's queue in containers.", GRADERD_SETTINGS);

	/*
	 * Archives are read by children of the launchers, so those are forked before a password is in memory.
	 */
	if (!settings_load_graderd_without_secrets(path, &daemon.settings))
		return 1;
	sandboxes = intake_open_sandboxes(count_graders(settings) + settings->jobe_workers,
	                                  sandbox_options_for(settings), &error);
	if (!sandboxes || !settings_load_graderd(path, &with_secrets, &error) ||
	    !sandbox_drop_root(settings->user, &error) || !sandbox_check(sandboxes->pdata[0], &error)) {
		say("%s", error->message);
		return 1;
	}
	daemon.settings.database = with_secrets.database;
	daemon.settings.notifications = with_secrets.notifications;
	supervise(&daemon, sandboxes);
	return daemon.status;
}
