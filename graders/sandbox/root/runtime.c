#include "graders/sandbox/root/runtime.h"

#include "graders/sandbox/capabilities.h"
#include "graders/sandbox/root/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <sys/mount.h>

#define STATE RUN_FOLDER "/state"
#define DEVICES RUN_FOLDER "/devices"

struct Runtime {
	const char *name;
	const char *cgroup_option;
	/* Relative, so below the cgroup that the runtime starts in. NULL leaves the container in that one. */
	const char *cgroup;
};

/* The fastest first. */
static const Runtime runtimes[] = {
	{"crun", "--cgroup-manager=disabled", NULL},
	{"runc", "--systemd-cgroup=false", "container"},
};

const Runtime *runtime_find(const char *name, GError **error)
{
	for (gsize i = 0; i < G_N_ELEMENTS(runtimes); i++) {
		g_autofree char *program = g_find_program_in_path(runtimes[i].name);

		if (program && (!name || g_str_equal(name, runtimes[i].name)))
			return &runtimes[i];
	}
	if (name)
		fail(error, FAULT_SERVICE, "the runtime '%s' is not installed, or is neither crun nor runc",
		     name);
	else
		fail(error, FAULT_SERVICE, "the host has no OCI runtime; install crun or runc");
	return NULL;
}

static json_t *describe_capabilities(void)
{
	json_auto_t *names = json_array();

	for (gsize i = 0; i < G_N_ELEMENTS(capabilities); i++)
		json_array_append_new(names, json_string(capabilities[i].name));
	return json_pack("{s:O, s:O, s:O}", "bounding", names, "permitted", names, "effective", names);
}

static json_t *describe_process(void)
{
	json_t *process = json_object();

	json_object_set_new(process, "args", json_pack("[s]", AGENT_HOME "/agent"));
	json_object_set_new(process, "cwd", json_string("/"));
	json_object_set_new(process, "env", json_pack("[s]", "HOME=/"));
	json_object_set_new(process, "user", json_pack("{s:i, s:i}", "uid", 0, "gid", 0));
	json_object_set_new(process, "noNewPrivileges", json_true());
	json_object_set_new(process, "capabilities", describe_capabilities());
	return process;
}

static json_t *describe_mount(const char *destination, const char *type, json_t *options)
{
	return json_pack("{s:s, s:s, s:s, s:o}", "destination", destination, "type", type, "source", type,
	                 "options", options);
}

static json_t *describe_mounts(void)
{
	json_t *proc = json_pack("[sss]", "nosuid", "nodev", "noexec");
	json_t *dev = json_pack("[ssss]", "nosuid", "noexec", "mode=755", "size=64k");
	json_t *pts = json_pack("[sssss]", "nosuid", "noexec", "newinstance", "ptmxmode=0666", "max=64");

	return json_pack("[ooo]", describe_mount("/proc", "proc", proc), describe_mount("/dev", "tmpfs", dev),
	                 describe_mount("/dev/pts", "devpts", pts));
}

static json_t *describe_namespaces(const ContainerSpec *spec)
{
	static const char *const always[] = {"user", "pid", "mount", "ipc", "uts"};
	json_t *namespaces = json_array();

	for (gsize i = 0; i < G_N_ELEMENTS(always); i++)
		json_array_append_new(namespaces, json_pack("{s:s}", "type", always[i]));
	/* One with a network stays in the namespace that network_enter made. */
	if (!spec->networked)
		json_array_append_new(namespaces, json_pack("{s:s}", "type", "network"));
	return namespaces;
}

