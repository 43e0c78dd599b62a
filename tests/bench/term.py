"""A database with a million submissions, against an empty one. `make bench-term` runs this."""
import contextlib
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psycopg2

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from stack import Stack, describe_node, postgres_program  # noqa: E402

STUDENTS, ASSIGNMENTS, TRIES = 1500, 10, 3
SUBMISSIONS = 1_000_000
ROUNDS, CALLS = 10, 100
REPORT = json.dumps({"status": "completed", "score": 4, "max_score": 5, "tests": [
    {"name": f"test {number}", "verdict": "passed", "score": 1, "max_score": 1, "cpu_ms": 1} for number in range(5)]})

# Courses are copies of the first, and their submissions are interleaved as in a real term. A fifth are late.
LOAD = f"""
    SET search_path = gradespool;
    SET synchronous_commit = off;
    INSERT INTO courses (name) SELECT 'course' || n FROM generate_series(2, {{courses}}) n;
    INSERT INTO assignments (course_id, name) SELECT c.id, a.name FROM courses c, assignments a WHERE c.id > 1;
    INSERT INTO students (course_id, username)
    SELECT c.id, 'student' || n FROM courses c, generate_series(1, {STUDENTS}) n;
    CREATE TEMP TABLE planned AS
    SELECT row_number() OVER (ORDER BY name, try, random()) AS id, a.id AS assignment, p.id AS student,
           timestamptz '2025-01-10 12:00Z' + (substr(name, 4)::integer * 7 + try - 3
               + 3 * (random() < 0.2)::integer) * interval '1 day' AS at, floor(random() * 6) AS score
    FROM assignments a JOIN students p USING (course_id), generate_series(1, {TRIES}) try WHERE name <> 'live';
    INSERT INTO blobs SELECT sha256(int8send(id)), int8send(id) FROM planned;
    INSERT INTO submissions (job_id, assignment_id, sender_id, key_id, upload_sha256, stored_sha256, filename, size,
                             mode, received_at)
    SELECT left(md5(id::text), 22), assignment, student, 1, sha256(int8send(id)), sha256(int8send(id)), 'work.zip', 8,
           'grade', at FROM planned ORDER BY id;
    INSERT INTO owners SELECT assignment, student, id FROM planned ORDER BY id;
    INSERT INTO runs (submission_id, version_id) SELECT id, 1 FROM planned ORDER BY id;
    INSERT INTO results (run_id, submission_id, status, score, max_score, counts, report)
    SELECT id, id, 'completed', score, 5, true, '{{report}}' FROM planned ORDER BY id;
    SELECT audit_seal();
    VACUUM ANALYZE;
    CHECKPOINT;"""


def publish(stack):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "assignment.yaml").write_text("tests: [{stdout: hi}]")
        dates = {f"lab{n}": {"due": time.strftime("%F", time.gmtime(1736510400 + n * 7 * 86400)), "close": "2026-01-01",
                             "late_penalty": {"percent": 10}, "counts": "best"} for n in range(ASSIGNMENTS)}
        entries = dates | {"live": {"due": "2099-01-01", "attempts": 100}}
        Path(folder, ".registry").write_text(json.dumps({"time_zone": "Europe/Berlin", "late_days": 3, "assignments": {
            name: {"path": ".", "enabled": True, **entry} for name, entry in entries.items()}}))
        stack.gradectl("apply", Path(folder, ".registry"), check=True, stdout=subprocess.DEVNULL)
    stack.stop("graderd")


def timed(action, *arguments, **options):
    start = time.perf_counter()
    return action(*arguments, **options), time.perf_counter() - start


