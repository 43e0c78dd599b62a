#include "graders/sandbox/root/seccomp.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* Left out: io_uring, bpf, perf, userfaultfd, keys, modules, clocks, quotas, swap and the new mount calls. */
static const char container_calls[] =
	/* descriptors */
	"read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek _llseek close close_range "
	"dup dup2 dup3 fcntl fcntl64 ioctl flock pipe pipe2 sendfile sendfile64 splice tee copy_file_range "
	"fsync fdatasync msync sync_file_range fadvise64 fadvise64_64 readahead fallocate memfd_create "
	"io_setup io_destroy io_submit io_cancel io_getevents "
	/* files */
	"open openat openat2 creat access faccessat faccessat2 stat stat64 lstat lstat64 fstat fstat64 newfstatat "
	"fstatat64 statx statfs statfs64 fstatfs fstatfs64 getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir "
	"rename renameat renameat2 link linkat unlink unlinkat symlink symlinkat readlink readlinkat mknod mknodat "
	"chmod fchmod fchmodat chown chown32 fchown fchown32 lchown lchown32 fchownat umask truncate truncate64 "
	"ftruncate ftruncate64 utime utimes futimesat utimensat getxattr lgetxattr fgetxattr listxattr llistxattr "
	"flistxattr setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr "
	"inotify_init inotify_init1 inotify_add_watch inotify_rm_watch "
	/* memory */
	"brk mmap mmap2 munmap mremap mprotect madvise mincore mlock mlock2 munlock mlockall munlockall membarrier "
	"get_mempolicy pkey_alloc pkey_free pkey_mprotect cacheflush riscv_flush_icache "
	/* processes; LeakSanitizer and debuggers trace their own children */
	"clone clone3 fork vfork execve execveat exit exit_group wait4 waitid waitpid getpid getppid gettid getpgid "
	"getpgrp setpgid getsid setsid prctl arch_prctl personality ptrace process_vm_readv process_vm_writev "
	"seccomp set_tid_address set_robust_list get_robust_list rseq set_thread_area get_thread_area set_tls "
	"futex futex_time64 futex_waitv pidfd_open pidfd_send_signal getrlimit ugetrlimit setrlimit prlimit64 "
	"getrusage times getpriority setpriority getcpu sched_yield sched_getaffinity sched_setaffinity "
	"sched_getparam sched_setparam sched_getscheduler sched_setscheduler sched_getattr sched_get_priority_max "
	"sched_get_priority_min sched_rr_get_interval uname sysinfo getrandom restart_syscall "
	/* identity */
	"getuid getuid32 geteuid geteuid32 getgid getgid32 getegid getegid32 getresuid getresuid32 getresgid "
	"getresgid32 getgroups getgroups32 setuid setgid setreuid setregid setresuid setresgid setfsuid setfsgid "
	"setgroups capget capset "
	/* signals and time */
	"kill tkill tgkill rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait "
	"rt_sigqueueinfo rt_tgsigqueueinfo sigaction signal sigprocmask sigreturn sigaltstack signalfd signalfd4 "
	"pause alarm getitimer setitimer nanosleep clock_nanosleep clock_nanosleep_time64 clock_gettime "
	"clock_gettime64 clock_getres gettimeofday time timer_create timer_delete timer_settime timer_gettime "
	"timer_getoverrun timerfd_create timerfd_settime timerfd_gettime "
	/* waiting and talking */
	"poll ppoll select _newselect pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
	"epoll_pwait2 eventfd eventfd2 socketpair bind listen accept accept4 connect shutdown getsockname "
	"getpeername getsockopt setsockopt sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg "
	"shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl "
	"mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr "
	/* the agent's own */
	"mount umount2 unshare setns";

/* clone3 hides its flags in memory, and socketcall its family. C libraries fall back on ENOSYS. */
static const char not_for_steps[] = "mount umount2 unshare setns clone3 socketcall";

#define READER_MEMORY (2 * GIB)
#define READER_CPU_SECONDS 60

static const char reader_calls[] =
	"read write writev lseek fstat newfstatat brk mmap munmap mremap mprotect madvise futex close exit_group";

typedef void Filter;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, seccomp_release)

static Filter *filter_new(uint32_t otherwise, gboolean with_32_bit)
{
	Filter *filter = seccomp_init(otherwise);

	/* Assembly courses run 32-bit programs. */
	if (with_32_bit && seccomp_arch_native() == SCMP_ARCH_X86_64)
		seccomp_arch_add(filter, SCMP_ARCH_X86);
	return filter;
}

/* A name that this architecture or this libseccomp does not know is left to the default. */
static int add_calls(Filter *filter, uint32_t action, const char *calls)
{
	g_auto(GStrv) names = g_strsplit(calls, " ", -1);
	int status = 0;

	for (char **name = names; status == 0 && *name; name++) {
		int number = seccomp_syscall_resolve_name(*name);

		if (number != __NR_SCMP_ERROR)
			status = seccomp_rule_add(filter, action, number, 0);
	}
	return status;
}

static GBytes *compile(Filter *filter, int status, GError **error)
{
	g_auto(Fd) fd = memfd_create("filter", MFD_CLOEXEC);

	if (status == 0)
		status = seccomp_export_bpf(filter, fd);
	if (status != 0) {
		fail(error, FAULT_SERVICE, "cannot compile a seccomp filter: %s", g_strerror(-status));
		return NULL;
	}

	g_autoptr(GMappedFile) program = g_mapped_file_new_from_fd(fd, FALSE, error);

	return program ? g_mapped_file_get_bytes(program) : NULL;
}

GBytes *seccomp_for_container(GError **error)
{
	/* No namespace confines some other families, such as AF_VSOCK. */
	static const int families[] = {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};
	g_autoptr(Filter) filter = filter_new(SCMP_ACT_ERRNO(ENOSYS), TRUE);
	int status = add_calls(filter, SCMP_ACT_ALLOW, container_calls);

	for (gsize i = 0; status == 0 && i < G_N_ELEMENTS(families); i++)
		status = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 1,
		                          SCMP_A0(SCMP_CMP_EQ, families[i]));
	return compile(filter, status, error);
}

GBytes *seccomp_for_step(GError **error)
{
	g_autoptr(Filter) filter = filter_new(SCMP_ACT_ALLOW, TRUE);
	int status = add_calls(filter, SCMP_ACT_ERRNO(ENOSYS), not_for_steps);

	/* Every other namespace takes a capability, which only a new user namespace would give. */
	if (status == 0)
		status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1,
		                          SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER));
	return compile(filter, status, error);
}

GBytes *seccomp_for_reader(GError **error)
{
	g_autoptr(Filter) filter = filter_new(SCMP_ACT_ERRNO(EACCES), FALSE);

	return compile(filter, add_calls(filter, SCMP_ACT_ALLOW, reader_calls), error);
}

gboolean seccomp_confine_reader(GBytes *filter)
{
	gsize size;
	struct sock_filter *code = (struct sock_filter *)g_bytes_get_data(filter, &size);
	struct sock_fprog program = {size / sizeof *code, code};

#ifndef __SANITIZE_ADDRESS__
	setrlimit(RLIMIT_AS, &(struct rlimit){READER_MEMORY, READER_MEMORY});
#endif
	setrlimit(RLIMIT_CPU, &(struct rlimit){READER_CPU_SECONDS, READER_CPU_SECONDS});
	closefrom(STDERR_FILENO);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return FALSE;
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}
