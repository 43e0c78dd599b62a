"""The staff's pages."""
import csv
import io
import itertools
import re
import zipfile
from urllib.parse import quote

import pytest

from course import Course, answer
from helpers import ANSWER_GRADER, ECHO, make_zip, suite
from pages import MARKUP, crawl, link, staff_pages, student_pages, visit
from stack import ROOT

LAB = suite({"name": "first", "stdin": "a", "stdout": "a"},
            {"name": "secret-name", "stdin": "b", "stdout": "b", "visibility": "hidden", "points": 3})
BRITTLE = {"grader.py": """
    from result import GradingResult
    def grade_submission(path):
        number = int(open("answer.txt").read())
        print("x" * 3000)
        assert number > 100, f"cannot grade {number}"
        return GradingResult(number, 1000)
"""}


def usernames(page):
    return re.findall(r'<th scope="row"><a href="student\?name=([^&"]*)', page.reply.text)


def test_an_assignment_s_page_has_everybody_and_how_they_failed(api):
    course = Course(api)
    course.publish("lab", LAB)
    course.publish("strict", suite({"name": "needed", "stdin": "a", "stdout": "a", "required": True}))
    course.roster("username,name,role\nabsent,Zed,\nhalf,Émile,\nwhole,Adam,\nteacher,,staff")
    for user, source in (("whole", "pass"), ("whole", ECHO["main.py"]), ("half", "print('a')"), ("teacher", "pass")):
        course.grade("lab", user, {"main.py": source})
    page = staff_pages(course, "lab")
    assert "2 with a grade 1 handed nothing in 62.5% median" in page.text

    for user, source in (("also", "print('a') "), ("other", "print('z')"), ("broken", "print(")):
        job = course.grade("lab", user, {"main.py": source})
    page = visit(api, page.url)
    failures = r"1 student does not build\. secret-name 3 2 students, .*\+ a .* 1 student, .*\+ z .* first 1 "
    assert re.search(failures, page.text), page.text
    assert "absent Zed – Nothing handed in" in page.text and "secret-name" in page.open(f"job?job={job['id']}").text
    assert usernames(page.open("assignment?id=lab&sort=-grade")) == [
        "whole", "also", "half", "broken", "other", "teacher", "absent"]
    assert usernames(page.open("assignment?id=lab&sort=name"))[:3] == ["whole", "half", "absent"]
    for search, found in (("éMI", "half"), ("nothing", "absent")):
        assert usernames(page.open(f"assignment?id=lab&q={search}")) == [found]
    with zipfile.ZipFile(io.BytesIO(page.open("class.zip?id=lab").reply.content)) as unpacked:
        assert unpacked.read("whole/main.py").decode() == ECHO["main.py"] and len(unpacked.namelist()) == 12

    course.grade("strict", "half", {"main.py": "pass"})
    assert "half Émile Required test failed: needed" in page.open("assignment?id=strict").text


def test_faults_are_grouped_by_cause_until_they_are_mended(api):
    course = Course(api)
    course.publish("lab", BRITTLE)
    for user, percent in (("retries", 1), ("retries", 2), ("once", 3), ("mends", 4), ("mends", 50), ("set", 5)):
        course.grade("lab", user, answer(percent))
    course.ctl("override", "lab", "set", "1", "--reason", "-")
    page = staff_pages(course, "lab")
    assert "The work of 2 students could not be graded" in page.text and page.text.count("a fault of the grader") == 1
    assert re.search(r"grader once, retries The end of the latest log \[\d+ earlier characters", page.text)

    course.publish("lab", {"grader.py": BRITTLE["grader.py"].replace("> 100", "< 100")})
    assert course.run("regrade", "lab").returncode == 1
    assert "1 student: a fault of the grader mends (in a regrade)" in visit(api, page.url).text
    course.publish("lab", ANSWER_GRADER)
    course.ctl("regrade", "lab")
    assert "Open faults" not in visit(api, page.url).text


