import hashlib
import json
import re

import pytest

from course import Course, answer
from helpers import ANSWER_GRADER, make_zip
from stack import wait_until


def grader(change):
    return {"grader.py": ANSWER_GRADER["grader.py"].replace('int(open("answer.txt").read())', change)}


AT_LEAST_HALF = grader('max(500, int(open("answer.txt").read()))')


def test_a_dry_run_shows_what_a_regrade_then_does(api):
    course = Course(api)
    course.publish("lab")
    for student, percent in (("ada", 20), ("bo", 90), ("cy", 10), ("cy", 30)):
        job_id = course.grade("lab", student, answer(percent))["id"]
    course.grade("lab&mode=check", "ada", answer(1))
    course.ctl("override", "lab", "ada", "7/20", "--reason", "agreed in office hours")
    course.publish("lab", AT_LEAST_HALF)
    before = course.grades("lab")
    assert course.ctl("regrade", "lab", "--dry-run") == (
        "cy, lab: 30% -> 50%\nlab: submissions run on version 2: 4. Grades that would change: 1.\n")
    assert course.grades("lab") == before == {"ada": 35, "bo": 90, "cy": 30}
    assert course.job(job_id, "cy")["result"]["score"] == 30
    assert "version 2: 1. Grades that changed: 0" in course.ctl("regrade", "lab", "--user", "ada")
    assert course.ctl("regrade", "lab", "--latest") == (
        "cy, lab: 30% -> 50%\nlab: submissions run on version 2: 3. Grades that changed: 1.\n")
    assert course.grades("lab") == {"ada": 35, "bo": 90, "cy": 50}
    assert [job["result"]["score"] for job in course.get("/assignments/lab/submissions", "cy")["submissions"]] == [50,
                                                                                                                   10]
    assert course.ctl("override", "lab", "ada", "--remove") == "ada, lab: 35% -> 50%\nada: 50%\n"
    assert "no submission to regrade" in course.refusal("regrade", "lab", "--user", "nobody")


def test_a_failed_regrade_keeps_the_old_grade(api):
    course = Course(api)
    course.publish("lab", attempts=1)
    job_id = course.grade("lab", "sam", answer(70))["id"]
    course.publish("lab", grader("1 // 0"), attempts=1)
    done = course.run("regrade", "lab")
    assert done.returncode == 1 and f"sam, job {job_id}: failed through a fault of the grader" in done.stdout
    assert "ZeroDivisionError" in done.stdout and "ZeroDivisionError" in course.ctl("explain", job_id)
    job = course.job(job_id, "sam")
    assert (job["status"], job["result"]["score"], course.grades("lab")) == ("completed", 70, {"sam": 70})
    assert course.post("lab", "sam", answer(1)).status_code == 403


@pytest.mark.slow
def test_regrades_wait_behind_submissions_and_hold_no_student_up(own_api):
    api = own_api(graderd={"workers": 1})
    course = Course(api)
    course.publish("lab")
    old = course.grade("lab", "sam", answer(10))["id"]
    api.stack.stop("graderd")
    regrade = api.call("POST", "/assignments/lab/regrades", key=course.staff_key, json={}).json()
    assert course.job(old, "sam")["status"] == "completed"
    assert api.call("DELETE", f"/status/{old}", key=course.key, user="sam").status_code == 409
    new = course.post("lab", "sam", answer(20)).json()["job_id"]
    api.stack.start_graderd()
    assert api.get(f"/assignments/lab/regrades/{regrade['id']}?wait=30", key=course.staff_key).json()["changes"] == []
    assert api.sql("SELECT job_id FROM gradespool.run_history ORDER BY finished_at") == [(old,), (new,), (old,)]


def test_an_override_needs_a_reason_and_a_number(api):
    course = Course(api)
    course.publish("lab")
    assert "needs a reason" in course.refusal("override", "lab", "sam", "50")
    for grade in ("half", "1/0", "nan", "5 %"):
        assert "give either a grade" in course.refusal("override", "lab", "sam", grade, "--reason", "x")
    for body in ('{"username": "sam", "grade": "50", "reason": "x"}', '{"username": "", "remove": true}', "[", ""):
        assert api.call("POST", "/assignments/lab/override", key=course.staff_key, data=body).status_code == 400
    course.ctl("override", "lab", "sam", "87.5%", "--reason", "secret reason")
    own = course.get("/assignments/lab/submissions", "sam")
    assert own["grade"] == 87.5 and "secret" not in json.dumps(own)


def test_the_gradebook_is_csv_that_runs_no_formula(api):
    course = Course(api)
    course.publish("two", due="2099-02-01")
    course.publish("one", due="2099-03-01")
    course.store([("one", '=HYPERLINK("x")', "now", 12.5), ("two", "zoë, jr", "now", 100),
                  ("one", "zoë, jr", "now", 0)])
    course.ctl("grades", "--csv", "book.csv")
    assert (api.folder / "book.csv").read_bytes().decode() == (
        '\ufeff"username","two","one"\r\n"\'=HYPERLINK(""x"")","-",12.5\r\n"zoë, jr",100,0\r\n')


