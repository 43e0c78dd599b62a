"""`make bench-paths`: each other thing that users wait for, at one size and at ten times that."""
import contextlib
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench import TESTS, Api, Stack, make_zip
from course import Course
from helpers import ANSWER_GRADER, Local, suite

sys.path.append(str(TESTS / "e2e/lti"))

from lms import STUDENT, Platform  # noqa: E402

CAT = {"kind": "command", "run": "cat"}
RELAY = {"run_autograder": "#!/bin/sh\ncp submission/results.json results/"}
ANSWER = {"answer.txt": "1"}
JUDGE = """import sys
for n in range(int(open(sys.argv[1]).read())):
    print(n, flush=True)
    input()
sys.exit(42)
"""


def echoes(count, **keys):
    return suite(*({"name": f"t{n}", "stdin": f"{n}", "stdout": f"{n + n % 2}"} for n in range(count)),
                 build=CAT, **keys)


def grading(local, assignment, submission, command="grade"):
    paths = [local.place(assignment), *([local.place(submission)] if submission else [])]

    def run():
        done = local.run(command, *paths)
        assert done.returncode == 0 and "lacks" not in done.stdout, done.stdout + done.stderr
    return run


def local_paths(local):
    def lines(count, step=1):
        return "".join(f"line {n * step}\n" for n in range(count))

    def tests(count):
        return {"results.json": json.dumps({"tests": [{"score": 1, "max_score": 1, "output": "x" * 200}] * count})}

    def export(count):
        folder = local.place(suite({"exit": 0}, build=CAT, empty_score=1) | {"data": os.urandom(count << 20)})
        return lambda: local.run("export", "--gradescope", folder, "-o", local.folder / "out.zip", check=True)
    return {
        "grade: tests": (200, lambda n: grading(local, echoes(n), ANSWER)),
        "grade: MB in and out": (5, lambda n: grading(local, suite({"cases": "*.in"}, build=CAT) | dict.fromkeys(
            ("a.in", "a.out"), "123456789\n" * (n * 10 ** 5)), ANSWER)),
        "grade: lines that differ": (20000, lambda n: grading(local, suite({"cases": "*.in"}, build=CAT) | {
            "a.in": lines(n), "a.out": lines(n, 2)}, ANSWER)),
        "grade: files in the upload": (1500, lambda n: grading(local, echoes(1), make_zip(
            {f"d{k % 50}/f{k}.c": f'#include "f{k}.h"\n' for k in range(n)}))),
        "grade: MB in the upload": (20, lambda n: grading(local, echoes(1), make_zip(
            ANSWER | {"data": b"123456789\n" * (n * 10 ** 5)}))),
        "grade: lines under source rules": (5000, lambda n: grading(
            local, suite({"source": {"forbid": {"words": "goto"}}}, build="command"),
            {"a.c": "".join(f"int f{k}(int a) {{ return a; }}\n" for k in range(n))})),
        "grade, grader.py: files": (1500, lambda n: grading(local, ANSWER_GRADER, make_zip(
            ANSWER | {f"f{k}": "x" for k in range(n)}))),
        "grade, Gradescope: tests": (1000, lambda n: grading(local, RELAY, tests(n))),
        "check: tests": (200, lambda n: grading(local, echoes(n, empty_score=n), None, "check")),
        "export: MB": (5, export),
    }


def kinds(local):
    """Each loads its assignment too, and so runs the solution."""
    def solved(test, work, **more):
        files = {f"solution/{name}": text for name, text in work.items()}
        return grading(local, suite(test, solution="solution", limits={"time": "20s"}) | files | more, work)

    def cases(count):
        return "from work import f\n" + "".join(f"def test_{n}():\n    assert f({n}) == {n}\n" for n in range(count))

    def rows(count):
        return (f"CREATE TABLE t AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {count}) "
                "SELECT n, 'name ' || n AS name FROM r;")

    def notebook(count):
        cells = [{"cell_type": "code", "source": f"x{n} = {n}", "outputs": []} for n in range(count)]
        return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})

    def spinning(jobs):
        def prepare(count):
            paths = (local.place(suite(*[{"stdout": "1"}] * count, build="python")),
                     local.place({"a.py": "import time\nwhile time.process_time() < 0.05: pass\nprint(1)"}))
            return lambda: local.run("grade", f"--jobs={jobs}", *paths, check=True)
        return prepare
    work = {"work.py": "def f(n):\n    return n\n"}
    return {
        "pytest: cases": (20, lambda n: solved({"unit": "pytest", "files": "t.py"}, work, **{"t.py": cases(n)})),
        "own tests: cases": (20, lambda n: solved(
            {"own_tests": "test_f.py", "tests": [{"points": 1}, {"coverage": "100%"}]},
            work | {"test_f.py": cases(n)})),
        "sql: rows": (2000, lambda n: solved({"sql": "q.sql", "database": "d.sql"}, {"q.sql": "SELECT * FROM t"},
                                             **{"d.sql": rows(n)})),
        "judge: exchanges": (2000, lambda n: solved(
            {"judge": "judge.py", "stdin": str(n)},
            {"a.py": "import sys\nfor line in sys.stdin: print(1, flush=True)"}, **{"judge.py": JUDGE})),
        "notebook: cells": (100, lambda n: solved({"call": "x1", "returns": 1}, {"a.ipynb": notebook(n)})),
        "tests of 50 ms on one core": (10, spinning(1)),
        "tests of 50 ms on two": (10, spinning(2)),
    }


