import datetime
import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

from course import Course, answer
from helpers import ANSWER_GRADER, ECHO, make_tar, make_zip, suite
from pages import MARKUP, student_pages, visit


def hours_on(hours):
    return (datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(hours=hours)).strftime("%FT%TZ")


def work(percent):
    return "answer.txt", str(10 * percent)


def test_a_form_that_is_sent_again_makes_one_submission_and_leads_to_it(api):
    course = Course(api)
    course.publish("lab", attempts=2)
    form = student_pages(course, "sam", "lab")
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda _: form.send(file=work(50)), range(4)))
    assert "50%" in reports[0].ended().text
    assert {page.url for page in [*reports, form.send(file=work(50))]} == {reports[0].url}
    assert "Attempts left 1" in form.open("hand-in?id=lab").text

    # Going back and choosing another file is another submission, and the last may be sent twice too.
    last = form.send(file=work(70)).ended()
    assert form.send(file=work(70)).url == last.url != reports[0].url and course.grades("lab") == {"sam": 70}
    spent = form.open("hand-in?id=lab")
    assert "You have used all your attempts" in spent.text and not spent.forms
    refused = form.send(file=work(90))
    assert refused.status == 403 and "used all your attempts" in refused.text and form.url in refused.links


def test_the_form_says_what_handing_in_would_cost_and_the_report_what_it_did(api):
    course = Course(api, late_days=1)
    course.publish("lab", due=hours_on(-60), close=hours_on(99), late_penalty={"percent": 10}, cooldown="1h")
    course.publish("soon", open=hours_on(49), due=hours_on(99))
    course.publish("draft", enabled=False)
    listing = student_pages(course, "sam")
    rows = "lab Open for late work Due .* Not handed in soon Not open yet Due .* Not handed in$"
    assert re.search(rows, listing.text)
    assert listing.open("hand-in?id=draft").status == 404
    early = listing.open("hand-in?id=soon")
    assert "This assignment opens on" in early.text and "in 2 days" in early.text and not early.forms

    form = listing.open("hand-in?id=lab")
    assert "3 days late: it takes 1 late day, and 20% comes off" in form.text
    assert "The latest submission that has a grade" in form.text and "Pause between attempts 60 minutes" in form.text
    report = form.send(file=work(100)).ended()
    assert "80% 1000 of 1000 points · 3 days late: it takes 1 late day, and 20% comes off" in report.text
    assert "This is the submission that counts" in report.text and form.url in report.links
    resting = visit(api, form.url)
    assert "You can hand in again on" in resting.text and not resting.forms

    course.ctl("adjust", "lab", "sam", "-5", "--comment", MARKUP)
    assert f"Adjusted by -5 percentage points: {MARKUP}" in report.ended().text and "is 75%" in report.ended().text
    course.ctl("override", "lab", "sam", "60", "--reason", "private-reason")
    for page in (report.ended(), visit(api, form.url)):
        assert "set the grade to 60%" in page.text and "private-reason" not in page.text


def test_each_reason_for_no_score_has_its_own_words(api):
    course = Course(api)
    course.publish("lab", suite({"name": "needed", "stdin": "é·abc", "stdout": "é·abc", "required": True},
                                {"stdin": "b", "stdout": "b", "visibility": "hidden"},
                                {"stdin": "c", "stdout": "c", "visibility": "after_published"}))
    course.publish("exam", suite({"stdin": "b", "stdout": "b", "visibility": "after_published"}))
    form = student_pages(course, "sam", "lab")
    assert "Upload refused" in form.send(file=("work.zip", b"PK\3\4 cut short")).ended().text
    unmet = form.send(file=("main.py", "print('é·aXc')")).ended()
    assert "Required test failed" in unmet.text and "until 'needed' passes" in unmet.text
    assert re.findall("<(del|ins)>.*?</span>(.*)", unmet.reply.text) == [
        ("del", "é·a<mark>b</mark>c"), ("ins", "é·a<mark>X</mark>c")]
    assert "Only a check" in form.send(file=("main.py", ECHO["main.py"]), mode="check").ended().text
    graded = form.send(file=("main.py", ECHO["main.py"])).ended().text
    assert "100% provisional" in graded and "1 more test is withheld for now" in graded and "1 hidden test is" in graded
    assert re.search("100% provisional counts .* Only a check .* Required test failed .* Upload refused",
                     visit(api, form.url).text)
    assert "Score not shown yet" in form.open("hand-in?id=exam").send(file=("main.py", "print(1)")).ended().text


