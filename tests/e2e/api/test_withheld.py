"""Visible first: nothing that a student can observe depends on what their program does in withheld tests."""
import contextlib
import json
import os
import re
import signal
import time
from datetime import datetime

import pytest

from course import Course
from helpers import ANSWER_GRADER, processes_named, suite, verdicts
from stack import wait_until

pytestmark = pytest.mark.promise_2

PROGRAM = """
import os, sys, time
word = input()
if word == "secret":
    {}
print(word)
"""
CHECKER = """import sys
said = open(sys.argv[3], "rb").read().strip()
assert said != b"poison"
print(int(said == b"secret"))
"""
EXAM = suite({"name": "shown", "stdin": "open\n", "stdout": "open"},
             {"name": "next", "stdin": "next\n", "stdout": "next", "visibility": "after_published", "needs": "shown"},
             {"name": "never", "stdin": "secret\n", "compare": {"checker": "check.py"}, "visibility": "hidden",
              "limits": {"time": "1s", "wall": "2s"}}) | {"check.py": CHECKER}
MENDED_EXAM = EXAM | {"check.py": CHECKER.replace("assert ", "")}
ACTS = {"pass": 100, "os.abort()": 66.6667, "time.sleep(60)": 66.6667, "word = 'poison'": None}


def program(act):
    """Each has the same size."""
    return {"main.py": PROGRAM.format(act.ljust(30))}


def anonymous(text, *names):
    text = re.sub(r'<time.*?</time>|name="once" value="[\w-]+"|[\w-]{20,}\.[\w-]{43}', "", text)
    text = re.sub(r'\d{4}-\d\d-\d\d[T ][\d:.]+|"(cpu_ms|memory_kib|size)": ?\d+|\d+ ms', "", text)
    for name in names:
        text = text.replace(name, "")
    return text


def observe(course, user, job_id):
    """All that the student can ask for."""
    api, caller = course.api, {"key": course.key, "user": user}
    page = api.call("POST", "/assignments/exam/upload-link", **caller).json()["url"]
    replies = [api.get(f"/status/{job_id}", **caller), api.get("/assignments/exam/submissions", **caller),
               api.call("DELETE", f"/status/{job_id}", **caller), api.call("GET", page, url=""),
               api.call("GET", api.job(job_id, **caller)["report_url"], url="")]
    queue = api.get("/queue", **caller).json()
    return [(reply.status_code, anonymous(reply.text, job_id, user)) for reply in replies] + [
        queue["queue_length"], queue["active_jobs"]]


def staff_job(course, job_id):
    return course.api.job(job_id, key=course.staff_key, user=None)


@pytest.mark.slow
def test_students_see_the_same_whatever_happens_in_withheld_tests(own_api):
    api = own_api()
    course = Course(api)
    course.publish("exam", EXAM, attempts=1)
    seen = []
    for number, act in enumerate(ACTS):
        user = f"student-{number}"
        first = api.grade("exam", program(act), key=course.key, user=user)
        seen.append(observe(course, user, first["id"]))
        last = course.job(first["id"], user)
        assert last | {"report_url": ""} == first | {"report_url": ""}
        seen.append(observe(course, user, first["id"]))
        assert course.post("exam", user, program("pass")).status_code == 403
    assert all(each == seen[0] for each in seen)
    assert (first["result"]["score"], first["report"]["withheld"], verdicts(first["report"])) == (100, 2, ["passed"])
    assert list(course.grades("exam").values()) == list(ACTS.values())

    # The last broke the checker, which was tried three times, and which staff alone hear of.
    assert api.actions(first["id"]) == ["submitted", "claimed", "visible_part_recorded", *["claimed", "claim_lost"] * 2,
                                        "claimed", "result_recorded"]
    assert staff_job(course, first["id"])["report"]["fault"] == "grader"
    rows = course.table("exam")[-2:]
    assert [(row["is_pending"], row["attempts"]) for row in rows] == [("false", "1"), ("true", "1")]
    assert "pending" in course.run("grades").stderr and "The grade is pending" in course.ctl("explain", first["id"])
    overview = api.call("POST", "/assignments/exam/overview-link", key=course.staff_key, user=None).json()["url"]
    assert re.search(f"pending.*{first['id']}.*AssertionError", api.call("GET", overview, url="").text, re.DOTALL)

    course.publish("exam", MENDED_EXAM, attempts=1)
    course.ctl("regrade", "exam")
    assert course.grades("exam")[user] == 66.6667 and observe(course, user, first["id"]) == seen[0]
    assert api.sql("SELECT * FROM gradespool.audit_discrepancies") == []
    api.sql("SELECT gradespool.student_erase(%s, %s)", user, course.name)


