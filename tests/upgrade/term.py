"""Runs a short term on a release's programs, and saves its database for tests/e2e/ops/test_upgrade.py.

    sudo GRADESPOOL_PROGRAMS=/path/to/that/release/build /usr/bin/python3 tests/upgrade/term.py 0.9.0
"""
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent), str(HERE.parent / "e2e/lib")]

from course import Course  # noqa: E402
from each_format import task  # noqa: E402
from helpers import Api, suite  # noqa: E402
from stack import Stack, postgres_program, wait_until  # noqa: E402

# The whole of the image, so that it takes no room. It prints answer.txt, if there is one.
COPIER = r"""
    static long call(long number, long a, long b, long c) {
        __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
        return number;
    }
    void _start(void) {
        static char buffer[64];
        long file = call(2, (long)"answer.txt", 0, 0);
        call(1, 1, (long)buffer, file < 0 ? 0 : call(0, file, (long)buffer, sizeof buffer));
        call(60, 0, 0, 0);
    }"""

DOUBLES = "import sys\ndef double(n):\n    return {}\nif __name__ == '__main__':\n    print(double(int(sys.argv[1])))\n"
RIGHT, HALF_RIGHT = {"main.py": DOUBLES.format("2 * n")}, {"main.py": DOUBLES.format("n * n")}
# With each thing that is worked out at publishing, and stored.
SUITE = suite(
    {"name": "from the solution {0}", "args": ["{0}"], "stdout": {"from": "solution"}, "each": [2, 3]},
    {"generate": "cases.py:cases", "visibility": "hidden"},
    {"name": "checked", "args": [2], "compare": {"checker": "check.py"}},
    {"call": "double(5)", "returns": {"from": "solution"}, "visibility": "after_due_date"},
    {"unit": "unittest", "files": "test_double.py"},
    {"unit": "pytest", "files": "test_zero.py"},
    solution="solution") | {
    "solution/main.py": RIGHT["main.py"],
    "cases.py": "import random\ndef cases():\n    n = random.randrange(3, 999)\n"
                "    yield {'args': [n], 'stdout': 2 * n}\n",
    "check.py": "import sys\nprint(int(open(sys.argv[3], 'rb').read().strip() == b'4'))\n",
    "test_double.py": "import main, unittest\nclass T(unittest.TestCase):\n"
                      "    def test_one(self): self.assertEqual(main.double(1), 2)\n",
    "test_zero.py": "import main\ndef test_zero(): assert main.double(0) == 0\n"}
# Release 0.9.0 gave a program this input without its carriage return.
MEASURES = {"main.py": "import sys\nprint(len(sys.stdin.buffer.read()))\n"}
DATA = suite({"stdin": {"file": "in.bin"}, "stdout": {"from": "solution"}}, solution="main.py") | MEASURES | {
    "in.bin": b"ab\r\n"}
CASES = {"2": "4", "3": "6"}
LATE = {"close": "2099-01-01", "late_penalty": {"percent": 10}}


class Refuser(BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_error(500)

    def log_message(self, *ignored):
        pass


def tiny_image(folder):
    subprocess.run(["gcc", "-Os", "-static", "-nostdlib", "-s", "-xc", "-", "-o", folder / "copier"], input=COPIER,
                   text=True, check=True)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in ("bin/sh", "bin/show"):
            tar.add(folder / "copier", name)
    return archive.getvalue()


def hand_in(course, assignment, user, upload):
    job = course.grade(assignment, user, upload)
    assert job["status"] == "completed", job
    return job


def run_term(api, hook):
    course = Course(api, late_days=2)
    api.sql("SELECT gradespool.webhook_add(%s, %s)", hook, course.name)
    today = api.value("SELECT (now() AT TIME ZONE 'Europe/Berlin')::date")
    yesterday, three_days_ago = (str(today - timedelta(days)) for days in (1, 3))
    course.publish("suite", SUITE, due=three_days_ago, counts="best", attempts=5, leaderboard=True, **LATE)
    course.publish("grader-py", task("grader.py", "python", CASES), due=yesterday, **LATE)
    course.publish("gradescope", task("gradescope", "python", CASES), image="host")
    in_image = suite({"stdout": "42"}, build={"kind": "command", "command": ":", "run": "/bin/show"}, image="root.tar")
    course.publish("image", in_image | {"root.tar": tiny_image(api.folder)})
    course.publish("data", DATA)
    hand_in(course, "data", "sam", MEASURES)
    for assignment in ("suite", "grader-py", "gradescope"):
        for user, upload in (("sam", HALF_RIGHT), ("sam", RIGHT), ("Sam", HALF_RIGHT), ("Zoë", RIGHT), ("gone", RIGHT)):
            hand_in(course, assignment, user.encode(), upload)
    for user, number in (("sam", "42"), ("Sam", "41")):
        hand_in(course, "image", user, {"answer.txt": number})
    course.ctl("extend", "suite", "Zoë", "--days", "2", "--reason", "ill")
    course.ctl("extend", "suite", "never-came", "--attempts", "1")
    course.ctl("override", "gradescope", "Sam", "80", "--reason", "by appeal")
    course.publish("grader-py", task("grader.py", "python", CASES | {"0": "0"}), due=yesterday, **LATE)
    course.ctl("regrade", "grader-py", "--user", "Sam")
    course.ctl("regrade", "suite", "--dry-run")
    course.post("absent", "sam", RIGHT)

    api.sql("SELECT gradespool.audit_seal()")
    checkpoint = api.value("SELECT gradespool.audit_checkpoint()")
    api.sql("SELECT gradespool.student_erase('gone', %s)", course.name)
    name = api.value("SELECT name FROM gradespool.keys WHERE course = %s AND role = 'client'", course.name)
    rotated = api.value("SELECT gradespool.key_rotate(%s, interval '100 years')", name)
    wait_until(lambda: api.sql("SELECT 1 FROM gradespool.webhook_failures"), "a delivery to fail")
    api.stack.stop("graderd")
    waiting = course.post("suite", "Sam", RIGHT).json()["job_id"]
    return {"course": course.name, "old_key": course.key, "new_key": rotated, "staff_key": course.staff_key,
            "checkpoint": checkpoint, "waiting_job": waiting}


def main(release):
    with tempfile.TemporaryDirectory() as folder, Stack() as stack, HTTPServer(("127.0.0.1", 0), Refuser) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        facts = run_term(Api(stack, Path(folder)), f"http://127.0.0.1:{server.server_port}/hook")
        subprocess.run([postgres_program("pg_dump"), "-Fc", "-Z9", "-f", HERE / f"{release}.dump", stack.database()],
                       check=True)
    (HERE / f"{release}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
