"""Random terms, checked after each event against the model. The test is the API's caller and the only worker."""
import contextlib
import json
import random
import uuid
from datetime import datetime, timedelta, timezone

import psycopg2
import pytest

from course import Course
from helpers import Api
from model import BERLIN, Model, Work
from stack import Stack, credentials, describe_node

pytestmark = pytest.mark.promise_5

NAMES, STUDENTS = ["a", "b", "c"], ["ada", "bo", "cy"]
OUTCOMES = [0, 0, 50, 80, 100, 100, "unmet", "bad upload", "fault"]
WORKER = str(uuid.uuid4())


def report_of(outcome):
    if outcome in ("bad upload", "fault"):
        return {"status": "failed", "fault": "grader" if outcome == "fault" else "submission", "tests": []}
    report = {"status": "completed", "max_score": 100, "tests": []}
    return report | ({"score": 30, "unmet": "builds"} if outcome == "unmet" else {"score": outcome})


class Term:
    def __init__(self, api, cursor, seed):
        self.chance, self.cursor, self.schema = random.Random(seed), cursor, api.stack.schema
        self.course, self.model = Course(api), Model(late_days=seed % 4)
        self.heard = {}
        api.sql("SELECT gradespool.webhook_add('http://127.0.0.1:1/', %s)", self.course.name)
        for name in NAMES:
            self.change_policy(name, None)
            self.work_all()

    def call(self, function, *values):
        self.cursor.execute(f"SELECT * FROM gradespool.call_{function}(%s{', %s' * len(values)})",
                            (self.schema, *values))
        return self.cursor.fetchone()

    def ask(self, function, *values, student=None):
        caller = credentials(self.course.key, student) if student else credentials(self.course.staff_key)
        return self.call(f"api_{function}", json.dumps(caller), *values)[0]

    def change_policy(self, name, student):
        pick = self.chance.choice
        due = datetime.fromisoformat(pick(["2025-03-28", "2025-03-29", "2025-10-24"]) + pick([" 09:00", " 23:59"]))
        if name in self.model.policies:
            due = datetime.fromisoformat(self.model.policies[name]["due"]) + timedelta(pick([-1, 0, 1]))
        policy = self.model.policies[name] = {
            "due": f"{due:%F %R}", "close": f"{due + timedelta(pick([2, 4])):%F %R}", "attempts": pick([2, 9]),
            "grace_minutes": pick([0, 10]), "counts": pick(["best", "latest"]),
            "late_penalty": {"percent": pick([2, 25]), "most": pick([40, 100]), "per": pick(["day", "hour", "once"])}}
        settings = {"description": "", "enabled": True, "options": {}, "policy": policy,
                    "course": {"time_zone": "Europe/Berlin", "late_days": self.model.late_days}}
        return self.ask("publish", name, json.dumps(settings), b"files")["changes"]

    def submit(self, name, student):
        pick = self.chance.choice
        due = datetime.fromisoformat(self.model.policies[name]["due"]).replace(tzinfo=BERLIN).astimezone(timezone.utc)
        at = due + timedelta(days=self.chance.randint(-1, 4), hours=pick([0, 0, 1, -1, 7]),
                             seconds=pick([59, 60, 659, 660]))
        job_id = uuid.uuid4().hex
        self.cursor.execute(
            "SELECT gradespool.call_api_submit(%s, %s, %s, %s, 'work.zip', %s, NULL, 1, 'grade', NULL, "
            "make_interval(secs => extract(epoch FROM now() - %s) - 0.5))",
            (self.schema, json.dumps(credentials(self.course.key, student)), job_id, name, job_id.encode(), at))
        refusal = self.cursor.fetchone()[0].get("refusal")
        assert refusal == self.model.refusal(name, student, at)
        if not refusal:
            self.model.work.append(work := Work(job_id, name, student, at))
            work.is_conditional = not self.model.has_attempt(work)

    def cancel(self, name, student):
        for work in self.model.of(name, student)[-1:]:
            was_cancelled = "refusal" not in self.ask("cancel", work.job_id, student=student)
            assert was_cancelled == (work.outcome in (None, "cancelled"))
            if work.outcome is None:
                work.record("cancelled")

    def extend(self, name, student):
        days = self.model.extensions[name, student] = self.model.extensions.get((name, student), 0) + 1
        typed = student.upper() if self.model.of(name, student) else student
        return self.ask("extend", name, json.dumps({"username": typed, "days": days}))["changes"]

    def end_extension(self, name, student):
        self.model.extensions.pop((name, student), None)
        return self.ask("extend", name, json.dumps({"username": student, "remove": True}))["changes"]

    def override(self, name, student):
        ask = {"remove": True}
        if self.model.overrides.pop((name, student), None) is None:
            self.model.overrides[name, student] = 65
            ask = {"grade": 65, "reason": "appeal"}
        return self.ask("override", name, json.dumps(ask | {"username": student}))["changes"]

    def note_refused(self):
        """Conditional submissions whose turn has come, with no attempt left."""
        for work in self.model.work:
            if work.told is None and "result" in self.ask("status", work.job_id)["job"]:
                assert work.is_conditional and not self.model.has_attempt(work)
                work.record("cancelled")

    def work_once(self, name=None, student=None, verdicts=None):
        claim = self.call("worker_claim", WORKER, describe_node())
        self.note_refused()
        if claim and claim[3] is None:
            self.call("worker_record_version", WORKER, claim[0], claim[1], b"", "", 0)
        elif claim:
            [work] = [each for each in self.model.work if each.job_id == claim[3]]
            is_closed = self.model.is_closed(work.assignment, work.student, work.at)
            assert work.told is not None or not work.is_conditional or is_closed or self.model.has_attempt(work)
            outcome = verdicts[work.job_id] if verdicts and claim[6] == "whole" else self.chance.choice(OUTCOMES)
            self.cursor.execute("SELECT run_id FROM gradespool.queue WHERE id = %s", (claim[0],))
            [run] = self.cursor.fetchone()
            self.call("worker_record_run", WORKER, claim[0], claim[1], json.dumps(report_of(outcome)))
            work.record(outcome, run)
        return None if name else claim

    def work_all(self, verdicts=None):
        while self.work_once(verdicts=verdicts):
            pass

    def regrade(self, name, student):
        """Whatever `latest` leaves out, the grades must be those of a regrade of everything."""
        verdicts = {work.job_id: self.chance.choice([10, 60, 90, "unmet"]) for work in self.model.work}
        is_latest = self.chance.random() < 0.6
        if is_latest:
            self.work_all()
        self.ask("regrade", name, json.dumps({"latest": is_latest}), uuid.uuid4().hex)
        self.cancel(name, student)
        self.work_all(verdicts)
        before = self.model.gradebook()
        kept = {work.job_id: work.outcome for work in self.model.work}
        for work in self.model.work:
            if work.assignment == name:
                work.record(verdicts[work.job_id])
        assert self.model.gradebook() == before
        for work in self.model.work:
            work.outcome = kept[work.job_id]

    def listen(self):
        while deliveries := self.call("worker_errands_take", 32)[0]:
            for delivery in deliveries:
                event = json.loads(delivery["body"])
                self.heard[event["assignment_id"], event["username"]] = event["grade"]
                self.call("worker_errand_end", json.dumps(delivery["ticket"]), '{"status": 204}')

    def check(self):
        book = self.model.gradebook()
        self.cursor.execute("SELECT assignment, username, grade::float, late_days_used, attempts "
                            "FROM gradespool.gradebook WHERE course = %s", (self.course.name,))
        rows = self.cursor.fetchall()
        assert {row[:2]: row[2:4] for row in rows if row[2] is not None} == book
        for name, student, _, _, attempts in rows:
            assert attempts == sum(each.costs_attempt() for each in self.model.of(name, student))
        self.listen()
        assert {key: grade for key, grade in self.heard.items() if grade is not None} == grades_in(book)

    def check_own_view(self, name, student):
        own = self.ask("submissions", name, student=student)
        scores = [job["result"]["score"] for job in own["submissions"] if job.get("result", {}).get("counts")]
        assert own["grade"] == grades_in(self.model.gradebook()).get((name, student))
        assert (own["best_score"], own["latest_score"]) == (max(scores, default=None), next(iter(scores), None))
        if (name, student) not in self.model.overrides:
            assert own["grade"] == own[self.model.policies[name]["counts"] + "_score"]