def test_students_read_the_task_and_the_handout_and_nothing_else_of_the_folder(api):
    course = Course(api)
    task = f"\ufeff# Task\r\n\r\n|a|b|\r\n|-|-|\r\n|1|2|\r\n\r\n{MARKUP}\r\n\r\n"
    task += "[run](javascript:alert(1)) ![p](handout/a%20b.png)"
    files = suite({"stdin": "a", "stdout": "a"}, starter="lib.py", solution="solution") | {
        "Readme.md": task, "lib.py": "# starter", "handout/a b.png": b"\x89PNG\0", "solution/main.py": ECHO["main.py"]}
    assert "students can read: README.md, a b.png, lib.py" in course.publish("lab", files, open=hours_on(1))
    early = student_pages(course, "sam", "lab")
    assert "Task" not in early.text and early.open("handout?id=lab&path=lib.py").status == 404

    course.publish("lab", files)
    page = visit(api, early.url)
    assert "<h2>Task</h2>" in page.reply.text and "<td>1</td>" in page.reply.text and "alert" not in page.reply.text
    [source] = re.findall('<img src="([^"]*)"', page.reply.text)
    picture = page.open(source.replace("&amp;", "&")).reply
    assert (picture.content, picture.headers["Content-Type"]) == (b"\x89PNG\0", "image/png")
    assert picture.headers["Content-Disposition"].startswith("attachment")
    assert page.open("handout?id=lab&path=lib.py").reply.text == "# starter"
    for path in ("solution/main.py", "assignment.json", "../assignment.json", ""):
        assert page.open(f"handout?id=lab&path={path}").status == 404
    autograder = {"run_autograder": "#!/bin/sh\necho '{\"score\": 0}' >/autograder/results/results.json",
                  "README.md": "for staff"}
    assert "students can read" not in course.publish("theirs", autograder, max_score=1)


def test_students_see_the_files_that_they_sent_and_what_changed(api):
    course = Course(api)
    course.publish("lab", ANSWER_GRADER)
    first = answer(10) | {"same.c": "int same;", "gone.c": "int gone;", "edit.c": "int a;\r\nint b;\r\n"}
    second = answer(10) | {"same.c": "int same;", "edit.c": "int a;\nint c;\n", f"{MARKUP}.c": MARKUP, "data": b"\0"}
    course.grade("lab", "sam", {f"wrapped/{name}": text for name, text in first.items()})
    job = course.grade("lab", "sam", make_tar(second, links={"link": "same.c"}))
    files = student_pages(course, "sam").open(f"files?job={job['id']}")
    assert f"{MARKUP}.c" in files.text and "int same;" in files.text and "data not text" in files.text
    changes = files.open(f"changes?job={job['id']}")
    assert "gone.c removed" in changes.text and "same.c" not in changes.text
    assert "int <mark>c</mark>;" in changes.reply.text
    assert "<img" not in files.reply.text + changes.reply.text
    with zipfile.ZipFile(io.BytesIO(files.open(f"files.zip?job={job['id']}").reply.content)) as unpacked:
        assert {name.partition("/")[2] for name in unpacked.namelist()} - {""} == set(second)

    damaged = course.grade("lab", "sam", make_zip(first)[:-30])
    assert "cannot be read" in files.open(f"files?job={damaged['id']}").text
    assert visit(api, job["report_url"]).open("files").status == 403
