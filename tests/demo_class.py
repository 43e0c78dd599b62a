"""A small made-up class on a stack, so that its pages have something to show."""
import datetime
import json

from sites import ROOT

EXAMPLES = ROOT / "graders/examples"


def class_work():
    """What each student hands in, in order. The first is the one whose link is printed."""
    right, too_narrow = ((EXAMPLES / "c" / sample / "add.c").read_text() for sample in ("solution", "wrong"))
    wordy = right.replace('printf("%lld', 'printf("Sum: %lld')
    broken = right.replace("a + b);", "a + b)")
    return [[broken, too_narrow], [right], [too_narrow, right], [too_narrow], [wordy], [right], [broken], [too_narrow],
            [right], [], [], []]


def fill(stack):
    """Returns the addresses of a student's pages and of the staff's."""
    def run(*arguments):
        return stack.gradectl(*arguments, check=True, capture_output=True, text=True).stdout

    def write(name, text):
        (stack.folder / name).write_text(text)
        return stack.folder / name

    due = datetime.date.today() + datetime.timedelta(days=3)
    policy = {"due": str(due), "close": str(due + datetime.timedelta(days=3)), "late_penalty": {"percent": 10}}
    entry = {"path": str(EXAMPLES / "c"), "description": "Add two integers, in C", "enabled": True, **policy}
    run("apply", write("registry.json", json.dumps({"time_zone": "UTC", "assignments": {"add": entry}})))
    work = class_work()
    numbers = [f"{number:02}" for number in range(1, len(work) + 1)]
    run("roster", write("roster.csv", "username,name\n" + "".join(f"s{each},Student {each}\n" for each in numbers)))
    for number, sources in zip(numbers, work):
        for source in sources:
            run("submit", "add", write("add.c", source), "--user", f"s{number}")
    run("adjust", "add", "s05", "+40", "--comment", "The sums are right; only the wording differs")
    run("extend", "add", "s10", "--days", "2", "--reason", "Was ill")
    return stack.link("/course-link", "s01"), run("open", "add", "--print").strip()