def served_paths(api, platform):
    classes = {}

    def graded(count):
        """A course in which so many students have been graded."""
        if count not in classes:
            course = Course(api)
            course.publish("lab", echoes(5, empty_score=5), leaderboard=True, attempts=9)
            jobs = [course.post("lab", f"s{n}", {"a": str(n)}).json()["job_id"] for n in range(count)]
            classes[count] = course, [course.job(job, f"s{n}") for n, job in enumerate(jobs)][-1]
        return classes[count]

    def staff(*words):
        return lambda count: (lambda course, job: lambda: course.ctl(*(
            word.replace("JOB", job["id"]).replace("NEW", os.urandom(4).hex()) for word in words)))(*graded(count))

    def page(url):
        return lambda: api.get("", url=url, key=None).raise_for_status()

    def link(kind):
        return lambda count: page(api.call("POST", f"/assignments/lab/{kind}-link", key=graded(count)[0].staff_key,
                                           user="s1").json()["url"])

    def submit(count):
        name, course = api.publish(echoes(1, empty_score=1)), Course(api)
        (api.folder / "upload.bin").write_bytes(os.urandom(count << 20))
        course.key = api.stack.key
        return lambda: course.ctl("submit", name, "upload.bin", "--user", os.urandom(4).hex())

    def launch(count):
        context = os.urandom(4).hex()
        platform.connect(context, graded(count)[0])
        return lambda: platform.launch("s1", STUDENT, context, "one", {"assignment": "lab"}).raise_for_status()

    def job_of(count):
        return api.grade(api.publish(echoes(count, empty_score=count)), ANSWER)
    return {
        "apply: tests": (200, lambda n: lambda: api.publish(echoes(n, empty_score=n))),
        "apply: MB": (10, lambda n: lambda: api.publish(echoes(1, empty_score=1) | {"data": os.urandom(n << 20)})),
        "submit: MB": (4, submit),
        "/status: tests": (200, lambda n: (lambda job: lambda: api.job(job["id"]))(job_of(n))),
        "report page: tests": (200, lambda n: page(job_of(n)["report_url"])),
        "upload page: students": (100, link("upload")),
        "overview page: students": (100, link("overview")),
        "LTI launch: students": (100, launch),
        "grades: students": (100, staff("grades", "lab")),
        "leaderboard: students": (100, staff("leaderboard", "lab")),
        "download: students": (100, staff("download", "lab", "NEW")),
        "explain: students": (100, staff("explain", "JOB")),
        "extend: students": (100, staff("extend", "lab", "NEW", "--attempts", "1")),
        "override: students": (100, staff("override", "lab", "NEW", "50", "--reason", "x")),
        "release: students": (100, staff("release", "lab")),
        "regrade: students": (100, staff("regrade", "lab")),
    }


def milliseconds(run):
    times = []
    while len(times) < 5 and sum(times) < 5:
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def main():
    print(f"{'':34}{'size':>8}{'takes':>12}{'ten times':>12}{'factor':>8}")
    with Stack() as stack, tempfile.TemporaryDirectory() as scratch:
        os.environ["GRADESPOOL_STATE"] = f"{scratch}/state"
        local, api = Local(Path(scratch)), Api(stack, Path(scratch))
        with contextlib.closing(Platform(api)) as platform:
            platform.register().raise_for_status()
            for name, (size, prepare) in (local_paths(local) | kinds(local) | served_paths(api, platform)).items():
                if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
                    continue
                small, large = (milliseconds(prepare(each)) for each in (size, 10 * size))
                print(f"{name:34}{size:8}{small:9.0f} ms{large:9.0f} ms{large / small:8.1f}", flush=True)


if __name__ == "__main__":
    main()