def test_a_course_runs_on_the_staff_s_forms_alone(api):
    course = Course(api)
    start = staff_pages(course)
    wrapped = make_zip({f"lab 1/{name}": text for name, text in ANSWER_GRADER.items()})
    assert "It passed" in start.open("publish").send("publish", ("a.zip", wrapped), assignment="lab").ended().text
    assert course.post("lab", "sam", answer(1)).status_code == 400
    rules = start.open("settings?id=lab")
    assert rules.send("settings", due="2025-01-10T12:00", close="2024-01-01").status == 400
    rules = rules.send("settings", enabled="true", time_zone="Asia/Tokyo", due="2025-01-10T12:00", attempts=1,
                       close="2025-01-20T12:00", percent=10, cooldown="10m")
    assert "Saved" in rules.send("settings").text
    assert api.sql("SELECT count(*) FROM gradespool.audit_trail WHERE course = %s AND action = 'policy_changed'",
                   course.name) == [(1,)]
    assert "Student One" in start.open("people").send("roster", ("r.csv", "username;name\nsam;Student One\nkim;")).text
    teams = start.open("teams?id=lab").send("teams", ("t.csv", "username,team\nsam,red\nkim,red"))
    assert "red kim, Student One" in teams.text

    sam = start.open("student?id=lab&name=sam")
    assert "had closed" in sam.send("hand-in", ("answer.txt", "500")).text
    handed = [sam.send("hand-in", ("answer.txt", "500"), received="2025-01-12T09:00").ended() for _ in range(2)]
    assert handed[0].url == handed[1].url and "handed in by the staff 40%" in handed[0].text
    assert "sam lab 40% 45%" in sam.send("extend", days=1, reason="was ill").text
    assert "sam lab 45% 47.5%" in sam.send("adjust", points="2.5", comment="neat").text
    assert "sam lab 47.5% 99%" in sam.send("override", grade="198/200", reason="appeal").text
    assert "sam lab 99% 47.5%" in sam.send("override", remove="true").text
    assert [sam.send("extend", days=each).status for each in ("1.5", "many")] == [400, 400]
    assert re.search("teacher override removed .* teacher extension granted", visit(api, sam.url).text)

    doubled = make_zip({"grader.py": ANSWER_GRADER["grader.py"].replace("1000", "500")})
    assert "It failed" in start.open("publish?id=lab").send("publish", ("a.zip", make_zip({"x": ""}))).ended().text
    assert start.open("publish").send("publish", ("a.zip", doubled), assignment="lab").status == 400
    assert "It passed" in start.open("publish?id=lab").send("publish", ("a.zip", doubled)).ended().text
    preview = start.open("assignment?id=lab").send("regrade").ended()
    assert "kim lab 40% 80% sam lab 47.5% 92.5%" in preview.text and course.grades("lab") == {"kim": 40, "sam": 47.5}
    assert preview.send("regrade").ended().url == preview.send("regrade").url
    assert list(csv.reader(io.StringIO(start.open("grades.csv?for=canvas").reply.content.decode("utf-8-sig")))) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "lab"], ["Points Possible", "", "", "", "", "100"],
        ["kim", "", "", "kim", "", "80"], ["Student One", "", "", "sam", "", "92.5"]]
    assert "Withhold them again" in start.open("assignment?id=lab").send("release").text
    assert api.sql("SELECT DISTINCT person FROM gradespool.audit_trail WHERE course = %s AND actor LIKE 'key:%%' "
                   "AND action <> 'refused'", course.name) == [("teacher",)]


VIEWS = sorted(set(re.findall(r'"(GET|POST)", VIEWS "([^"]+)"', (ROOT / "cgi-bin/routes.c").read_text())))
ACTIONS = re.findall(r'{"([\w-]+)", \w+, may_', (ROOT / "cgi-bin/pages/actions.c").read_text())


