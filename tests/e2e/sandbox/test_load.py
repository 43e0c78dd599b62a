"""Load never changes a grade."""
import contextlib
import os
import random
import subprocess

import pytest

from each_format import FORMATS, task
from helpers import IS_FULL_SIZE, make_zip, suite, verdicts
from stack import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.alone, pytest.mark.promise_4]

# A fixed amount of work, which load may well make dearer.
WORKER = """
    #include <stdio.h>
    #include <unistd.h>
    int main(void) {
        static volatile unsigned table[1 << 16];
        for (unsigned long n = 0, x = 1; n < %dUL; n++) table[(x = x * 6364136223846793005UL + 1) >> 48]++;
        %s
    }
"""
ENDINGS = {'puts("ok");': "passed", 'usleep(100000); puts("ok");': "passed", 'puts("no");': "wrong_output",
           "return 1;": "runtime_error", "for (;;);": "time_limit", "pause();": "time_limit"}


@pytest.fixture
def rounds_a_second(local):
    report = local.grade(suite(*[{"exit": 0}] * 5), {"main.c": WORKER % (10 ** 8, "")})
    return 10 ** 11 // sorted(test["cpu_ms"] for test in report["tests"])[2]


@contextlib.contextmanager
def busy(count, *wrapper):
    # The kernel may share a processor out by session.
    hogs = [subprocess.Popen([*wrapper, "sh", "-c", "while :; do :; done"], start_new_session=True)
            for _ in range(count)]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def test_solutions_that_use_half_their_time_get_the_same_verdicts_under_4x_load(own_api, rounds_a_second):
    cores = len(os.sched_getaffinity(0))
    api = own_api(graderd={"workers": cores})
    name = api.publish(suite({"stdout": "ok"}, limits={"time": "200ms", "wall": "400ms"}))
    endings = random.Random(8).choices(list(ENDINGS), [70, 15, 5, 5, 3, 2], k=500 if IS_FULL_SIZE else 100)

    def grade_all(prefix):
        jobs = [api.submit(name, make_zip({"main.c": WORKER % (rounds_a_second // 10 + number, ending)}),
                           user=f"{prefix}{number}") for number, ending in enumerate(endings)]
        wait_until(lambda: api.value("SELECT pg_sleep(0.5) IS NULL OR count(*) = 0 FROM gradespool.queue"),
                   "the queue to empty", 1200)
        return [verdicts(api.job(job, user=f"{prefix}{number}")["report"])[0] for number, job in enumerate(jobs)]
    idle = grade_all("idle")
    api.stack.stop("graderd")
    api.stack.start_graderd(workers=3 * cores, memory="1000GiB")
    with busy(cores):
        assert grade_all("busy") == idle == [ENDINGS[ending] for ending in endings]


@pytest.mark.parametrize("form", [*FORMATS, "command"])
def test_a_timeout_on_a_starved_host_is_not_scored(local, rounds_a_second, form):
    assignment = (suite({"command": "timeout 1 ./main", "stdout": "ok"}, build="make") if form == "command"
                  else task(form, "make", {"any": "ok"}, seconds=1))
    local.wrapper = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    sound, endless = ({"main.c": WORKER % (rounds_a_second // 2, ending), "Makefile": "main: main.c"}
                      for ending in ('puts("ok");', "for (;;);"))
    with busy(3, *local.wrapper):
        assert [report["score"] for report in local.grade_all(assignment, sound, endless)] == [1, 0]


def test_a_host_too_starved_for_a_rerun_gives_no_score(local, rounds_a_second):
    local.wrapper = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    files = {"main.c": WORKER % (rounds_a_second // 2, 'puts("ok");'), "Makefile": "main: main.c"}
    with busy(60, *local.wrapper):
        report = local.grade(task("grader.py", "make", {"any": "ok"}, seconds=1), files)
    assert (report["fault"], report["score"]) == ("service", None) and "too little processor time" in report["log"]
