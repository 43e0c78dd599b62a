"""Whatever a build or a test leaves behind, the run ends with a verdict on the submission."""
import textwrap

import pytest

from each_format import FORMATS, task
from helpers import suite, verdicts

pytestmark = pytest.mark.promise_3

PRELUDE = """
import contextlib, ctypes, itertools, mmap, os, signal, socket
libc = ctypes.CDLL(None)
def read_mapped(path):
    with open(path, "rb") as file:
        pages = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    return sum(pages[offset] for offset in range(0, len(pages), 4096))
def until_full(action):
    with contextlib.suppress(OSError):
        for number in itertools.count():
            action(str(number))
def descend(levels):
    for _ in range(levels):
        os.makedirs("out", exist_ok=True)
        os.chdir("out")
"""
SYSTEM_V = {
    "shared memory": """
        libc.shmat.restype = ctypes.c_void_p
        ctypes.memset(libc.shmat(libc.shmget(0, 30 << 20, 0o600), 0, 0), 1, 30 << 20)
    """,
    "message queues": """
        for _ in range(4000):
            libc.msgsnd(libc.msgget(0, 0o600), ctypes.create_string_buffer(b"1", 8200), 8000, 0)
    """,
    "semaphores": "for _ in range(16): libc.semget(0, 32000, 0o600)",
}
# `out` is where the suite expects a file.
OTHERS = {
    "a file in /dev/shm": "open('/dev/shm/left', 'wb').write(bytes(4 << 20))",
    "a FIFO": "os.mkfifo('out')",
    "a socket": "socket.socket(socket.AF_UNIX).bind('out')",
    "a link to its own folder": "os.symlink('.', 'out')",
    "a closed folder": "os.mkdir('out', 0)",
    "deep folders": "descend(5000)",
    "odd names": r"os.mknod(b'\xff\n\x1b', 0o755); os.mknod('x' * 255)",
    "a stopped process": "os.fork() or (os.closerange(0, 3), os.kill(os.getpid(), signal.SIGSTOP))",
    "zombies": "for _ in range(8): os.fork() or os._exit(0)",
    "open files in a socket": """
        one, other = socket.socketpair()
        memory = os.memfd_create("left")
        os.write(memory, bytes(20 << 20))
        socket.send_fds(one, [b"x"], [memory, 1, 2, one.fileno(), other.fileno()])
    """,
}
FILLERS = {
    "a full disk": "file = open('big', 'wb', 0); until_full(lambda _: file.write(bytes(1 << 20)))",
    "no inodes": "until_full(os.mknod)",
    "many folders": "until_full(os.mkdir)",
}
LIMITS = {"memory": "64MiB", "disk": "8MiB", "time": "30s", "wall": "60s"}
# The second test has less room than what the first may leave.
SUITE = suite({"args": ["leave"], "stdout": "ok", "writes": {"out": "x"}},
              {"args": ["after"], "stdout": "ok", "limits": {"memory": "16MiB"}},
              build={"kind": "make", "limits": {"disk": "16MiB"}}, limits=LIMITS)


def submission(build="", test=""):
    """Its Makefile runs one piece of Python. Its program runs the other, unless the argument is `after`."""
    return {"Makefile": "main:\n\tcp start main; chmod +x main; python3 build.py",
            "start": '#!/bin/sh\n[ "$1" = after ] || python3 run.py && echo ok',
            "build.py": PRELUDE + textwrap.dedent(build), "run.py": PRELUDE + textwrap.dedent(test)}


def grade_each(local, assignment, leftovers):
    """Each is left once by the build, and once by a test."""
    submissions = {(name, step): submission(**{step: code})
                   for name, code in leftovers.items() for step in ("build", "test")}
    return dict(zip(submissions, local.grade_all(assignment, *submissions.values())))


@pytest.mark.parametrize("depth", [0, 5000])
def test_tests_that_map_a_sparse_file_each_find_it_as_it_was_built(local, depth):
    build = f"""
        descend({depth})
        with open("table", "wb") as file:
            file.truncate(40 << 20)
            file.seek(20 << 20)
            file.write(bytes([7]))
        os.utime("table", (1, 2))
    """
    test = f"""
        for _ in range({depth}):
            os.chdir("out")
        status = os.stat("table")
        assert (status.st_size, status.st_mtime) == (40 << 20, 2) and status.st_blocks < 1000, status
        assert read_mapped("table") == 7
    """
    assignment = suite(*[{"stdout": "ok"}] * 3, build="make", limits=LIMITS)
    assert verdicts(local.grade(assignment, submission(build, test))) == ["passed"] * 3


def test_reading_more_of_a_sparse_file_than_fits_in_memory_costs_only_that_test(local):
    report = local.grade(SUITE, submission("open('table', 'wb').truncate(1 << 40)", "read_mapped('table')"))
    assert verdicts(report) == ["memory_limit", "passed"]


@pytest.mark.parametrize("form", FORMATS[1:])
def test_a_graders_cases_can_map_a_sparse_file(local, form):
    files = submission("open('table', 'wb').truncate(8 << 20)", "read_mapped('table')")
    assert local.grade(task(form, "make", {"first": "ok", "second": "ok"}), files)["score"] == 2


def test_in_a_suite_the_next_test_passes(local):
    reports = grade_each(local, SUITE, SYSTEM_V | OTHERS)
    assert {case: verdicts(report) for case, report in reports.items()} == dict.fromkeys(
        reports, ["wrong_output", "passed"])


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS[1:])
def test_under_a_grader_both_cases_pass(local, form):
    reports = grade_each(local, task(form, "make", {"leave": "ok", "after": "ok"}), SYSTEM_V | OTHERS)
    assert {case: report["score"] for case, report in reports.items()} == dict.fromkeys(reports, 2)


@pytest.mark.slow
def test_in_a_suite_the_next_test_passes_after_the_disk_was_filled(local):
    reports = grade_each(local, SUITE, FILLERS)
    assert {case: verdicts(report)[1] for case, report in reports.items()} == dict.fromkeys(reports, "passed")


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS[1:])
def test_a_full_disk_may_bring_a_grader_down_but_never_the_service(local, form):
    """The grader shares the disk and the memory with what it runs."""
    reports = grade_each(local, task(form, "make", {"leave": "ok", "after": "ok"}), FILLERS)
    assert {report.get("fault") for report in reports.values()} <= {None, "grader"}, reports