@pytest.mark.slow
@pytest.mark.promise_2
def test_no_view_gives_a_link_more_than_its_role_and_its_scope(api):
    course, other = Course(api), Course(api)
    for each in (course, other):
        each.publish("lab", LAB, attempts=9)
    course.publish("exam", LAB | {"README.md": "exam-secret"}, description="exam-secret")
    course.roster(f"username,name,role\nvictim,victim-name {MARKUP},\nhelper,,assistant")
    jobs = [course.grade(name, "victim", {"main.py": f"print('victim-code {number}')"})["id"]
            for number, name in enumerate(("lab", "lab", "exam"))]
    own = course.grade("lab", "sam", ECHO)
    regrade = api.call("POST", "/assignments/lab/regrades", key=course.staff_key, json={"dry_run": True}).json()["id"]
    api.get(f"/assignments/lab/regrades/{regrade}?wait=30", key=course.staff_key)

    def changes():
        return {row for row in api.sql("SELECT id, action, username FROM gradespool.audit_trail WHERE course = %s "
                                       "AND actor LIKE 'key:%%'", course.name)}

    def walk(url, assignment="lab", job=jobs[1]):
        """All that it could read, and which changes it made."""
        seen, before = "", changes()
        query = f"id={assignment}&job={job}&name=victim&username=victim&path=README.md&regrade={regrade}&number=1"
        for method, view in VIEWS:
            # Every form of the staff's has the same handler, so one of them tries each action.
            for action in (ACTIONS if view == "student" else ["adjust"]) if method == "POST" else [None]:
                fields = {"do": action, "username": "victim", "points": 1, "comment": "c", "attempts": 1, "grade": 1,
                          "reason": "r", "time_zone": "UTC", "released": "true"}
                form = {"files": {"file": ("a.csv", "username,team\nvictim,x")}, "data": fields} if action else {}
                page = visit(api, f"{url}/{view}?{query}", method, **form)
                assert page.status < 500 and page.status != 429, (view, page.text)
                if page.reply.headers["Content-Type"] == "application/zip":
                    with zipfile.ZipFile(io.BytesIO(page.reply.content)) as files:
                        seen += "".join(files.read(name).decode() for name in files.namelist())
                seen += page.reply.text
        return set(re.findall("victim-name|victim-code|exam-secret|secret-name", seen)), {
            row[1:] for row in changes() - before}

    def new_link(route, key, **who):
        """Each has another expiry, and so an allowance of its own in nginx."""
        return link(api, f"{route}?expires_in={next(seconds)}", key, **who)

    seconds = itertools.count(3600, 600)
    assert len(ACTIONS) == 11 and len(VIEWS) > 25
    assert walk(own["report_url"]) == (set(), set())
    only_lab = new_link("/assignments/lab/upload-link", course.staff_key, user="sam")
    assert walk(only_lab, "exam", jobs[2]) == (set(), set())
    assert walk(new_link("/course-link", course.key, user="sam")) == ({"exam-secret"}, {("submitted", "sam")})
    assert walk(new_link("/course-link", other.key, user="victim")) == (set(), set())
    assert walk(new_link("/staff-link", other.staff_key)) == (set(), set())
    everything = {"victim-name", "victim-code", "secret-name"}
    assert walk(new_link("/assignments/lab/overview-link", course.staff_key)) == (everything, set())
    read, changed = walk(new_link("/assignments/lab/overview-link", course.staff_key), "exam", jobs[2])
    assert not read & {"exam-secret", "victim-code"} and not changed
    everything.add("exam-secret")
    assert walk(new_link("/staff-link", course.staff_key, person="Helper")) == (everything, {
        ("adjustment_set", "victim"), ("extension_granted", "victim")})
    assert walk(new_link("/staff-link", api.new_key("assistant", course.name))) == (everything, set())


def test_no_page_is_broken_by_hostile_names_or_by_having_nothing_to_show(api):
    course = Course(api)
    empty = crawl(staff_pages(course)) | crawl(student_pages(course, "sam"))
    course.publish("lab", suite({"name": MARKUP, "stdin": "a", "stdout": MARKUP, "hint": MARKUP}), description=MARKUP)
    empty |= crawl(staff_pages(course, "lab")) | crawl(student_pages(course, "sam", "lab"))
    user = f"../{MARKUP}&id=x#\"'?=1+1"
    quoted = user.replace('"', '""')
    course.roster(f'username,name,section\n"{quoted}",=cmd {MARKUP},{MARKUP}\nabsent')
    course.teams("lab", f'username,team\n"{quoted}",{MARKUP}\nkim,{MARKUP}')
    for source in ("pass", f"print('{MARKUP}!')"):
        course.job(api.submit("lab", source.encode(), f"{MARKUP}.py", key=course.key, user=user), user)
    course.ctl("adjust", "lab", user, "+1", "--comment", MARKUP)
    known = make_zip({f"{MARKUP}{number}.py": f"print('{MARKUP}!')" for number in range(2)})
    staff_pages(course).open("similar?id=lab").send("similar", ("known.zip", known)).ended()
    full = crawl(staff_pages(course, person=MARKUP)) | crawl(student_pages(course, user))
    views = {re.sub(r".*/pages/\w+/[^/]+/?([\w.-]*).*", r"\1", url) for url in full}
    assert views >= {view for _, view in VIEWS} - {"start", "handout", "version", "regrade", "platform"}
    for url, page in (empty | full).items():
        assert page.status == 200 and page.reply.headers["Referrer-Policy"] == "no-referrer", url
        assert not page.is_html or not re.search(r"<img|\(null\)|nan%", page.reply.text), url
    assert "\"'=cmd" in next(page for url, page in full.items() if url.endswith("grades.csv")).reply.text
    assert "Grade in lab 1%" in staff_pages(course).open(f"student?id=lab&name={quote(user, '')}").text
