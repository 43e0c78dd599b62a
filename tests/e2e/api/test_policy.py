import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from course import Course, answer
from helpers import ECHO, suite
from stack import wait_until

STAGED = suite(*({"name": visibility, "stdin": "a", "stdout": "a" if visibility == "visible" else "b",
                  "visibility": visibility}
                 for visibility in ("visible", "after_due_date", "after_published", "hidden")))


def score(job):
    return job if isinstance(job, str) else job["result"]["score"]


def test_the_window_the_grace_and_the_penalty_go_by_the_time_of_receipt(api):
    course = Course(api)
    course.publish("lab", open="2025-01-06", due="2025-01-10 12:00", close="2025-01-13", grace_minutes=5,
                   late_penalty={"percent": "10%", "most": 25})
    expected = {"2025-01-05 23:59:59+01": "not_open", "2025-01-06 00:00:01+01": 80, "2025-01-10 12:05:59.9+01": 80,
                "2025-01-10 12:06:00.1+01": 72, "2025-01-11 12:05:59+01": 72, "2025-01-11 12:06:01+01": 64,
                "2025-01-14 00:04:59+01": 60, "2025-01-14 00:05:01+01": "closed"}
    jobs = {at: course.receive("lab", at, answer(80), at) for at in expected}
    assert {at: score(job) for at, job in jobs.items()} == expected
    late = jobs["2025-01-11 12:06:01+01"]
    assert late["report"]["late"] == {"days": 2, "late_days_used": 0, "penalty": 20}
    assert "day 2 after the deadline. 20% of its score is taken off" in late["result"]["feedback"]
    refused = course.post("lab", "sam", answer(1))
    assert (refused.status_code, refused.json()["error"], refused.json()["next_allowed_at"]) == (
        403, "This assignment closed at 2025-01-13 23:59:59 CET.", None)


@pytest.mark.parametrize("due, in_time, a_second_later", [
    ("2025-03-29 12:00", "2025-03-30 12:00:59+02", "2025-03-30 12:01:00+02"),
    ("2025-10-25 12:00", "2025-10-26 12:00:59+01", "2025-10-26 12:01:00+01")])
def test_a_day_in_which_the_clocks_change_is_one_day(api, due, in_time, a_second_later):
    course = Course(api)
    course.publish("lab", due=due, close="2025-12-01", late_penalty={"percent": 10})
    course.store([("lab", "one", in_time, 100), ("lab", "two", a_second_later, 100)])
    assert course.grades("lab") == {"one": 90, "two": 80}
    for student in ("one", "two"):
        course.ctl("extend", "lab", student, "--days", "1")
    assert course.grades("lab") == {"one": 100, "two": 90}


@pytest.mark.parametrize("settings, entry, message", [
    ({}, {"due": "2025-03-30 02:30"}, "due is a time that the clocks of Europe/Berlin skip"),
    ({}, {"close": "2025-10-26 02:30"}, "close is a time that the clocks of Europe/Berlin show twice"),
    ({}, {"due": "2025-02-30"}, "due is a day or a time that does not exist"),
    ({}, {"due": "01/02/2025"}, "due must be a time such as"),
    ({}, {"due": "2025-02-02", "close": "2025-02-01"}, "close cannot come before due"),
    ({}, {"open": "2025-02-03", "due": "2025-02-02"}, "open must come before due"),
    ({}, {"due": "2025-02-02", "late_penalty": {"percent": 5}}, "late_penalty needs due and a later close"),
    ({}, {"late_penalty": {"percent": 5, "per": "days"}}, "registry.json:8: unknown period 'days'; did you mean 'day'"),
    ({}, {"late_penalty": {"per": "day"}}, "'percent' is missing"),
    ({"time_zone": "CET"}, {}, "time_zone must be UTC or a name such as"),
    ({"time_zone": "UTC+2"}, {}, "time_zone must be UTC or a name such as"),
    (None, {"due": "2025-02-02"}, "dates need the course's zone")])
def test_a_policy_that_could_mean_two_things_is_refused_with_its_cause(api, settings, entry, message):
    course = Course(api)
    course.settings = {} if settings is None else course.settings | settings
    assert message in course.refusal("apply", course.registry("lab", **entry))
    assert course.get("/assignments", None) == {"assignments": []}


def test_a_policy_changes_without_a_new_version_and_in_retrospect(api):
    course = Course(api)
    course.publish("lab", due="2025-10-26T02:30+02:00", close="2099-01-01", late_penalty={"percent": 50, "per": "once"})
    job_id = course.grade("lab", "sam", answer(90))["id"]
    course.grade("lab", "sam", answer(60))
    assert course.grades("lab") == {"sam": 30}
    assert "version 1 is still live" in course.publish("lab", due="2099-01-01", counts="best")
    assert course.grades("lab") == {"sam": 90} and score(course.job(job_id, "sam")) == 90


