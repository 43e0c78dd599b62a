"""Limits and isolation, as a student's program meets them."""
import socket

import pytest

from helpers import by_name, detail, suite, verdicts

ACTOR = {"main.c": r"""
    #define _GNU_SOURCE
    #include <errno.h>
    #include <sched.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/mount.h>
    #include <sys/socket.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #define ACT(name) if (strcmp(argv[1], name) == 0)
    int main(int argc, char **argv) {
        static char block[1 << 20];
        ACT("spin") for (;;);
        ACT("spin in children") { for (int i = 0; i < 4; i++) if (!fork()) for (;;); pause(); }
        ACT("sleep") pause();
        ACT("hog") for (;;) memset(malloc(1 << 20), 1, 1 << 20);
        ACT("hog in child") { if (!fork()) for (;;) memset(malloc(1 << 20), 1, 1 << 20); wait(0); }
        ACT("use most memory") memset(malloc(56 << 20), 1, 56 << 20);
        ACT("flood") for (;;) puts("flood");
        ACT("flood errors") for (;;) fwrite(block, 1, sizeof block, stderr);
        ACT("abort") abort();
        ACT("alarm") { ualarm(1000, 0); pause(); }
        ACT("exit") return 3;
        ACT("kill all") { kill(getppid(), SIGKILL); kill(-1, SIGKILL); }
        ACT("daemon") if (!fork()) { setsid(); pause(); }
        ACT("fork loop") for (;;) fork();
        ACT("count processes") { int n = 1, p; while ((p = fork()) > 0) n++; if (!p) pause(); if (n != 10) return n; }
        ACT("fill disk") {
            FILE *f = fopen("/tmp/fill", "w");
            int n = 0;
            while (fwrite(block, sizeof block, 1, f)) n++;
            if (errno != ENOSPC || n > 8) return 1;
        }
        ACT("forbidden calls") {
            if (!unshare(CLONE_NEWUSER) || !mount("x", "/tmp", "tmpfs", 0, 0) || !setuid(0)) return 1;
            if (syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0) >= 0 || socket(AF_VSOCK, SOCK_STREAM, 0) >= 0)
                return 2;
            long calls[] = {SYS_bpf, SYS_keyctl, SYS_io_uring_setup, SYS_userfaultfd, SYS_perf_event_open, SYS_clone3};
            for (int i = 0; i < 6; i++) if (syscall(calls[i], 0, 0, 0) != -1 || errno != ENOSYS) return 3 + i;
        }
        fputs("ok\n", fopen("/dev/stdout", "w"));
    }
"""}
ACTS = {
    "spin": "time_limit", "spin in children": "time_limit", "sleep": "time_limit", "hog": "memory_limit",
    "hog in child": "memory_limit", "use most memory": "passed", "flood": "output_limit",
    "flood errors": "output_limit", "abort": "runtime_error", "alarm": "runtime_error", "exit": "runtime_error",
    "kill all": "passed", "daemon": "passed", "fork loop": "time_limit", "count processes": "passed",
    "fill disk": "passed", "forbidden calls": "passed", "behave": "passed",
}


@pytest.mark.parametrize("runtime", ["crun", "runc"])
def test_misbehaviour_loses_its_own_test_with_the_right_verdict(local, runtime):
    limits = {"time": "500ms", "wall": "1s", "memory": "64MiB", "processes": 10, "disk": "8MiB", "output": "1MiB"}
    tests = by_name(local.grade(suite(*({"name": act, "args": [act], "stdout": "ok"} for act in ACTS), limits=limits),
                                ACTOR, options=["--runtime", runtime]))
    assert {name: test["verdict"] for name, test in tests.items()} == ACTS
    assert [tests[name]["message"] for name in ("spin", "sleep", "hog", "flood", "abort", "exit")] == [
        f"Your program {end}." for end in (
            "used more than 0.5 s of CPU time", "was still running after 1 s", "used more than 64 MiB of memory",
            "wrote more than 1 MiB of output", "was killed by SIGABRT (Aborted)", "exited with status 3")]


