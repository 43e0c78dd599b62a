import hashlib
import hmac
import json
import re
import time

import psycopg2
import pytest

from course import Course
from helpers import ECHO, ECHO_SUITE, suite
from stack import wait_until


def test_a_grade_is_announced_with_a_signature_and_nothing_hidden(api, receiver):
    course, key, secret = api.new_hooked_course(receiver, suite(
        {"stdin": "a", "stdout": "a"}, {"name": "secret-name", "stdout": "never", "visibility": "hidden"}))
    api.grade(api.publish(ECHO_SUITE), ECHO)
    api.grade("lab&mode=check", ECHO, key=key)
    job = api.grade("lab", ECHO, key=key)
    _, signature, body = receiver.received.get(timeout=30)
    moment, digest = re.fullmatch(r"t=(\d+),v1=(\w+)", signature).groups()
    assert digest == hmac.new(secret.encode(), f"{moment}.".encode() + body, hashlib.sha256).hexdigest()
    assert abs(int(moment) - time.time()) < 60 and b"secret-name" not in body
    event = json.loads(body)
    assert (event["course"], event["job"]["id"], event["job"]["result"]) == (
        course, job["id"], {"score": 100, "counts": True, "provisional": True})
    # One event for the visible part, and one for the whole. Each tells how things stand when it is sent.
    assert not (json.loads(receiver.received.get(timeout=30)[2])["pending"] and event["pending"])
    api.sql("SELECT gradespool.webhook_remove(%s, %s)", receiver.url, course)
    api.grade("lab", ECHO, key=key)
    assert receiver.received.empty()


def test_whatever_changes_a_grade_is_announced(api, receiver):
    course = Course(api)
    course.publish("lab", suite({"stdin": "a", "stdout": "a"}, {"stdout": "never", "visibility": "after_due_date"}),
                   due="2025-03-01", close="2099-01-01", late_penalty={"percent": 20, "per": "once"})
    job_id = course.grade("lab", "sam", ECHO)["id"]
    api.sql("SELECT gradespool.webhook_add(%s, %s)", receiver.url, course.name)

    def heard():
        event = json.loads(receiver.received.get(timeout=30)[2])
        return event["username"], event["grade"], event["job"] and (event["job"]["id"], event["job"]["result"]["score"])
    course.ctl("regrade", "lab", "--dry-run")
    course.ctl("override", "lab", "kim", "70", "--reason", "on paper")
    assert heard() == ("kim", 70, None)
    course.ctl("regrade", "lab")
    assert heard() == ("sam", 80, (job_id, 80))
    course.ctl("extend", "lab", "sam", "--due", "2098-01-01")
    assert heard() == ("sam", 100, (job_id, 100))
    course.ctl("extend", "lab", "sam", "--remove")
    assert heard() == ("sam", 80, (job_id, 80))
    api.sql("UPDATE gradespool.assignments SET close_at = now() WHERE id = %s", course.id_of("lab"))
    assert heard() == ("sam", 40, (job_id, 40))
    # One student's extension takes the tests out of everybody's sight, and its end brings them back.
    course.ctl("extend", "lab", "lee", "--close", "2099-01-01")
    assert heard() == ("sam", 80, (job_id, 80))
    course.ctl("extend", "lab", "lee", "--remove")
    assert heard() == ("sam", 40, (job_id, 40)) and receiver.received.empty()


@pytest.mark.slow
def test_failures_outlast_a_restart_and_are_retried_listed_and_resent(own_api, receiver):
    api = own_api()
    _, key, _ = api.new_hooked_course(receiver)
    receiver.status = 307
    job_id = api.grade("lab", ECHO, key=key)["id"]
    event_id = json.loads(receiver.received.get(timeout=30)[2])["id"]
    failures = "SELECT job_id, attempts, last_error, next_attempt_at IS NOT NULL FROM gradespool.webhook_failures"
    assert wait_until(lambda: api.sql(failures), "a failure") == [(job_id, 1, "HTTP status 307", True)]

    api.stack.stop("graderd")
    receiver.status = 500
    api.sql("UPDATE gradespool.webhook_outbox SET attempts = 12, next_attempt_at = now()")
    api.stack.start_graderd()
    wait_until(lambda: api.sql(failures) == [(job_id, 13, "HTTP status 500", False)], "the last attempt")

    receiver.status = 200
    assert api.value("SELECT gradespool.webhook_resend()") == 1
    wait_until(lambda: not api.sql(failures), "the delivery")
    assert [(path, json.loads(body)["id"]) for path, _, body in receiver.received.queue] == [("/hook", event_id)] * 2


@pytest.mark.parametrize("login", ["api", "worker"])
def test_only_an_admin_names_a_url_or_reads_a_secret(api, receiver, login):
    for statement in (f"SELECT gradespool.webhook_add('{receiver.url}')", "SELECT * FROM gradespool.webhooks"):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            api.sql(statement, login=login)
