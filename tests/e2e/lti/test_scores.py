"""Grades reach the platform's gradebook, and only those that it may have."""
import datetime
import re
import signal
import uuid

import pytest

from course import Course
from helpers import ECHO, suite
from lms import SPEC, STUDENT, TEACHER, Platform, member
from stack import wait_until

CANVAS = "https://canvas.instructure.com/lti/submission"
# As if the pauses and the claims of a dead courier were over.
LATER = """UPDATE gradespool.lti_services SET paused_until = now();
           UPDATE gradespool.outbox SET next_attempt_at = now(), taken_at = NULL"""


def open_activity(lms, course, *students):
    """The staff's page about the platform, and the activity's column there."""
    context = uuid.uuid4().hex
    lms.control(members={context: [member("teacher", ["Instructor"]), *map(member, students)]})
    lms.connect(context, course)
    page = lms.launch("teacher", TEACHER, context, "one", {"assignment": "lab"})
    return lms.browser().get(page.url.replace("/assignment?id=lab", "/platform")), f"{context}-one"


@pytest.mark.promise_2
def test_a_team_gets_what_it_may_see_and_hidden_tests_count_only_at_the_end(api, lms):
    course = Course(api)
    course.publish("lab", suite({"stdin": "a", "stdout": "a"}, {"stdout": "never", "visibility": "hidden"}),
                   due="2098-01-01")
    page, column = open_activity(lms, course, "sam", "kim", "lee")
    (api.folder / "teams.csv").write_text("username,team\nsam,one\nkim,one\n")
    course.ctl("teams", "lab", "teams.csv")
    course.grade("lab", "sam", ECHO)
    course.ctl("override", "lab", "lee", "70", "--reason", "on paper")
    lms.await_gradebook(column, sam=100, kim=100, lee=70)

    assert page.text.count(f"&lt;b&gt;{column.removesuffix('-one')}") == 2
    activity = re.search(r'name="activity" value="(\d+)"', page.text)[1]
    assert "2 differ from" in lms.post(page, activity=activity, change="final").text
    course.ctl("override", "lab", "lee", "--remove")
    lms.await_gradebook(column, sam=100, kim=100, lee=None)
    course.ctl("extend", "lab", "kim", "--due", "2098-02-01")
    api.sql("UPDATE gradespool.assignments SET due_at = now(), close_at = now() WHERE id = %s", course.id_of("lab"))
    course.ctl("override", "lab", "lee", "60", "--reason", "on paper")
    lms.await_gradebook(column, sam=100, kim=100, lee=60)
    api.sql("UPDATE gradespool.extensions SET due_at = now() WHERE assignment_id = %s", course.id_of("lab"))
    lms.await_gradebook(column, sam=50, kim=50, lee=60)

    received_at = api.value("SELECT received_at FROM gradespool.run_history WHERE course = %s", course.name)
    assert [(score["scoreGiven"], score[CANVAS]["new_submission"],
             datetime.datetime.fromisoformat(score["submission"]["submittedAt"]))
            for score in lms.scores(column) if score["userId"] == "id-sam"] == [(100, True, received_at),
                                                                                (50, False, received_at)]
    assert api.value("SELECT count(*) FROM gradespool.audit_trail WHERE course = %s AND action = 'score_sent' "
                     "AND username = 'kim' AND detail -> 'grade' = '100'", course.name) == 1


