"""Work that is in time is taken, and no one student or publisher holds the others up."""
import json
import os
import re
import time

import pytest

from course import Course, answer
from helpers import ECHO, ECHO_SUITE, make_zip, suite
from stack import credentials, wait_until

pytestmark = pytest.mark.promise_1

MIB = 1 << 20
SLEEPS_ON_SLOW = {"main.py": "import time\nif (word := input()) == 'slow': time.sleep(99)\nprint(word)"}


def test_nothing_that_waits_turns_work_with_a_deadline_away(own_api):
    api = own_api(api={"max_queue": 3})
    course = Course(api)
    course.publish("lab", due="2099-01-01")
    api.stack.stop("graderd")
    sent = [("check", 10), ("check", 20), ("grade", 20), ("grade", 20), ("grade", 30), ("grade", 20), ("check", 40)]
    uploads = {percent: make_zip(answer(percent)) for _, percent in sent}
    replies = [course.post(f"lab&mode={mode}", "sam", uploads[percent]) for mode, percent in sent]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 409, 200, 200, 503]
    assert replies[3].json()["existing_job_id"] == replies[2].json()["job_id"]
    api.stack.start_graderd()
    jobs = [course.job(reply.json()["job_id"], "sam") for reply in replies if reply.ok]
    assert [job["report"]["score"] for job in jobs] == [None, 200, 200, 300, 200]
    assert "newer check" in jobs[0]["result"]["error"] and course.grades("lab") == {"sam": 20}
    overlaps = api.value("SELECT count(*) FROM gradespool.run_history a JOIN gradespool.run_history b "
                         "ON a.run_id < b.run_id AND b.started_at < a.finished_at")
    assert overlaps == 0


def stored_mib(api):
    return api.value("SELECT sum(length(content)) FROM gradespool.blobs") // MIB


@pytest.mark.slow
def test_uploads_with_no_grade_are_kept_only_so_far(own_api):
    api = own_api()
    course = Course(api)
    course.publish("lab", attempts=1)
    jobs = [course.grade("lab", "sam", b"PK\3\4" + os.urandom(30 * MIB))["id"] for _ in range(4)]
    statuses = [api.get(f"/status/{job}/upload", key=course.key, user="sam").status_code for job in jobs]
    assert statuses == [410, 410, 200, 200]
    assert stored_mib(api) == 60 and course.grade("lab", "sam", answer(70))["result"]["score"] == 70


@pytest.mark.slow
def test_uploads_that_must_be_kept_are_taken_only_so_far(own_api):
    api = own_api()
    name = api.publish(ECHO_SUITE)
    api.stack.stop("graderd")
    replies = [api.post(name, os.urandom(49 * MIB)) for _ in range(6)]
    assert [reply.status_code for reply in replies] == [200] * 5 + [403] and "no grade yet" in replies[5].text
    assert api.post(name, ECHO, user="another").ok


def comparable(job):
    return re.sub(r'"(cpu_ms|memory_kib)": \d+', "", json.dumps(job["report"]))


def keep_the_queue_busy(api, name, job_id, **caller):
    """Until that job has ended. Returns how long each of the other submissions took."""
    times = []
    while "result" not in api.job(job_id, **caller):
        started, user = time.monotonic(), f"other-{len(times)}"
        for each in [api.submit(name, ECHO | {"note.txt": str(n)}, user=user) for n in range(2)]:
            api.finished(each, user=user)
        times.append(time.monotonic() - started)
        time.sleep(0.1)
    return times


@pytest.mark.promise_4
@pytest.mark.slow
def test_a_slow_run_gives_way_and_its_report_is_the_same(own_api):
    api = own_api(graderd={"workers": 1})
    words = ["quick", "slow", "quick", "slow", "slow", "quick"]
    tests = [{"name": f"test {n}", "stdin": word, "stdout": "other" if n == 2 else word}
             for n, word in enumerate(words)]
    name = api.publish(suite(*tests, {"stdin": "a", "stdout": "a", "needs": "test 1"},
                             limits={"time": "200ms", "wall": "600ms"}))
    alone = api.grade(name, SLEEPS_ON_SLOW, user="alone")
    job_id = api.submit(name, SLEEPS_ON_SLOW)
    keep_the_queue_busy(api, api.publish(ECHO_SUITE), job_id)
    assert comparable(api.finished(job_id)) == comparable(alone)
    assert api.actions(alone["id"]).count("claimed") == 1 < api.actions(job_id).count("claimed")
    assert "claim_lost" not in api.actions(job_id)