def test_download_keeps_each_student_in_a_folder_of_their_own(api):
    course = Course(api)
    course.publish("lab", counts="best")
    students = ["..", "../up", "a/b", "a%2Fb", "-rf", "x" * 255, "x" * 254 + "y"]
    uploads = {student: make_zip(answer(50 + number)) for number, student in enumerate(students)}
    for student, upload in uploads.items():
        api.grade("lab", upload, "../../evil.zip", key=course.key, user=student)
    course.grade("lab", "..", answer(1))
    assert course.ctl("download", "lab", "out") == "Uploads saved in out: 7.\n"
    saved = [path.read_bytes() for path in api.folder.glob("out/*/*")]
    assert sorted(saved) == sorted(uploads.values()) and len(list(api.folder.rglob("*.zip"))) == 7
    assert "File exists" in course.refusal("download", "lab", "out")
    assert course.ctl("download", "lab", "all", "--all", "--user", "..") == "Uploads saved in all: 2.\n"


def test_the_leaderboard_ranks_under_pseudonyms(api):
    course = Course(api)
    results = {"tests": [{"score": 1, "max_score": 1}, {"score": "HIDDEN", "max_score": 99, "visibility": "hidden"}],
               "leaderboard": [{"name": "seconds", "value": "VALUE", "order": "asc"}]}
    files = {"run_autograder": "#!/bin/sh\nn=$(cat submission/answer.txt)\n"
                               f"echo '{json.dumps(results)}' | sed 's/\"VALUE\"/'$n'/; s/HIDDEN/7/' "
                               ">results/results.json"}
    course.publish("lab", files)
    for student, seconds in (("ada", 30), ("bo", 4), ("cy", 30)):
        course.grade("lab", student, {"answer.txt": str(seconds)})
    board = re.findall(r"(\d)  (\w+-\w+-\w{6}) +100%  seconds: (\d+)", course.ctl("leaderboard", "lab"))
    assert [(rank, seconds) for rank, _, seconds in board] == [("1", "4"), ("2", "30"), ("2", "30")]
    assert "no leaderboard" in course.get("/assignments/lab/leaderboard", "bo")["error"]
    course.publish("lab", files, leaderboard=True)
    rows = course.get("/assignments/lab/leaderboard", "bo")["leaderboard"]
    assert [(row["name"], row["is_you"]) for row in rows] == [(name, rank == "1") for rank, name, _ in board]


def test_explain_prints_the_whole_history_and_nobody_elses(api):
    course = Course(api)
    terms = {"close": "2025-02-01", "late_penalty": {"percent": 10}}
    course.publish("lab", due="2025-01-10", **terms)
    job_id = course.receive("lab", "sam", answer(20), "2025-01-13 10:00+01")["id"]
    course.ctl("extend", "lab", "sam", "--days", "1", "--reason", "ill\x1b[2J")
    course.ctl("extend", "lab", "kim", "--days", "5", "--reason", "private")
    course.publish("lab", AT_LEAST_HALF, due="2025-01-11", **terms)
    course.ctl("regrade", "lab")
    text = course.ctl("explain", job_id)
    upload = api.get(f"/status/{job_id}/upload", key=course.key, user="sam").content
    for part in ("received 2025-01-13 10:00:00 CET, due 2025-01-12 23:59:59 CET", hashlib.sha256(upload).hexdigest(),
                 "completed, 200/1000\n    version 1", "completed, 500/1000, which stands\n    version 2",
                 "host@sha256:",
                 "due_at=2025-01-11T22:59:59+00:00 (was 2025-01-10T22:59:59+00:00)", "This job earns: 45%",
                 "The gradebook has 45%, from this job."):
        assert part in text
    assert re.findall(r"  (\w+):(?: |$)", text.partition("The audit log")[2], re.M) == [
        "course_changed", "policy_changed", "published", "submitted", "claimed", "result_recorded",
        "extension_granted", "policy_changed",
        "published", "regrade_started", "claimed", "result_recorded"]
    assert "private" not in text and "\x1b" not in text


def test_what_a_regrade_left_out_is_regraded_once_it_counts(api):
    course = Course(api)
    course.publish("lab", due="2025-02-01")
    for at in ("2025-01-05", "2025-01-20"):
        course.receive("lab", "sam", answer(30), at)
    course.publish("lab", grader("500"), due="2025-02-01")
    assert "version 2: 1." in course.ctl("regrade", "lab", "--latest")
    assert "are being regraded" in course.publish("lab", grader("500"), due="2025-01-10")
    wait_until(lambda: course.grades("lab") == {"sam": 50}, "the earlier submission's regrade")