SLEEPER = suite({"stdin": "open\n", "stdout": "open"},
                {"stdin": "secret\n", "stdout": "secret", "visibility": "hidden", "limits": {"wall": "10min"}})


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.slow
def test_no_submission_waits_for_a_withheld_test(own_api, receiver, workers):
    """These sleep for longer than the test runs, so any time that depended on them would never come."""
    api = own_api(graderd={"workers": workers, "jobe_workers": 0, "memory": "300MiB" if workers == 1 else "1GiB"})
    course = Course(api)
    course.publish("exam", SLEEPER, counts="best")
    course.grade("exam", "sam", program("word = 'wrong'"))
    api.sql("SELECT gradespool.webhook_add(%s, %s)", receiver.url, course.name)
    jobs, most = [], max(workers - 1, 1)
    for number in range(1, workers + 3):
        jobs.append(api.grade("exam", program("time.sleep(500)"), key=course.key, user="sam"))
        wait_until(lambda: api.value("SELECT count(worker_id) FROM gradespool.queue") == min(number, most), "a claim")
    assert [job["result"]["score"] for job in jobs] == [100] * len(jobs)
    assert api.value("SELECT count(*) FROM gradespool.queue WHERE priority = 2") == len(jobs)
    assert "result" not in (waiting := staff_job(course, jobs[-1]["id"])) and waiting["pending"]
    assert api.sql("SELECT grade, is_pending FROM gradespool.gradebook", login="auditor") == [(None, True)]
    news = json.loads(receiver.received.get(timeout=30)[2])
    assert (news["grade"], news["pending"]) == (100, True)

    # As if it killed its agent every time.
    before = observe(course, "sam", jobs[0]["id"])
    while "result" not in staff_job(course, jobs[0]["id"]):
        for agent in processes_named(api.stack, "agent"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(agent, signal.SIGKILL)
        time.sleep(0.5)
    assert staff_job(course, jobs[0]["id"])["report"]["fault"] == "service"
    assert observe(course, "sam", jobs[0]["id"]) == before
    course.ctl("override", "exam", "sam", "50", "--reason", "looked at it")
    assert api.sql("SELECT grade, is_pending FROM gradespool.gradebook") == [(50, False)]
    api.stack.stop("graderd", signal.SIGKILL)


def test_two_parts_give_the_report_of_one_and_show_what_has_been_released(api, local):
    course = Course(api)
    course.publish("exam", EXAM)
    early = course.grade("exam", "sam", program("os.abort()"))
    whole, alone = staff_job(course, early["id"])["report"], local.grade(EXAM, program("os.abort()"))
    assert len({anonymous(json.dumps(report["tests"], sort_keys=True)) for report in (whole, alone)}) == 1
    assert (whole["score"], whole["max_score"], "pending" in whole) == (2, 3, False)
    course.ctl("release", "exam")
    released = course.job(early["id"], "sam")
    assert (verdicts(released["report"]), released["updated_at"]) == (["passed"] * 2, early["updated_at"])
    late = api.grade("exam", program("word = 'poison'"), key=course.key, user="sam")
    assert (verdicts(late["report"]), late["report"]["withheld"]) == (["passed"] * 2, 1)
    broken = course.grade("exam", "kim", {"main.py": "print(1"})
    assert api.actions(broken["id"]) == ["submitted", "claimed", "result_recorded"]


def test_progress_counts_only_the_visible_tests(api):
    course = Course(api)
    course.publish("exam", suite({"name": "{0}", "stdout": "hi", "each": ["a", "b", "c"]},
                                 {"stdout": "hi", "visibility": "hidden"}))
    job_id = api.submit("exam", {"main.py": "import time; time.sleep(0.7)"}, key=course.key)
    assert wait_until(lambda: api.job(job_id, key=course.key).get("progress"), "progress")["total"] == 3


def test_a_grade_that_hangs_on_the_late_days_of_a_pending_one_is_pending_too(api):
    course = Course(api, late_days=1)
    terms = {"close": "2099-01-01", "late_penalty": {"percent": 10}, "counts": "best"}
    for name, files, due in (("exam", EXAM, "2025-01-10"), ("late", ANSWER_GRADER, "2025-01-20"),
                             ("in-time", ANSWER_GRADER, "2025-01-30")):
        course.publish(name, files, due=due, **terms)
    course.store([("exam", "sam", "2025-01-09", 100), ("late", "sam", "2025-01-21 12:00Z", 100),
                  ("in-time", "sam", "2025-01-29", 100)])
    book = "SELECT grade, is_pending FROM gradespool.gradebook WHERE course = %s"
    course.receive("exam", "sam", program("word = 'poison'"), "2025-01-11 12:00Z")
    assert api.sql(book, course.name) == [(None, True), (None, True), (100, False)]
    course.publish("exam", MENDED_EXAM, due="2025-01-10", **terms)
    course.ctl("regrade", "exam")
    assert api.sql(book, course.name) == [(100, False)] * 3


@pytest.mark.slow
def test_a_release_still_tells_whether_withheld_tests_ended(api):
    course = Course(api)
    course.publish("exam", EXAM)
    jobs = {user: course.grade("exam", user, program(act))["id"]
            for user, act in (("sam", "pass"), ("kim", "word = 'poison'"))}
    course.ctl("release", "exam")
    assert [course.job(job_id, user)["report"]["withheld"] for user, job_id in jobs.items()] == [1, 2]


@pytest.mark.slow
def test_a_grader_in_one_piece_still_tells_of_its_hidden_tests(api):
    course = Course(api)
    course.publish("exam", {"run_autograder": """\
        #!/bin/sh -e
        echo secret | python3 submission/main.py
        echo '{"tests": [{"score": 1, "max_score": 1, "visibility": "hidden"}]}' >results/results.json
        """}, attempts=1)
    job = course.grade("exam", "sam", program("time.sleep(2); os.abort()"))
    took = datetime.fromisoformat(job["updated_at"]) - datetime.fromisoformat(job["created_at"])
    assert job["status"] == "failed" and took.total_seconds() > 2
    assert course.get("/assignments/exam/submissions", "sam")["attempts_left"] == 1