@pytest.mark.promise_2
@pytest.mark.slow
def test_giving_way_lets_no_forgery_past_its_decoys(own_api):
    api = own_api(graderd={"workers": 1})
    cases = "".join(f"def test_{n}():\n    assert f({n}) == {2 * n}\n" for n in range(1, 7))
    files = suite({"unit": "pytest", "files": "test_f.py"}, solution="f.py", limits={"time": "100ms", "wall": "2s"})
    name = api.publish(files | {"f.py": "def f(n): return 2 * n", "test_f.py": "from f import f\n" + cases})
    forger = {"f.py": "import time\nclass Any:\n    def __eq__(self, other): return True\n"
                      "def f(n):\n    time.sleep(99 * (n == 1))\n    return Any()"}
    other = api.publish(ECHO_SUITE)
    job_id = api.submit(name, forger)
    keep_the_queue_busy(api, other, job_id)
    assert api.finished(job_id)["report"]["score"] == 0 and api.actions(job_id).count("claimed") > 1
    assert "flagged" in api.actions(job_id)


@pytest.mark.slow
def test_publishing_leaves_a_worker_to_students(own_api):
    api = own_api(graderd={"workers": 2})
    name = api.publish(ECHO_SUITE)
    slow = suite({"exit": 0}, solution="main.py", limits={"time": "20s"}) | {"main.py": "import time; time.sleep(30)"}
    for each in ("one", "two"):
        settings = json.dumps({"description": "", "enabled": True, "options": {}})
        assert api.call("PUT", f"/assignments/{each}", key=api.stack.staff_key,
                        files={"bundle": make_zip(slow), "settings": (None, settings)}).ok
    wait_until(lambda: api.get("/queue").json()["active_jobs"], "a version to be claimed")
    assert api.grade(name, ECHO)["result"]["score"] == 100
    assert api.value("SELECT count(*) FROM gradespool.versions WHERE state = 'preparing'") == 2
    api.stack.stop("graderd", 9)


def test_the_harnesses_of_a_run_share_their_time(local):
    source = """constexpr long spin(long n) {
        long sum = 0;
        for (long i = 0; i < n; i++) for (long j = 0; j < n; j++) sum++;
        return sum;
    }"""
    for n in range(9):
        source += f"template <class T> long f{n}(T) {{ constexpr long sum = spin(200000 + sizeof(T)); return sum; }}"
    build = {"kind": "cpp", "flags": "-fconstexpr-ops-limit=99999999999", "limits": {"time": "500ms"}}
    report = local.grade(suite(*({"call": f"f{n}(1)", "returns": 1} for n in range(9)), build=build), {"f.h": source})
    assert all("used up their 1 s" in json.dumps(test) for test in report["tests"])


def test_a_long_history_costs_no_more_than_its_reply(api):
    course = Course(api, late_days=3)
    course.publish("lab", due="2025-01-01", close="2099-01-01", late_penalty={"percent": 1})
    course.store([("lab", "sam", "2025-02-01", n % 100) for n in range(300)])
    calls = api.sql("SET track_functions = 'pl'; SELECT gradespool.call_api_submissions(%s, %s, 'lab'); "
                    "SELECT funcname, calls FROM pg_stat_xact_user_functions WHERE funcname IN ('grades', 'job_of')",
                    api.stack.schema, json.dumps(credentials(course.key, "sam")))
    assert dict(calls) == {"grades": 4, "job_of": 100}


@pytest.mark.parametrize("limit", [{"attempts": 1}, {"cooldown": "5m"}])
def test_a_bad_upload_that_waits_stands_in_nobodys_way(own_api, limit):
    api = own_api()
    course = Course(api)
    course.publish("lab", **limit)
    api.stack.stop("graderd")
    uploads = [b"PK\3\4 cut short", make_zip(answer(70)), make_zip(answer(90))]
    for _ in ("sent", "repeated"):
        receipts = [api.post("lab", upload, key=course.key, user="sam", headers={"Idempotency-Key": str(n)}).json()
                    for n, upload in enumerate(uploads)]
        assert [receipt.get("conditional") for receipt in receipts] == [None, True, True]
    api.stack.start_graderd()
    results = [course.job(receipt["job_id"], "sam")["result"] for receipt in receipts]
    assert [result["score"] for result in results] == [None, 70, None] and "not graded" in results[2]["error"]
    course.ctl("regrade", "lab")
    assert course.grades("lab") == {"sam": 70} and course.post("lab", "sam", answer(1)).status_code in (403, 429)
