"""The rules of docs/course.md, with Python's calendar, and nothing of the product's."""
import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

BERLIN = ZoneInfo("Europe/Berlin")


@dataclass
class Work:
    """An outcome is a percentage, or "unmet", "bad upload", "fault" or "cancelled"."""
    job_id: str
    assignment: str
    student: str
    at: datetime
    told: object = None
    outcome: object = None
    is_conditional: bool = False
    scored_run: int = 0

    def costs_attempt(self):
        return self.told not in ("bad upload", "fault", "cancelled")

    def record(self, outcome, run=None):
        """Of several runs, the one that was asked for last stands, whichever ends last."""
        has_score = outcome not in ("bad upload", "fault")
        if run and run < self.scored_run:
            return
        if run and has_score:
            self.scored_run = run
        if self.outcome is None:
            self.told = self.outcome = outcome
        elif has_score and self.outcome != "cancelled":
            self.outcome = outcome


@dataclass
class Model:
    late_days: int
    policies: dict = field(default_factory=dict)
    extensions: dict = field(default_factory=dict)
    overrides: dict = field(default_factory=dict)
    work: list = field(default_factory=list)

    def of(self, name, student):
        return [each for each in self.work if (each.assignment, each.student) == (name, student)]

    def deadline(self, key, name, student, more_days=0):
        days = self.extensions.get((name, student), 0) + more_days
        return (datetime.fromisoformat(self.policies[name][key] + ":59") + timedelta(days)).replace(tzinfo=BERLIN)

    def arrival(self, name, at):
        return at - timedelta(minutes=self.policies[name]["grace_minutes"])

    def is_closed(self, name, student, at):
        return self.arrival(name, at) > self.deadline("close", name, student)

    def refusal(self, name, student, at):
        if self.is_closed(name, student, at):
            return "closed"
        used = sum(each.costs_attempt() for each in self.of(name, student) if each.told is not None)
        return "no_attempts" if used >= self.policies[name]["attempts"] else None

    def attempts_before(self, work):
        own = self.of(work.assignment, work.student)
        return sum(each.costs_attempt() for each in own[:own.index(work)])

    def has_attempt(self, work):
        return self.attempts_before(work) < self.policies[work.assignment]["attempts"]

    def earned(self, work, days_spent):
        late = self.policies[work.assignment]["late_penalty"]
        arrival = self.arrival(work.assignment, work.at)
        due = self.deadline("due", work.assignment, work.student, days_spent)
        if arrival <= due:
            return work.outcome
        units = {"day": math.ceil((arrival.astimezone(BERLIN) - due) / timedelta(1)), "once": 1,
                 "hour": math.ceil((arrival - due) / timedelta(hours=1))}
        return work.outcome * (100 - min(late["most"], late["percent"] * units[late["per"]])) / 100

    def grade(self, name, student, days_left):
        """The grade, and the late days that it takes: as few as give the most."""
        if (name, student) in self.overrides:
            return self.overrides[name, student], 0
        options = [max((self.earned(each, spent), -spent) for spent in range(days_left + 1))
                   for each in self.of(name, student)
                   if isinstance(each.outcome, int) and not self.is_closed(name, student, each.at)]
        if not options:
            return None, 0
        grade, spent = max(options) if self.policies[name]["counts"] == "best" else options[-1]
        return grade, -spent

    def gradebook(self):
        """A grade and its late days, for each assignment and student that has one."""
        book = {}
        for student in {each.student for each in self.work} | {student for _, student in self.overrides}:
            days_left = self.late_days
            for name in sorted(self.policies, key=lambda name: (self.policies[name]["due"], name)):
                grade, spent = self.grade(name, student, days_left)
                days_left -= spent
                if grade is not None:
                    book[name, student] = grade, spent
        return book