/* It has no seccomp filter. The launcher compiles those once, and each container's agent loads them. */
static json_t *describe_isolation(const Runtime *runtime, const ContainerSpec *spec, uid_t container_root)
{
	/* The slot's last id is left for the archive reader. */
	json_auto_t *ids = json_pack("[{s:i, s:I, s:i}]", "containerID", 0, "hostID",
	                             (json_int_t)container_root, "size", IDS_PER_SLOT - 1);
	json_t *isolation = json_object();

	json_object_set(isolation, "uidMappings", ids);
	json_object_set(isolation, "gidMappings", ids);
	if (runtime->cgroup)
		json_object_set_new(isolation, "cgroupsPath", json_string(runtime->cgroup));
	json_object_set_new(isolation, "namespaces", describe_namespaces(spec));
	return isolation;
}

static gboolean copy_device(const char *device, const char *copy, GError **error)
{
	struct stat status;

	if (stat(device, &status) < 0)
		return fail_errno(error, "cannot offer the character device %s", device);
	if (!S_ISCHR(status.st_mode))
		return fail(error, FAULT_SERVICE, "cannot offer the character device %s: %s", device,
		            g_strerror(ENODEV));
	if (mknod(copy, S_IFCHR, status.st_rdev) < 0 || chmod(copy, 0666) < 0)
		return fail_errno(error, "cannot offer the character device %s", device);
	return TRUE;
}

/* Copies that anybody may open, so that the node's own keep their rights. A board gets a new number when it
 * is plugged in again. */
static gboolean add_devices(json_t *mounts, const char *const *devices, GError **error)
{
	mkdir(DEVICES, 0755);
	if (mount("tmpfs", DEVICES, "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=0755,size=4k") < 0)
		return fail_errno(error, "cannot mount a tmpfs for devices");
	for (; *devices; devices++) {
		g_autofree char *copy = g_build_filename(DEVICES, path_name(*devices), NULL);
		g_autofree char *inside = g_build_filename("/dev", path_name(*devices), NULL);

		if (!copy_device(*devices, copy, error))
			return FALSE;
		json_array_append_new(mounts, json_pack("{s:s, s:s, s:s, s:[s]}", "destination", inside,
		                                        "type", "bind", "source", copy, "options", "bind"));
	}
	return TRUE;
}

gboolean runtime_configure(const Runtime *runtime, const ContainerSpec *spec, const char *const *devices,
                           uid_t container_root, GError **error)
{
	json_auto_t *config = json_object();
	json_auto_t *mounts = describe_mounts();

	if (devices && !add_devices(mounts, devices, error))
		return FALSE;
	json_object_set_new(config, "ociVersion", json_string("1.0.2"));
	json_object_set_new(config, "hostname", json_string("gradespool"));
	json_object_set_new(config, "root",
	                    json_pack("{s:s, s:b}", "path", ROOTFS, "readonly", !spec->writable));
	json_object_set_new(config, "process", describe_process());
	json_object_set_new(config, "linux", describe_isolation(runtime, spec, container_root));
	json_object_set(config, "mounts", mounts);
	if (json_dump_file(config, RUN_FOLDER "/config.json", 0) < 0)
		return fail_errno(error, "cannot write " RUN_FOLDER "/config.json");
	return TRUE;
}

[[noreturn]] static void exec_runtime(const Runtime *runtime, const char *command, const char *option,
                                      const char *other_option)
{
	signal(SIGTERM, SIG_DFL);
	execlp(runtime->name, runtime->name, "--root=" STATE, runtime->cgroup_option, command, option,
	       other_option, "gradespool", NULL);
	say("cannot run %s: %s", runtime->name, g_strerror(errno));
	_exit(127);
}

void runtime_exec_run(const Runtime *runtime)
{
	g_autofree char *preserved = g_strdup_printf("--preserve-fds=%d", PASSED_CHANNEL_FD - STDERR_FILENO);

	dup2(STDIN_FILENO, PASSED_CHANNEL_FD);

	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	exec_runtime(runtime, "run", "--bundle=" RUN_FOLDER, preserved);
}

void runtime_exec_delete(const Runtime *runtime)
{
	/* It complains when the container is gone already, which is the usual case. */
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
	exec_runtime(runtime, "delete", "--force", "--");
}