class Caller:
    """A platform and a worker, each on one connection."""

    def __init__(self, stack):
        self.stack, self.worker = stack, str(uuid.uuid4())
        self.web = http.client.HTTPConnection("127.0.0.1", stack.port)
        self.database = psycopg2.connect(stack.database("worker"))
        self.database.autocommit = True
        self.seconds = {"submit": [], "claim": [], "record": [], "status": []}

    def note(self, name, action, *arguments):
        outcome, seconds = timed(action, *arguments)
        self.seconds[name].append(seconds)
        return outcome

    def request(self, method, path, student, body=None):
        self.web.request(method, path, body, {"X-API-Key": self.stack.key, "X-Username": student,
                                              "Content-Type": "multipart/form-data; boundary=b"})
        return json.load(self.web.getresponse())

    def enter(self, function, *values):
        cursor = self.database.cursor()
        cursor.callproc(f"gradespool.call_{function}", [self.stack.schema, *values])
        return cursor.fetchone()

    def one_submission(self, student):
        form = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + os.urandom(20000) + b"\r\n--b--\r\n"
        job = self.note("submit", self.request, "POST", "/submit?assignment=live", student, form)["job_id"]
        claim = self.note("claim", self.enter, "worker_claim", self.worker, describe_node())
        self.note("record", self.enter, "worker_record_run", self.worker, *claim[:2], REPORT)
        assert self.note("status", self.request, "GET", f"/status/{job}", student)["job"]["result"]["score"] == 80


def compare(empty, loaded):
    callers = Caller(empty), Caller(loaded)
    for round_number in range(ROUNDS):
        for caller in callers:
            for call in range(CALLS):
                caller.one_submission(f"student{round_number * CALLS + call}")
    print("| Call | Empty, ms | Loaded, ms | Ratio |\n|---|---|---|---|")
    for name in callers[0].seconds:
        before, after = (1000 * statistics.median(caller.seconds[name]) for caller in callers)
        print(f"| {name} | {before:.2f} | {after:.2f} | {after / before:.2f} |")


def staff_and_auditor(stack):
    job = stack.psql("SELECT job_id FROM gradespool.submissions WHERE assignment_id = 1 LIMIT 1")
    for arguments in (["grades"], ["grades", "lab9"], ["leaderboard", "lab9"], ["explain", job],
                      ["extend", "lab0", "nobody", "--days", "1"]):
        runs = [timed(stack.gradectl, *arguments, check=True, capture_output=True) for _ in range(5)]
        print(f"gradectl {arguments[0]} {' '.join(arguments[1:2])}: {len(runs[0][0].stdout.splitlines())} lines, in "
              f"{runs[0][1]:.3f} s at first and a median of {statistics.median(seconds for _, seconds in runs):.3f} s")
    for call in ("student_erase('student7')", "audit_seal()", "audit_verify()"):
        print("{}: {} in {:.1f} s".format(call, *timed(stack.psql, f"SELECT gradespool.{call}")))


def dump_and_restore(stack):
    checkpoint = stack.psql("SELECT gradespool.audit_checkpoint()")
    questions = (f"SELECT * FROM gradespool.audit_verify('{checkpoint}'); SELECT count(*), md5(string_agg(g::text, '' "
                 "ORDER BY g)) FROM gradespool.gradebook g")
    archive = stack.folder / "dump"
    stack.psql("CREATE DATABASE restored")
    start = time.perf_counter()
    subprocess.run([postgres_program("pg_dump"), "-Fc", "-Z1", "-f", archive, stack.database()], check=True)
    subprocess.run([postgres_program("pg_restore"), "-j2", "-d", stack.database(name="restored"), archive], check=True)
    print(f"Dumped and restored in {time.perf_counter() - start:.0f} s")
    before, after = stack.psql(questions), stack.psql(f"ANALYZE; {questions}", "restored")
    assert before == after and before.startswith("t|"), (before, after)
    print(f"The same chain and gradebook in both:\n{after}")


def main():
    with contextlib.ExitStack() as stacks:
        empty, loaded = (stacks.enter_context(Stack()) for _ in range(2))
        for stack in (empty, loaded):
            publish(stack)
        courses = -(-SUBMISSIONS // (STUDENTS * ASSIGNMENTS * TRIES))
        _, seconds = timed(loaded.psql, LOAD.format(courses=courses, report=REPORT))
        print(loaded.psql("SELECT count(*) || ' submissions in ' || pg_size_pretty(pg_database_size('gradespool')) "
                          "FROM gradespool.submissions") + f", loaded in {seconds:.0f} s", flush=True)
        compare(empty, loaded)
        staff_and_auditor(loaded)
        dump_and_restore(loaded)


if __name__ == "__main__":
    main()
