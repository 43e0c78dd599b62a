"""Rosters, teams, adjustments and assistants."""
import csv
import io
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from course import Course, answer
from helpers import ANSWER_GRADER, make_zip, suite

PEOPLE = [["Username", "Name", "Email", "ID"], ["zoe", "O'Test, Zoë", "z@example.edu", "007"],
          ["kim", 'K; "Q"', "k@example.edu", "8"]]
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Lab (12),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"One, Student",501,00417,SAM,A,9.00,90.00
"Student, Test",599,,0a1b2c3d4e5f,A,,
"""
MOODLE = '\ufeff"First name","Last name","Email address",Groups\r\nStudent,One,sam@example.edu,"A, B"\r\n'


def post(course, text, route="/roster"):
    return course.api.call("POST", route, key=course.staff_key, user=None, files={"file": ("list.csv", text)})


def listed(course, *keys):
    people = course.api.get("/roster", key=course.staff_key).json()["people"]
    return [[person[key] for key in keys] for person in people]


def saved_untidily(chance):
    rows = [["Class list, spring"], []] * chance.randint(0, 1) + [
        [chance.choice([cell, cell.upper(), f" {cell} "]) for cell in PEOPLE[0]] + ["Notes"], [], PEOPLE[1], [""] * 4,
        PEOPLE[2], PEOPLE[1]]
    text = io.StringIO()
    csv.writer(text, delimiter=chance.choice(",;\t|"), lineterminator=chance.choice(["\n", "\r\n", "\r"]),
               quoting=chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerows(rows)
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


def test_a_roster_is_read_however_it_was_saved(api):
    course, chance = Course(api), random.Random(0)
    for _ in range(25):
        text = saved_untidily(chance)
        assert post(course, text).ok, text
        assert listed(course, "username", "name", "email", "id") == sorted(PEOPLE[1:]), text
    assert post(course, MOODLE).json()["by_email"]
    assert listed(course, "username", "name", "section") == [["sam@example.edu", "Student One", "A, B"]]
    for text, cause in (("name\nsam", "column named username"), ("username,name\n,Nobody", "Row 2 has no username"),
                        ('username\n\n"sam', "Row 3 has a quotation mark"), ("username\nZoë".encode("cp1252"), "UTF-8"),
                        (make_zip({"a": ""}), "workbook"), ("username,role\nsam,dean", "role in row 2"),
                        ("username,name\nsam,A\nSam,B", "Row 3 has the username of an earlier row"),
                        ("username\n" + "x\n" * 20001, "more than 20000 rows")):
        assert cause in post(course, text).json()["error"]
    assert listed(course, "username") == [["sam@example.edu"]]


def test_with_a_roster_the_gradebook_has_names_and_everybody(api):
    course = Course(api)
    course.publish("lab")
    course.grade("lab", "guest", answer(10))
    assert "Not on the roster, though they have handed work in: guest" in course.roster(CANVAS + "Two,502,,kim,B,,\n")
    course.grade("lab", "sam", answer(80))
    assert [(row["username"], row["name"], row["lab"]) for row in course.table()] == [
        ("SAM", "One, Student", "80"), ("guest", "", "10"), ("kim", "Two", "-")]
    assert course.ctl("grades", "lab", "--canvas").splitlines() == [
        '"Student","ID","SIS User ID","SIS Login ID","Section","lab"', '"Points Possible",,,,,100',
        '"One, Student","501","00417","SAM","A",80', '"guest",,,"guest",,10', '"Two","502",,"kim","B",']
    assert api.sql("SELECT username, name, grade FROM gradespool.gradebook WHERE course = %s ORDER BY 1", course.name,
                   login="auditor") == [("SAM", "One, Student", 80), ("guest", None, 10), ("kim", "Two", None)]

    # A number of the university's must not land in the column of Canvas's own.
    assert "with their work and grades kept: SAM, kim" in course.roster("username,id\nGuest,501")
    assert '"guest",,"501","guest",,10' in course.ctl("grades", "--canvas")
    assert course.grades("lab") == {"SAM": 80, "guest": 10}


def test_an_adjustment_stays_on_top_of_whatever_counts(api):
    course = Course(api)
    course.publish("lab", due="2025-01-10", close="2099-01-01", late_penalty={"percent": 50, "per": "once"})
    assert "applies once the student has a grade" in course.ctl("adjust", "lab", "sam", "+10", "--comment", "neat")
    assert course.grades("lab") == {"sam": None}
    course.grade("lab", "sam", answer(60))
    assert course.grades("lab") == {"sam": 40}
    course.grade("lab", "sam", answer(80))
    course.ctl("regrade", "lab")
    own = course.get("/assignments/lab/submissions", "sam")
    assert (own["grade"], own["adjustment"], own["adjustment_comment"]) == (50, 10, "neat")
    printed = course.ctl("adjust", "lab", "Sam", "-99.5", "--comment", "-1 for style")
    assert "sam, lab: 50% -> 0%" in printed and "replaces one of +10" in printed
    assert course.table("lab")[0]["adjustment_comment"] == "'-1 for style"
    assert "no effect" in course.ctl("override", "lab", "sam", "70", "--reason", "-")
    assert course.grades("lab") == {"sam": 70}
    course.ctl("override", "lab", "sam", "--remove")
    assert "0% -> 40%" in course.ctl("adjust", "lab", "sam", "--remove")
    assert "with a sign" in course.refusal("adjust", "lab", "sam", "10", "--comment", "x")
    assert "needs a comment" in course.refusal("adjust", "lab", "sam", "+10")


def test_a_team_shares_its_work_and_attempts_but_not_its_terms(api):
    course = Course(api)
    course.publish("lab", due="2025-01-10", close="2099-01-01", late_penalty={"percent": 50, "per": "once"}, attempts=3,
                   checks=True)
    course.grade("lab", "sam", answer(20))
    printed = course.teams("lab", "Group;Username\nRed;SAM\nred;kim\n;alone\nblue;lee")
    assert "teams: 2. Grades that changed: 0" in printed and "unless you share it: sam" in printed
    assert "check their spelling: kim, lee" in printed and course.grades("lab") == {"sam": 10}
    course.ctl("extend", "lab", "kim", "--due", "2098-01-01")
    course.ctl("adjust", "lab", "sam", "+1", "--comment", "-")
    job = course.grade("lab", "kim", answer(80))
    assert course.grades("lab") == {"sam": 41, "kim": 80} and course.job(job["id"], "sam")["result"]["score"] == 40
    assert api.get(f"/status/{job['id']}", key=course.key, user="lee").status_code == 403

    # One attempt is left, whoever takes it and however they race.
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda n: course.post("lab", ("sam", "kim")[n % 2], answer(90 + n)).json(), range(4))
    outcomes = [course.job(reply["job_id"], "sam")["outcome"] for reply in replies if "job_id" in reply]
    assert outcomes.count("graded") == 1 and course.post("lab", "kim", answer(1)).status_code == 403

    before = course.grades("lab")
    course.teams("lab", "username,team\nkim,blue\nlee,blue")
    assert course.grades("lab") == before and course.get("/assignments/lab/submissions", "lee")["attempts_left"] == 1
    printed = course.teams("lab", "username,team\nkim,b\nlee,b", "--share")
    assert "Grades that changed: 0" in printed  # since sam has a part in all of it
    printed = course.teams("lab", "username,team\nkim,b\nlee,b\nsam,b", "--share")
    assert f"lee, lab: no grade -> {before['kim'] / 2:g}%" in printed
    assert "second team" in post(course, "username,team\nkim,a\nKim,b", "/assignments/lab/teams").json()["error"]


def test_erasing_a_sender_leaves_their_team_its_work(api):
    course = Course(api)
    course.publish("lab")
    course.roster("username,name\nerased,Erased Name\nkim,")
    course.grade("lab", "erased", answer(10))
    course.teams("lab", "username,team\nerased,red\nkim,red")
    job = course.grade("lab", "erased", answer(70))
    course.ctl("adjust", "lab", "erased", "+1", "--comment", "erased comment")
    course.ctl("regrade", "lab", "--user", "erased")
    assert api.value("SELECT gradespool.student_erase('erased', %s)", course.name) == 1
    course.ctl("regrade", "lab")
    assert course.grades("lab") == {"kim": 70} and course.job(job["id"], "kim")["username"] is None
    assert "70%" in course.ctl("explain", job["id"]) and "(null)" not in course.ctl("explain", job["id"])
    rows = api.sql("SELECT username, detail FROM gradespool.audit_trail WHERE course = %s", course.name)
    assert "erased" not in json.dumps(rows).lower()
    assert api.sql("SELECT * FROM gradespool.audit_discrepancies WHERE job_id = %s", job["id"]) == []
    assert api.value("SELECT gradespool.student_erase('kim', %s)", course.name) == 1
    assert api.sql("SELECT * FROM gradespool.audit_discrepancies") == []
    assert api.value("SELECT intact FROM gradespool.audit_verify()")


@pytest.mark.parametrize("by_roster", [False, True])
def test_an_assistant_reads_adjusts_and_extends_under_their_name(api, monkeypatch, by_roster):
    course = Course(api)
    course.publish("lab", attempts=1)
    job = course.grade("lab", "sam", answer(50))
    course.roster("username,role\nsam,\nta,Teaching Assistant")
    if not by_roster:
        course.staff_key = api.new_key("assistant", course.name)
    monkeypatch.setenv("GRADESPOOL_PERSON", person := "ta" if by_roster else "visitor")
    course.ctl("adjust", "lab", "sam", "+5", "--comment", "-")
    course.ctl("extend", "lab", "sam", "--attempts", "1")
    assert course.grades("lab") == {"sam": 55} and f"by={person}" in course.ctl("explain", job["id"])
    assert "/pages/staff/" in course.ctl("open", "lab", "--print")
    for command in (["apply", course.registry("lab", ANSWER_GRADER)], ["override", "lab", "sam", "1", "--reason", "-"],
                    ["regrade", "lab"], ["release", "lab"], ["roster", "list.csv"], ["teams", "lab", "list.csv"]):
        assert "An assistant can" in course.refusal(*command)
    as_sam = {"key": course.staff_key, "user": "sam", "headers": {"X-Person": person}}
    assert api.post("lab", answer(99), **as_sam).status_code == 403
    assert api.call("POST", "/course-link", **as_sam).status_code == 403
    assert api.sql("SELECT action FROM gradespool.audit_trail WHERE course = %s AND person = %s ORDER BY id",
                   course.name, person) == [("adjustment_set",), ("extension_granted",)]
    monkeypatch.setenv("GRADESPOOL_PERSON", "sam")
    assert "as a student" in course.refusal("open")


def test_released_tests_stay_withheld_from_a_team_while_a_member_can_hand_in(api):
    course = Course(api)
    course.publish("lab", suite({"stdout": "a"}, {"stdout": "b", "visibility": "after_published"}), due="2025-01-10")
    course.teams("lab", "username,team\nsam,red\nkim,red")
    course.receive("lab", "kim", {"main.py": "print('a')"}, "2025-01-09")
    course.ctl("extend", "lab", "sam", "--due", "2099-01-01")
    course.ctl("release", "lab")
    job = course.grade("lab", "sam", {"main.py": "print('a') "})
    assert course.job(job["id"], "kim")["report"]["withheld"] == 1
    assert course.get("/assignments/lab/submissions", "kim")["grade"] == 100
    course.ctl("extend", "lab", "sam", "--remove")
    assert course.get("/assignments/lab/submissions", "kim")["grade"] == 50


def test_names_that_staff_wrote_find_their_students_in_any_letter_case(api):
    course = Course(api)
    course.publish("lab", due="2025-01-10", close="2099-01-01", late_penalty={"percent": 50, "per": "once"})
    course.ctl("extend", "lab", "Tom", "--due", "2098-01-01")
    course.roster("username,email\nKim,k@example.edu\nlee,l@example.edu\nTotal: 2")
    course.teams("lab", "Email address,Groups\nK@example.edu,G1\nNED,G1\nl@example.edu,No group\nTom,No group")
    course.roster("username")
    for user, percent in (("ned", 20), ("kim", 40), ("tom", 60), ("tom", 80)):
        course.grade("lab", user, answer(percent))
    assert course.grades("lab") == {"Kim": 20, "NED": 20, "Tom": 80}
    assert "several groups" in post(course, 'username,Groups\nsam,"A, G1"', "/assignments/lab/teams").json()["error"]

    form = {"files": {"file": ("answer.txt", "100")}, "key": course.staff_key, "user": None}
    earlier = {"username": "ned", "received": "2025-01-09"}
    assert "teammate" in api.call("POST", "/assignments/lab/hand-in", data=earlier, **form).json()["error"]
    receipt = api.call("POST", "/assignments/lab/hand-in", data=earlier | {"replace": "true"}, **form).json()
    course.job(receipt["job_id"], "ned")
    assert course.grades("lab") == {"Kim": 10, "NED": 10, "Tom": 80}