def test_an_extension_applies_in_retrospect_and_never_shortens(api):
    course = Course(api)
    terms = {"close": "2025-02-01", "late_penalty": {"percent": 10}}
    course.publish("lab", due="2025-01-10", **terms)
    job = course.receive("lab", "sam", answer(100), "2025-01-13 10:00+01")
    assert score(job) == 70
    assert course.ctl("extend", "lab", "sam", "--days", "2") == (
        "sam, lab: 70% -> 90%\nsam: 90%; due 2025-01-12 23:59:59 CET, late work until 2025-02-03 23:59:59 CET\n")
    for less in (["--days", "1"], ["--due", "2025-01-11"], ["--close", "2025-02-02"]):
        assert "never takes anything away" in course.refusal("extend", "lab", "sam", *less)
    assert "Check its spelling" in course.ctl("extend", "lab", "kim", "--due", "2099-01-01")
    assert [course.post("lab", user, answer(1)).status_code for user in ("sam", "kim")] == [403, 200]
    course.ctl("extend", "lab", "sam", "--due", "2025-01-12 23:59:59")
    course.publish("lab", due="2025-01-20", **terms)
    assert score(course.job(job["id"], "sam")) == 100
    course.publish("lab")
    assert course.get("/assignments/lab/submissions", "sam")["due_at"] is None


def test_withheld_tests_wait_for_the_last_extension_and_for_the_release(api):
    course = Course(api)
    course.publish("lab", STAGED, due="2099-01-01")
    job_id = course.receive("lab", "sam", ECHO, "2024-12-31")["id"]
    check_id = course.grade("lab&mode=check", "sam", ECHO)["id"]

    def seen(job_id=job_id):
        job = course.job(job_id, "sam")
        assert job["mode"] == "check" or course.get("/assignments/lab/submissions", "sam")["grade"] == score(job)
        return [test["name"] for test in job["report"]["tests"]], score(job)
    assert "once their time has ended" in course.ctl("release", "lab") and seen() == (["visible"], 100)
    course.ctl("release", "lab", "--undo")
    course.publish("lab", STAGED, due="2025-01-01")
    course.ctl("extend", "lab", "kim", "--close", "2099-01-01")
    assert seen() == (["visible"], 100)
    course.ctl("release", "lab")
    assert seen() == (["visible", "after_published"], 50)
    course.ctl("extend", "lab", "kim", "--remove")
    assert seen() == (["visible", "after_due_date", "after_published"], 33.3333)
    assert seen(check_id) == (["visible"], None) and course.grades("lab") == {"sam": 25}


def test_the_choice_of_the_best_tells_a_student_nothing_of_hidden_tests(api):
    course = Course(api, late_days=5)
    course.publish("lab", suite({"stdin": "a", "stdout": "a"}, {"stdin": "b", "stdout": "b", "visibility": "hidden"}),
                   due="2025-01-10", close="2025-02-01", late_penalty={"percent": 10}, counts="best")
    for student, second_try in (("better", ECHO), ("same", {"main.py": "print('a')"})):
        course.receive("lab", student, {"main.py": "print('a')"}, "2025-01-09 10:00+01")
        course.receive("lab", student, second_try, "2025-01-12 10:00+01")
        own = course.get("/assignments/lab/submissions", student)
        assert (own["grade"], own["late_days_left"]) == (100, 5)
    assert [(row["grade"], row["late_days_used"]) for row in course.table("lab")] == [("100", "2"), ("50", "0")]


def test_attempts_are_counted_and_faults_cost_none(api):
    course = Course(api)
    course.publish("lab", attempts=2)
    first = course.post("lab", "sam", answer(10)).json()
    assert first["attempts_left"] == 1 and first["next_allowed_at"]
    course.job(first["job_id"], "sam")
    for broken in (b"PK\3\4 cut short", {"answer.txt": "no number"}):
        job = course.grade("lab", "sam", broken)
        assert score(job) is None and course.get(f"/status/{job['id']}", "sam")["attempts_left"] == 1
    assert course.post("lab&mode=check", "sam", answer(20)).status_code == 403
    course.grade("lab", "sam", answer(20))
    refused = course.post("lab", "sam", answer(30))
    assert (refused.status_code, refused.json()["attempts_left"], refused.json()["next_allowed_at"]) == (403, 0, None)
    assert "attempts left: 1" in course.ctl("extend", "lab", "sam", "--attempts", "1")
    assert score(course.grade("lab", "sam", answer(30))) == 30
    course.publish("lab", attempts=2, checks=True)
    assert course.post("lab&mode=check", "sam", answer(20)).ok


def test_a_cooldown_says_when_it_ends(api):
    course = Course(api)
    course.publish("lab", cooldown="1h")
    began = datetime.now(timezone.utc) - timedelta(minutes=50)
    assert score(course.receive("lab", "sam", answer(10), began)) == 10
    refused = course.post("lab", "sam", answer(20))
    assert refused.status_code == 429 and 500 < int(refused.headers["Retry-After"]) <= 601
    assert abs(
        datetime.fromisoformat(refused.json()["next_allowed_at"]) - began - timedelta(hours=1)).total_seconds() < 1
    assert "You can submit again at" in course.refusal("submit", "lab", "registry.json", "--user", "sam")
    course.publish("lab", cooldown="45m")
    assert course.post("lab", "sam", answer(20)).ok


