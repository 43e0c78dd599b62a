/* A step's view of the files. Everything here happens in the step's own mount namespace. */
#include "graders/sandbox/agent/confined/confined.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCRATCH AGENT_HOME "/scratch"
#define HARMLESS (MS_NOSUID | MS_NODEV)

static void bind(const char *source, const char *target, unsigned long flags)
{
	if (mount(source, target, NULL, MS_BIND, NULL) < 0)
		die("mount %s", target);
	/* A bind mount takes flags only when it is mounted again. */
	if (flags && mount(NULL, target, NULL, MS_REMOUNT | MS_BIND | HARMLESS | flags, NULL) < 0)
		die("set the flags of %s", target);
}

static void mount_layers(const Step *step, unsigned long flags)
{
	const uint32_t *layers = step->wire.layers;
	bool keep = step->wire.flags & STEP_KEEP;
	char options[512];
	int count = 0;
	int length;

	while (count < WIRE_MAX_LAYERS && layers[count])
		count++;
	if (keep && count == 1) {
		bind(store_layer(layers[0]), step->folder, flags);
		return;
	}
	if (keep) {
		/* The top layer takes the changes, and only the others lie below. */
		count--;
		length =
			sprintf(options, "upperdir=%s,workdir=" STORE "/overlay", store_layer(layers[count]));
	} else {
		MUST(mkdir(SCRATCH "/upper", 0755));
		MUST(chown(SCRATCH "/upper", USER_STUDENT, USER_STUDENT));
		MUST(mkdir(SCRATCH "/overlay", 0700));
		length = sprintf(options, "upperdir=" SCRATCH "/upper,workdir=" SCRATCH "/overlay");
	}
	/* Overlayfs takes them from the top down. */
	length += sprintf(options + length, ",userxattr,lowerdir=");
	for (int i = count - 1; i >= 0; i--)
		length += sprintf(options + length, "%s%s", store_layer(layers[i]), i > 0 ? ":" : "");
	if (mount("overlay", step->folder, "overlay", HARMLESS | flags, options) < 0)
		die("mount an overlay in a user namespace, which takes Linux 5.11");
}

void mounts_prepare(const Step *step)
{
	unsigned long flags = step->wire.flags & STEP_NO_LINKS ? MS_NOSYMFOLLOW : 0;
	char options[80];

	snprintf(options, sizeof options, "mode=0700,size=%" PRIu64 ",nr_inodes=%d", step->wire.limits.disk,
	         MAX_INODES);
	MUST(mount("tmpfs", SCRATCH, "tmpfs", HARMLESS | flags, options));
	MUST(mkdir(SCRATCH "/tmp", 01777));
	MUST(mkdir(SCRATCH "/shm", 01777));
	if (!(step->wire.flags & STEP_ROOT))
		bind(SCRATCH "/tmp", "/tmp", 0);
	bind(SCRATCH "/shm", "/dev/shm", 0);
	if (step->wire.aside)
		bind(store_layer(step->wire.aside), step->aside_folder, MS_RDONLY);
	if (access(step->folder, F_OK) < 0)
		MUST(mkdir(step->folder, 0755));
	mount_layers(step, flags);
	MUST(chdir(step->folder));
	/* Root could walk in there, and fill the store. */
	if (step->wire.flags & STEP_ROOT)
		MUST(mount("tmpfs", AGENT_HOME, "tmpfs", HARMLESS | MS_RDONLY, "mode=0"));
}

void mounts_prepare_service(const Step *step)
{
	MUST(mount("tmpfs", "/tmp", "tmpfs", HARMLESS, "size=256m"));
	MUST(mount("tmpfs", "/dev/shm", "tmpfs", HARMLESS, "size=64m"));
	bind(store_layer(step->wire.service_layer), ASIDE_FOLDER, MS_RDONLY);
}

void mounts_add_proc(bool hide_other_users)
{
	/* What tells about the host. The rest that runtimes mask is closed to all but the host's root. */
	static const char *const masked[] = {"/proc/cmdline", "/proc/keys", "/proc/sched_debug",
	                                     "/proc/interrupts"};

	MUST(mount("proc", "/proc", "proc", HARMLESS | MS_NOEXEC,
	           hide_other_users ? "hidepid=invisible" : ""));
	for (size_t i = 0; i < sizeof masked / sizeof *masked; i++)
		if (mount("/dev/null", masked[i], NULL, MS_BIND, NULL) < 0 && errno != ENOENT)
			die("mask %s", masked[i]);
}