@pytest.mark.slow
@pytest.mark.promise_3
def test_refusals_are_shown_and_overcome_and_no_fault_becomes_a_grade(api, lms):
    course = Course(api)
    course.publish("lab")
    page, column = open_activity(lms, course, "sam", "kim")

    def await_cause(cause):
        wait_until(lambda: cause in lms.browser().get(page.url).text, cause)
    lms.control(refusals=[{"status": 429, "headers": {"Retry-After": "3000"}, "body": "<h1>Slow down</h1>"}])
    course.grade("lab", "sam", {"answer.txt": "400"})
    await_cause("HTTP status 429: Slow down")
    assert api.sql("SELECT next_attempt_at > now() + interval '40 min' FROM gradespool.undelivered_scores "
                   "WHERE course = %s", course.name, login="keeper") == [(True,)]
    assert "\ngradespool_scores_undelivered 1\n" in api.get("/metrics").text
    lms.control(refusals=[{"status": 401}, {"status": 409}], attempts=1)
    assert lms.post(page, change="retry").ok
    lms.await_gradebook(column, sam=40)

    # The grader fails on these, and then the platform has no attempt left for one that it can grade.
    for student in ("sam", "kim"):
        assert course.grade("lab", student, {"answer.txt": "none"})["status"] == "failed"
    course.grade("lab", "sam", {"answer.txt": "900"})
    lms.await_gradebook(column, sam=90)
    assert [score["scoreGiven"] for score in lms.scores(column)] == [40, 90]

    # The same server under another name, which is not the platform's until an admin says so.
    address = f"https://127.0.0.1:{lms.port}"
    moved = {f"{SPEC}lti-ags/claim/endpoint": {"scope": [f"{SPEC}lti-ags/scope/score"],
                                               "lineitem": f"{address}/lineitems/moved/lineitem?type_id=1"}}
    lms.launch("sam", STUDENT, column.removesuffix("-one"), "one", {"assignment": "lab"}, moved)
    await_cause(f"{address} is not an address of the platform")
    assert lms.scores("moved") == []
    api.sql("SELECT gradespool.lti_platform_allow(%s, address => %s)", lms.name, address, login="keeper")
    lms.await_gradebook("moved", sam=90)


@pytest.mark.slow
@pytest.mark.promise_1
def test_1500_grades_arrive_though_graderd_and_the_platform_are_killed(own_api):
    api = own_api()
    lms, course = Platform(api), Course(api)
    assert lms.register().ok
    course.publish("lab")
    students = [f"s{number}" for number in range(1500)]
    _, column = open_activity(lms, course, *students)
    wait_until(lambda: api.value("SELECT count(*) FROM gradespool.people") > 1500, "the roster")

    def await_scores(count):
        wait_until(lambda: (lms.folder / "scores.jsonl").read_bytes().count(b"\n") >= count, f"{count} scores", 120)
    course.store([("lab", student, "2025-01-01", 10) for student in students])
    await_scores(200)
    api.stack.stop("graderd", signal.SIGKILL)
    # Some of these have been delivered, some are under way, and the others wait.
    course.store([("lab", student, "2025-01-02", 20) for student in students[::3]])
    api.sql(LATER)
    api.stack.start_graderd()
    await_scores(700)
    api.stack.stop(lms.name, signal.SIGKILL)
    wait_until(lambda: api.sql("SELECT 1 FROM gradespool.lti_services WHERE trouble IS NOT NULL"), "the outage")
    course.store([("lab", student, "2025-01-03", 30) for student in students[::10]])
    api.sql("UPDATE gradespool.outbox SET created_at = now() - interval '1 day', attempts = 300")
    # It comes back with a new key, and has forgotten its access tokens.
    (lms.folder / "keys.jsonl").unlink()
    lms.start()
    undone = "SELECT EXISTS (SELECT FROM gradespool.outbox) OR EXISTS (SELECT FROM gradespool.grades_to_compare)"
    # The file is cheap to look at, and the database has enough to do.
    await_scores(1500)
    wait_until(lambda: not api.value(undone), "all deliveries", 120)

    assert lms.gradebook(column) == course.grades("lab") and len(lms.gradebook(column)) == 1500
    last = {}
    for score in lms.scores(column):
        assert score["scoreGiven"] >= last.get(score["userId"], 0)
        last[score["userId"]] = score["scoreGiven"]
    assert lms.launch("s1", STUDENT, column.removesuffix("-one"), "one").ok