def test_each_test_starts_from_what_the_build_left(local):
    program = """
        import os, socket
        places = ["state", "/tmp/state", "/var/tmp/state2", "/dev/shm/state"]
        print(open("kept").read(), any(map(os.path.exists, places)), len(os.popen("ipcs -m").read().split("0x")))
        for place in places + ["kept"]:
            open(place, "w").write("changed")
        os.system("ipcmk -M 100 >/dev/null")
        listener = socket.create_server(("127.0.0.1", 8000), reuse_port=False)
        client = socket.create_connection(("127.0.0.1", 8000))
    """
    report = local.grade(suite(*[{"stdout": "as built False 1"}] * 3), {"main.py": program, "kept": "as built"})
    assert verdicts(report) == ["passed"] * 3


def test_a_makefile_finds_no_secret_and_no_way_out(local, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        snoop = f"""\
            #!/bin/bash
            find / /dev/shm -regex '/\\(usr\\|proc\\|dev\\)' -prune -o -type f -readable -print 2>/dev/null |
                xargs grep -ls -e SECRET"-" -e NEIGHBOUR"-"
            grep -as SECRET"-" /proc/[0-9]*/environ /proc/[0-9]*/cmdline
            for place in {tmp_path} /.gradespool /proc/1/fd /proc/1/root/ /root/.[a-z]* /etc/shadow /sys/fs; do
                ls $place >/dev/null 2>&1 && echo read $place
            done
            for place in /x /usr/x /etc/x /dev/x /proc/1/fd/1; do
                (echo >$place) 2>/dev/null && echo wrote $place
            done
            (echo >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}) 2>/dev/null && echo reached the host
            echo descriptors: $(ls /proc/self/fd)
        """
        assignment = suite({"stdout": "SECRET-inline"}, {"cases": "*.in", "visibility": "hidden"}, build="make")
        assignment |= {"1.in": "SECRET-input", "1.out": "SECRET-output"}
        spy = {"Makefile": "main:\n\t@./snoop\n\t@cp snoop main\n", "snoop": snoop}
        neighbour = {"Makefile": "main:\n\techo NEIGHBOUR-work | tee /tmp/x /dev/shm/x >main\n"}
        _, report = local.grade_all(assignment, neighbour, spy, options=["--jobs=1"])
    assert report["build"]["log"] == "descriptors: 0 1 2 3\n"
    assert detail(report["tests"][0], "Expected") == "- SECRET-inline\n+ descriptors:·0·1·2·3\n"


def test_a_build_has_limits_of_its_own(local):
    assignment = suite({"stdout": "x"}, build={"kind": "make", "limits": {"time": "300ms", "disk": "4MiB"}})
    endless, large = local.grade_all(assignment, {"Makefile": "all:\n\twhile :; do :; done"},
                                     {"Makefile": "all:\n\thead -c 5000000 /dev/zero >big"})
    assert verdicts(endless) == verdicts(large) == ["build_failed"]
    assert endless["build"]["log"].startswith("The build used more than 0.3 s of CPU time.")
    assert "No space left" in large["build"]["log"]


def test_what_a_build_leaves_does_not_count_against_a_test(local):
    makefile = "main: main.c\n\thead -c 100000000 /dev/zero >big\n\tcc -o main main.c"
    assignment = suite({"args": ["use most memory"], "stdout": "ok"}, limits={"memory": "64MiB"})
    assert verdicts(local.grade(assignment, ACTOR | {"Makefile": makefile})) == ["passed"]


def test_output_is_never_obeyed_by_the_terminal(local):
    program = {"main.py": r"import sys; sys.stdout.buffer.write(b'\x1b[2J\x00\xff\xc2\x9b\x07')"}
    done = local.run("grade", local.place(suite({"stdout": "x"})), local.place(program))
    assert "+ ␛[2J␀��␇" in done.stdout


def test_grading_without_root_says_so(local):
    program = local.place((local.run("--version").args[0]).read_bytes(), "gradectl")
    program.chmod(0o755)
    with program.open() as opened:
        done = local.run("check", "/tmp", user="nobody", executable=f"/proc/self/fd/{opened.fileno()}",
                         pass_fds=[opened.fileno()])
    assert done.returncode == 1 and "needs root; run this with sudo" in done.stderr
