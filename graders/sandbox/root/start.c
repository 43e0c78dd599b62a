/* What graderd and gradectl themselves do as root: they fork the launchers, and then give root up. */
#include "graders/sandbox/requests.h"
#include "graders/sandbox/root/cgroup.h"
#include "graders/sandbox/root/launcher.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static Sandbox *fork_launcher(const SandboxOptions *options, GError **error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
		fail_errno(error, "cannot start the launcher");
		return NULL;
	}

	g_auto(Fd) ours = ends[0];
	g_auto(Fd) theirs = ends[1];
	pid_t launcher = fork();

	if (launcher < 0) {
		fail_errno(error, "cannot start the launcher");
		return NULL;
	}
	if (launcher == 0)
		launcher_main(theirs, options);
	return sandbox_new(g_steal_fd(&ours), launcher, options);
}

GPtrArray *sandboxes_open(guint count, const SandboxOptions *options, GError **error)
{
	g_autoptr(GPtrArray) sandboxes = g_ptr_array_new_with_free_func((GDestroyNotify)sandbox_free);

	if (geteuid() != 0) {
		fail(error, FAULT_SERVICE, "grading starts containers, which needs root; run this with sudo");
		return NULL;
	}
	signal(SIGPIPE, SIG_IGN);
	if (!options->plain_agent && !cgroups_prepare_parent(error))
		return NULL;
	/* All are forked first, so that they set themselves up side by side. */
	while (sandboxes->len < count) {
		Sandbox *sandbox = fork_launcher(options, error);

		if (!sandbox)
			return NULL;
		g_ptr_array_add(sandboxes, sandbox);
	}
	EACH (Sandbox, sandbox, sandboxes)
		if (!sandbox_await_launcher(sandbox, error))
			return NULL;
	return sandboxes_share_load(sandboxes, error) ? g_steal_pointer(&sandboxes) : NULL;
}

gboolean sandbox_drop_root(const char *user, GError **error)
{
	const struct passwd *account = getpwnam(user);

	if (!account || account->pw_uid == 0)
		return fail(error, FAULT_SERVICE, "workers need an account other than root, and '%s' is none",
		            user);
	/* The user comes last, since only root may change its groups. */
	if (initgroups(user, account->pw_gid) < 0 || setgid(account->pw_gid) < 0)
		return fail_errno(error, "cannot become %s", user);
	if (setuid(account->pw_uid) < 0)
		return fail_errno(error, "cannot become %s", user);
	/* No other process of that user may read this one's memory, and no exec gives rights back. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno(error, "cannot become %s", user);
	g_setenv("HOME", account->pw_dir, TRUE);
	return TRUE;
}
