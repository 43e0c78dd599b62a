"""Limits and isolation, as a student's program meets them."""
import socket

import pytest

from actor import ACTOR
from helpers import detail, suite, verdicts

pytestmark = pytest.mark.promise_2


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


def test_a_grader_sees_its_own_memory_limit_where_runtimes_look(local):
    grader = {"grader.py": """
        import glob, os
        from result import GradingResult
        def grade_submission(path):
            [limit] = glob.glob("/sys/fs/cgroup/memory.max") + glob.glob("/sys/fs/cgroup/memory/memory.limit_in_bytes")
            return GradingResult(int(open(limit).read()) >> 30, feedback=str(os.access(limit, os.W_OK)))
    """}
    report = local.grade(grader, {"x": "x"})
    assert (report["score"], report["feedback"]) == (1, "False")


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