def grades_in(book):
    return {key: grade for key, (grade, _) in book.items()}


@pytest.fixture
def workerless():
    """One for each term, so that a seed repeats whichever ran before it."""
    with Stack() as stack:
        stack.stop("graderd")
        yield stack


@pytest.mark.parametrize("seed", [2, 3, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 1, *range(4, 12)))])
def test_a_term_follows_the_manual(workerless, tmp_path, seed):
    with contextlib.closing(psycopg2.connect(workerless.database(), options="-c synchronous_commit=off")) as connection:
        connection.autocommit = True
        term = Term(Api(workerless, tmp_path), connection.cursor(), seed)
        events = [term.submit] * 8 + [term.work_once] * 6 + [
            term.cancel, term.extend, term.end_extension, term.override, term.change_policy, term.regrade]
        for _ in range(150):
            name, student = term.chance.choice(NAMES), term.chance.choice(STUDENTS)
            before = grades_in(term.model.gradebook())
            changes = term.chance.choice(events)(name, student)
            after = grades_in(term.model.gradebook())
            if changes is not None:
                listed = {(each["assignment_id"], each["username"]): (each["before"], each["after"])
                          for each in changes}
                moved = {key: (before.get(key), after.get(key)) for key in before | after}
                assert listed == {key: pair for key, pair in moved.items() if pair[0] != pair[1]}
            term.check()
            term.check_own_view(name, student)
        term.work_all()
        term.check()
