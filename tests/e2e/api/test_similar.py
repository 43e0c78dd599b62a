"""Searches for similar submissions on the server, and their pages."""
import json
import re
import uuid

from course import Course
from helpers import make_zip, suite, write_files
from pages import link, staff_pages, student_pages, visit
from programs import OTHERS, PYTHON, named

STARTER = "import os\n\ndef banner(title):\n    line = '=' * len(title)\n    return os.linesep.join([line, title])\n"
LAB = suite({"name": "counts", "stdin": "b a b", "stdout": "b, a"}, starter="starter") | {"starter/main.py": STARTER}
ORIGINAL = named(PYTHON) + "run()\n"
COPY = named(PYTHON[::-1], "Two") + "runTwo()\n"


def hand_in(course, **sources):
    """In this order."""
    for user, source in sources.items():
        course.grade("lab", user, source if isinstance(source, (dict, bytes)) else {"lab/main.py": STARTER + source})


def search(course, *options):
    """The pairs that are nearly the same, and all pairs."""
    lines = [json.loads(line) for line in course.ctl("similar", "lab", "--json", *options).splitlines()]
    return [{(line["a"], line["b"]) for line in lines if line["score"] > least} for least in (0.9, 0)]


def found(course):
    return course.api.get("/assignments/lab/similar?wait=30", key=course.staff_key).json()


def test_staff_see_who_is_alike_until_they_are_erased(api):
    course = Course(api)
    course.publish("lab", LAB)
    hand_in(course, zoe=ORIGINAL, abe=COPY, cal=ORIGINAL, idle="", lazy="", broken=b"PK\3\4", dee=OTHERS[0],
            eve=OTHERS[1], fay={"main.py": STARTER + OTHERS[2], "old/unused.py": ORIGINAL})
    grades = course.grades("lab")
    page = staff_pages(course).open("similar?id=lab").send("similar").ended()
    assert "evidence for a person to weigh" in page.text and "compared 6 submissions. It passed over 3" in page.text
    assert re.search(r"usually \d+% alike.* 3 abe · cal · zoe Compare .* 100% alike stands out abe zoe", page.text)
    assert page.text.count("alike stands out") == 3 and "idle" not in page.text

    pair = visit(api, [url for url in page.links if "/pair?" in url][2])
    marked = "".join(re.findall("<mark>(.*?)</mark>", pair.reply.text, re.S))
    assert "for wordTwo in" in marked and "for word in" in marked and "linesep" in pair.text and "linesep" not in marked
    assert re.search(r"abe Handed in (?!.* first .* zoe).* zoe Handed in .* first ", pair.text)
    assert re.search(r"both share counts 3 students in the class .*\+ b.occurs.2.times", pair.text)
    assert course.grades("lab") == grades

    pair_view = pair.url.rpartition("/")[2]
    overview = visit(api, link(api, "/assignments/lab/overview-link", course.staff_key))
    assistant = staff_pages(course, key=api.new_key("assistant", course.name))
    for start in (student_pages(course, "abe"), overview, assistant):
        assert [start.open(view).status for view in ("similar?id=lab", pair_view)] == [403, 403]
    other = Course(api)
    other.publish("lab", LAB)
    assert search(other) == [set(), set()] and staff_pages(other).open(pair_view).status == 404

    api.sql("SELECT gradespool.student_erase('abe', %s)", course.name)
    assert "abe" not in visit(api, page.url).text and visit(api, pair.url).status == 404
    assert api.value("SELECT count(*) FROM gradespool.search_works WHERE texts::text LIKE '%%tallyTwo%%' "
                     "AND search_id IN (SELECT id FROM gradespool.searches WHERE assignment_id = %s)",
                     course.id_of("lab")) == 0
    api.sql("UPDATE gradespool.submissions SET stored_sha256 = NULL WHERE assignment_id = %s", course.id_of("lab"))
    assert found(course)["pairs"] == [] and "Submissions compared: 0" in course.ctl("similar", "lab")
    assert api.sql("SELECT person FROM gradespool.audit_trail WHERE course = %s AND action = 'similarity_searched' "
                   "ORDER BY id LIMIT 1", course.name) == [("teacher",)]


def test_attempts_earlier_courses_and_known_solutions_but_never_ones_own_work(api):
    earlier, course = Course(api), Course(api)
    for each in (earlier, course):
        each.publish("lab", LAB)
    hand_in(earlier, old=OTHERS[0], twin=OTHERS[0], again=OTHERS[1])
    hand_in(course, red=OTHERS[2], rose=OTHERS[2], again=OTHERS[1], heir=OTHERS[0], abe=COPY, zoe=ORIGINAL)
    hand_in(course, abe=OTHERS[3], zoe=ORIGINAL)
    course.teams("lab", "username,team\nred,one\nrose,one")
    alike, every = search(course)
    assert alike == set() and ("red", "rose") not in every
    assert search(course, "--attempts")[0] == {("abe", "zoe")}
    page = staff_pages(course).open("similar?id=lab")
    assert visit(api, next(url for url in page.links if "/pair?" in url)).text.count("Their first attempt came") == 1
    known = write_files(api.folder / "known", {"web/a.py": OTHERS[3]})
    assert search(course, "--known", known)[0] == {("abe", "known:web")}

    assert "not a copy" in course.refusal("similar", "lab", "--earlier")
    api.sql("SELECT gradespool.course_copied_from(%s, %s)", course.name, earlier.name)
    assert search(course, "--earlier")[0] == {("heir", f"{earlier.name}:old"), ("heir", f"{earlier.name}:twin")}
    page = staff_pages(course).open("similar?id=lab")
    pair = visit(api, next(url for url in page.links if "/pair?" in url))
    assert f"old in {earlier.name} Handed in" in pair.text and all(visit(api, url).status == 200 for url in pair.links)
    assert api.sql("SELECT detail ->> 'for_course' FROM gradespool.audit_trail WHERE course = %s "
                   "AND action = 'similarity_searched'", earlier.name) == [(course.name,)]
    api.sql("SELECT gradespool.course_copied_from(%s, NULL)", course.name)
    assert "old in" not in visit(api, pair.url).text
    page = staff_pages(course).open("similar?id=lab")
    assert "The known solutions: The archive cannot be read" in page.send("similar", ("a.zip", "PK")).ended().text
    assert "web known solution" in page.send("similar", ("a.zip", make_zip({"x/web/a.py": OTHERS[3]}))).ended().text


def test_a_search_outlives_its_worker_but_not_three(api):
    course = Course(api)
    course.publish("lab", LAB)
    hand_in(course, zoe=ORIGINAL, abe=COPY)
    for claims, state in ((2, "done"), (3, "failed")):
        api.sql("DELETE FROM gradespool.searches WHERE assignment_id = %s", course.id_of("lab"))
        api.sql("INSERT INTO gradespool.searches (id, assignment_id, with_attempts, with_earlier, worker_id, claims) "
                "VALUES (%s, %s, false, false, gen_random_uuid(), %s); NOTIFY gradespool_work",
                uuid.uuid4().hex, course.id_of("lab"), claims)
        assert found(course)["state"] == state
