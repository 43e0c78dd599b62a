import csv
import io
import json
import os
import subprocess
import uuid

from helpers import ANSWER_GRADER, make_zip, write_files
from stack import PROGRAMS, credentials

# What a worker would have stored, for tests that need many grades and no container.
STORE = """
    WITH s AS (
        INSERT INTO submissions (job_id, assignment_id, sender_id, key_id, upload_sha256, filename, size, mode,
                                 received_at)
        SELECT %s, a.id, student_enrol(a.course_id, %s), 1, '', 'work.zip', 0, 'grade', %s FROM assignments a
        WHERE a.id = %s RETURNING *),
    o AS (INSERT INTO owners SELECT assignment_id, sender_id, id FROM s),
    r AS (INSERT INTO runs (submission_id, version_id)
          SELECT s.id, a.live_version_id FROM s JOIN assignments a ON a.id = s.assignment_id RETURNING *)
    INSERT INTO results (run_id, submission_id, status, score, max_score, counts, report)
    SELECT id, submission_id, 'completed', %s, 100, true, %s FROM r;"""


def answer(percent):
    return {"answer.txt": str(10 * percent)}


class Course:
    """A new course on a stack, in Berlin, with its keys."""

    def __init__(self, api, **settings):
        self.api, self.name = api, f"course-{uuid.uuid4().hex[:8]}"
        self.key, self.staff_key = api.new_key("client", self.name), api.new_key("staff", self.name)
        self.settings = {"time_zone": "Europe/Berlin"} | settings

    def run(self, *arguments):
        keys = {"GRADESPOOL_KEY": self.key, "GRADESPOOL_STAFF_KEY": self.staff_key}
        return subprocess.run([PROGRAMS / "gradectl", *arguments], capture_output=True, text=True, cwd=self.api.folder,
                              env=os.environ | self.api.stack.environment() | keys)

    def ctl(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 1, done.stdout
        return done.stderr

    def registry(self, name, files=ANSWER_GRADER, **entry):
        write_files(self.api.folder / name, files)
        path = self.api.folder / "registry.json"
        path.write_text(json.dumps(self.settings | {"assignments": {name: {"enabled": True, **entry}}}, indent=1))
        return path

    def publish(self, *arguments, **entry):
        return self.ctl("apply", self.registry(*arguments, **entry))

    def roster(self, text):
        return self.ctl("roster", write_files(self.api.folder, {"list.csv": text}) / "list.csv")

    def teams(self, assignment, text, *options):
        return self.ctl("teams", assignment, write_files(self.api.folder, {"list.csv": text}) / "list.csv", *options)

    def id_of(self, assignment):
        return self.api.value("SELECT a.id FROM gradespool.assignments a JOIN gradespool.courses c ON c.id = "
                              "a.course_id "
                              "WHERE (c.name, a.name) = (%s, %s)", self.name, assignment)

    def post(self, assignment, user, upload):
        return self.api.post(assignment, upload, key=self.key, user=user)

    def get(self, path, user):
        return self.api.get(path, key=self.key, user=user).json()

    def job(self, job_id, user):
        """As the student sees it, once its withheld part has ended too."""
        self.api.finished(job_id, key=self.staff_key, user=None)
        return self.api.finished(job_id, key=self.key, user=user)

    def grade(self, assignment, user, upload):
        return self.job(self.api.submit(assignment, upload, key=self.key, user=user), user)

    def receive(self, assignment, user, upload, at):
        """The finished job or the refusal, for an upload that reached the web server at that time."""
        [(reply,)] = self.api.sql(
            "SELECT gradespool.call_api_submit(%s, %s, %s, %s, 'work.zip', %s, NULL, 5000, 'grade', NULL, "
            "make_interval(secs => extract(epoch FROM now() - %s::timestamptz)))",
            self.api.stack.schema, json.dumps(credentials(self.key, user)), uuid.uuid4().hex, assignment,
            make_zip(upload) if isinstance(upload, dict) else upload, at, login="api")
        return reply.get("refusal") or self.job(reply["job_id"], user)

    def store(self, rows):
        """Each row is an assignment, a student, a time and a percentage."""
        ids = {name: self.id_of(name) for name in {row[0] for row in rows}}
        self.api.sql("SET search_path = gradespool;" + STORE * len(rows), *(
            value for name, user, at, score in rows for value in (
                uuid.uuid4().hex, user, at, ids[name], score,
                json.dumps({"status": "completed", "score": score, "max_score": 100, "tests": []}))))

    def table(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.ctl("grades", *arguments))))

    def grades(self, assignment):
        return {row["username"]: None if row["grade"] == "-" else float(row["grade"]) for row in self.table(assignment)}