def test_the_limit_holds_under_concurrent_submits(api):
    course = Course(api)
    course.publish("lab", attempts=3)

    def insist(_):
        while (outcome := course.receive("lab", "sam", answer(1), "now")) != "no_attempts":
            assert outcome == "active" or score(outcome) == 1 or outcome["report"]["cancelled"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(insist, range(8)))
    assert [score(job) for job in course.get("/assignments/lab/submissions", "sam")["submissions"]].count(1) == 3


@pytest.mark.slow
def test_waiting_for_a_busy_service_does_not_make_a_submission_late(own_api):
    api = own_api(api={"threads": 1})
    course = Course(api)
    course.publish("lab")
    with ThreadPoolExecutor(3) as pool:
        pool.submit(api.sql, "BEGIN; LOCK gradespool.api_keys; SELECT pg_sleep(2); COMMIT")
        wait_until(lambda: api.value("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"), "the lock")
        pool.submit(api.get, "/queue")
        sent_at = time.time()
        job = course.grade("lab", "sam", answer(1))
    assert datetime.fromisoformat(job["created_at"]).timestamp() - sent_at < 1 < time.time() - sent_at


def test_a_gradescope_autograder_gets_the_students_dates_and_sees_checks(api):
    course = Course(api)
    course.publish("lab", {"run_autograder": """\
        #!/usr/bin/python3
        import json
        known = json.load(open("submission_metadata.json"))
        dates = [known["assignment"][key] for key in ("release_date", "due_date", "late_due_date")]
        results = {"score": len(known["previous_submissions"]), "output": " ".join(dates)}
        json.dump(results, open("results/results.json", "w"))
        """}, open="2025-01-01", due="2099-01-01", close="2099-01-05", max_score=100)
    course.ctl("extend", "lab", "sam", "--days", "1")
    course.grade("lab&mode=check", "sam", ECHO)
    report = course.grade("lab", "sam", ECHO)["report"]
    assert (report["score"], report["feedback"].split()) == (1, [
        "2024-12-31T23:00:00.000000+00:00", "2099-01-02T22:59:59.000000+00:00", "2099-01-06T22:59:59.000000+00:00"])


def test_work_stops_counting_when_its_close_moves_before_it(api):
    course = Course(api)
    course.publish("lab", due="2025-01-10")
    course.receive("lab", "sam", answer(40), "2025-01-09")
    course.ctl("extend", "lab", "sam", "--days", "5")
    job_id = course.receive("lab", "sam", answer(100), "2025-01-15")["id"]
    assert course.ctl("extend", "lab", "SAM", "--remove").startswith("sam, lab: 100% -> 40%\n")
    result = course.job(job_id, "sam")["result"]
    assert (result["score"], result["counts"]) == (None, False) and "after the assignment closed" in result["feedback"]
    assert "sam, lab: 40% -> 100%\nGrades that the new policy changed: 1." in course.publish("lab", due="2025-01-20")


def test_extending_warns_of_withheld_tests_that_were_shown(api):
    course = Course(api)
    course.publish("lab", STAGED, due="2025-01-10")
    for student in ("sam", "kim"):
        course.receive("lab", student, ECHO, "2025-01-09")
    warned = ["withheld tests" in course.ctl("extend", "lab", student, "--due", "2099-01-01")
              for student in ("sam", "kim", "new")]
    assert warned == [True, True, False]


def test_a_name_is_one_student_however_it_was_pasted(api):
    course = Course(api)
    course.publish("lab", attempts=3)
    spellings = ["Zo\u00eb", "Zoe\u0308", "\ufeffZo\u00eb\u00a0", "Zo\u00eb\u200b"]
    assert [score(course.grade("lab", name.encode(), answer(70))) for name in spellings[:3]] == [70, 70, 70]
    assert course.post("lab", spellings[3].encode(), answer(70)).status_code == 403
    assert "Zo\u00eb, lab: 70% -> 80%" in course.ctl("override", "lab", "ZO\u00cb ", "80", "--reason", "appeal")
    assert "Uploads saved in saved: 1" in course.ctl("download", "lab", "saved", "--user", "zoe\u0308")
    course.grade("lab", "zo\u00eb".encode(), answer(10))
    assert "Several students" in course.refusal("regrade", "lab", "--user", "ZO\u00cb")
    assert course.grades("lab") == {"Zo\u00eb": 80, "zo\u00eb": 10}
    assert "blank" in course.post("lab", "\u00a0".encode(), answer(1)).text


@pytest.mark.parametrize("grade", ["+10", "17/-20", " 10", "0x10", "1e1", "5/0"])
def test_an_override_is_a_plain_grade(api, grade):
    assert "grade" in Course(api).refusal("override", "lab", "sam", grade, "--reason", "appeal")


def test_a_gradebook_for_moodle_has_nothing_above_the_maximum(api):
    course = Course(api)
    course.publish("lab")
    course.ctl("override", "lab", "sam", "110", "--reason", "extra credit")
    assert [course.table(*options)[0]["lab"] for options in ([], ["--moodle"])] == ["110", "100"]
    assert "--moodle" in course.run("grades").stderr
