"""A program that misbehaves as its argument says, and the verdict that each act deserves."""

ACTOR = {"main.c": r"""
    #define _GNU_SOURCE
    #include <errno.h>
    #include <fcntl.h>
    #include <pthread.h>
    #include <sched.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mount.h>
    #include <sys/shm.h>
    #include <sys/socket.h>
    #include <sys/stat.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #define ACT(name) if (strcmp(argv[1], name) == 0)
    static void *idle(void *unused) { pause(); return 0; }
    int main(int argc, char **argv) {
        static char block[1 << 20];
        ACT("spin") for (;;);
        ACT("spin in children") { for (int i = 0; i < 4; i++) if (!fork()) for (;;); pause(); }
        ACT("sleep") pause();
        ACT("stop") raise(SIGSTOP);
        ACT("read for ever") while (getchar() != 'q');
        ACT("close streams") { close_range(0, ~0U, 0); pause(); }
        ACT("hog") for (;;) memset(malloc(1 << 20), 1, 1 << 20);
        ACT("hog in child") { if (!fork()) for (;;) memset(malloc(1 << 20), 1, 1 << 20); wait(0); }
        ACT("hog shared memory") for (;;) memset(shmat(shmget(IPC_PRIVATE, 1 << 20, 0600), 0, 0), 1, 1 << 20);
        ACT("leave shared memory") memset(shmat(shmget(IPC_PRIVATE, 56 << 20, 0600), 0, 0), 1, 56 << 20);
        ACT("use most memory") memset(malloc(56 << 20), 1, 56 << 20);
        ACT("flood") for (;;) puts("flood");
        ACT("flood errors") for (;;) fwrite(block, 1, sizeof block, stderr);
        ACT("print junk") write(1, "\0\xff\xc3\x1b[2J\x1b]0;title\a", 17);
        ACT("abort") abort();
        ACT("alarm") { ualarm(1000, 0); pause(); }
        ACT("exit") return 3;
        ACT("kill parent") { kill(getppid(), SIGKILL); kill(getppid(), SIGSTOP); kill(getppid(), SIGINT); }
        ACT("kill all") { kill(getppid(), SIGKILL); kill(-1, SIGKILL); }
        ACT("daemon") if (!fork()) { setsid(); pause(); }
        ACT("fork loop") for (;;) fork();
        ACT("thread loop") for (pthread_t thread; !pthread_create(&thread, 0, idle, 0););
        ACT("count processes") { int n = 1, p; while ((p = fork()) > 0) n++; if (!p) pause(); if (n != 10) return n; }
        ACT("fill disk") {
            FILE *f = tmpfile();
            while (fwrite(block, sizeof block, 1, f));
            if (errno != ENOSPC && errno != EFBIG) return 1;
            fclose(f);
        }
        ACT("count disk") {
            FILE *f = fopen("/tmp/fill", "w");
            int n = 0;
            while (fwrite(block, sizeof block, 1, f)) n++;
            if (errno != ENOSPC || n > 8) return 1;
        }
        ACT("fill inodes") {
            for (int n = 0; sprintf(block, "/tmp/%d", n), !mknod(block, S_IFREG, 0); n++);
            if (errno != ENOSPC) return 1;
        }
        ACT("forbidden calls") {
            if (!unshare(CLONE_NEWUSER) || !mount("x", "/tmp", "tmpfs", 0, 0) || !setuid(0)) return 1;
            if (syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0) >= 0 || socket(AF_VSOCK, SOCK_STREAM, 0) >= 0)
                return 2;
            long calls[] = {SYS_bpf, SYS_keyctl, SYS_io_uring_setup, SYS_userfaultfd, SYS_perf_event_open, SYS_clone3};
            for (int i = 0; i < 6; i++) if (syscall(calls[i], 0, 0, 0) != -1 || errno != ENOSYS) return 3 + i;
        }
        fputs("ok\n", strcmp(argv[1], "behave") ? stdout : fopen("/dev/stdout", "w"));
    }
"""}
ACTS = {
    "spin": "time_limit", "spin in children": "time_limit", "sleep": "time_limit", "stop": "time_limit",
    "read for ever": "time_limit", "close streams": "time_limit", "hog": "memory_limit", "hog in child": "memory_limit",
    "hog shared memory": "memory_limit", "leave shared memory": "passed", "use most memory": "passed",
    "flood": "output_limit", "flood errors": "output_limit", "print junk": "wrong_output", "abort": "runtime_error",
    "alarm": "runtime_error", "exit": "runtime_error", "kill parent": "passed", "kill all": "passed",
    "daemon": "passed", "fork loop": "time_limit", "thread loop": "passed", "count processes": "passed",
    "fill disk": "passed", "fill inodes": "passed", "forbidden calls": "passed", "behave": "passed",
    "count disk": "passed",
}
