import hashlib
import json
import uuid

import psycopg2.errors
import pytest

from helpers import ECHO, ECHO_SUITE, make_zip
from stack import describe_node

pytestmark = pytest.mark.promise_1

REPORT = json.dumps({"status": "completed", "score": 1, "max_score": 2, "tests": []})


@pytest.fixture
def idle(own_api):
    """A stack with the assignment `echo`, in which the test is the only worker."""
    api = own_api()
    api.publish(ECHO_SUITE, "echo")
    api.stack.stop("graderd")
    return api


def claim(api, worker):
    for entry, number, _, job, *_ in api.enter("worker_claim", worker, describe_node()):
        return int(entry), int(number), job
    return None


def record(api, worker, held, report=REPORT):
    return api.enter("worker_record_run", worker, *held[:2], report)[0][0]


def new_worker():
    return str(uuid.uuid4())


def fall_silent(api):
    api.sql("UPDATE gradespool.workers SET lease = '1 ms'")


def test_a_grade_can_be_explained_from_sql(api):
    assignment, upload = api.publish(ECHO_SUITE), make_zip(ECHO)
    job = api.grade(assignment, upload)["id"]
    digest = hashlib.sha256(upload).hexdigest()
    assert api.sql("SELECT action, username, upload_sha256, key_name, assignment FROM gradespool.audit_trail "
                   "WHERE job_id = %s ORDER BY id", job) == [
        (action, api.user, digest, "client", assignment) for action in ("submitted", "claimed", "result_recorded")]
    assert api.sql("SELECT version, left(image, 12), score, max_score, received_at < finished_at "
                   "FROM gradespool.run_history WHERE job_id = %s", job) == [(1, "host@sha256:", 1, 1, True)]


def test_only_the_current_claim_records(idle):
    job = idle.submit("echo", ECHO)
    first, second = new_worker(), new_worker()
    stale = claim(idle, first)
    assert stale[1:] == (1, job) and claim(idle, new_worker()) is None
    fall_silent(idle)
    current = claim(idle, second)
    assert current[1:] == (2, job)
    assert not record(idle, first, stale) and not record(idle, first, current) and not record(idle, second, stale)
    assert record(idle, second, current) and not record(idle, second, current)
    assert idle.job(job)["result"]["score"] == 50
    assert idle.value("SELECT count(*) FROM gradespool.queue") == 0


def test_the_third_lost_claim_is_a_service_fault_with_no_score(idle):
    job = idle.submit("echo", ECHO)
    for number in (1, 2, 3):
        assert claim(idle, new_worker())[1] == number
        fall_silent(idle)
    assert claim(idle, new_worker()) is None
    ended = idle.job(job)
    assert (ended["status"], ended["report"]["fault"], ended["result"]["score"]) == ("failed", "service", None)


def test_a_fault_of_ours_cannot_be_recorded_with_a_score(idle):
    idle.submit("echo", ECHO)
    worker = new_worker()
    with pytest.raises(psycopg2.errors.CheckViolation, match="our_fault_has_no_score"):
        record(idle, worker, claim(idle, worker), '{"status": "failed", "fault": "grader", "score": 0, "max_score": 1}')


def test_courses_and_students_take_turns(own_api):
    api = own_api()
    for name in ("one", "two", "three"):
        api.publish(ECHO_SUITE, name)
    api.publish(ECHO_SUITE, "one", key=api.new_key("staff", "small"))
    small = api.new_key(course="small")
    api.stack.stop("graderd")
    names = {api.submit(name, ECHO, user="eager"): f"eager {name}" for name in ("one", "two", "three")}
    names |= {api.submit("one", ECHO, user=f"big{n}"): f"big {n}" for n in range(3)}
    names |= {api.submit("one", ECHO, user=f"small{n}", key=small): f"small {n}" for n in range(2)}
    assert [names[claim(api, new_worker())[2]] for _ in names] == [
        "eager one", "small 0", "big 0", "small 1", "big 1", "big 2", "eager two", "eager three"]


def test_a_flag_reaches_staff_and_auditors_and_no_student(idle):
    job, worker = idle.submit("echo", ECHO), new_worker()
    flags = [{"kind": "decoy", "text": "<b>look</b>"}]
    record(idle, worker, claim(idle, worker), json.dumps(json.loads(REPORT) | {"flags": flags}))
    assert "decoy" not in json.dumps(shown := idle.job(job)) + idle.call("GET", shown["report_url"], url="").text
    assert idle.job(job, key=idle.stack.staff_key, user=None)["report"]["flags"] == flags
    assert idle.sql("SELECT username, job_id, kind, text FROM gradespool.flags", login="auditor") == [
        (idle.user, job, "decoy", "<b>look</b>")]
    assert "flagged" in idle.actions(job)
    assert "decoy: <b>look</b>" in idle.stack.gradectl("explain", job, capture_output=True, text=True).stdout
    overview = idle.call("POST", "/assignments/echo/overview-link", key=idle.stack.staff_key).json()["url"]
    assert "decoy: &lt;b&gt;look" in idle.call("GET", overview, url="").text
