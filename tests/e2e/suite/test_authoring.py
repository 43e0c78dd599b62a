import csv
import json
import os
import pty
import re
import subprocess

import jsonschema
import pytest
import yaml

from helpers import IS_FULL_SIZE, ECHO, ECHO_SUITE, suite
from stack import EXAMPLES, PROGRAMS, ROOT

KINDS = sorted(path.name for path in EXAMPLES.iterdir() if path.is_dir())
WITH_IMAGES = [path.parent.name for path in EXAMPLES.glob("*/setup.sh")]
# Each of those takes a minute to install its toolchain, so only `make test-examples` tries them all.
SLOW = {"cmake", "cpp", "efficiency", "web", *WITH_IMAGES}
TRIED = [kind for kind in KINDS if IS_FULL_SIZE or kind not in WITH_IMAGES or kind == "assembly"]
SCHEMA = ROOT / "docs/assignment.schema.json"


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind in SLOW)) for kind in TRIED])
def test_new_writes_an_assignment_that_passes_its_check(local, tmp_path, request, kind):
    if kind in WITH_IMAGES:
        request.getfixturevalue("base_image")
    assert local.run("new", kind, "lab", cwd=tmp_path).returncode == 0
    done = local.check(tmp_path / "lab")
    assert done.returncode == 0 and "solution: " in done.stdout, done.stdout + done.stderr
    assert "warning" not in done.stdout
    assert "File exists" in local.run("new", kind, "lab", cwd=tmp_path).stderr


def test_the_page_of_more_kinds_quotes_the_examples():
    examples = "".join(path.read_text() for path in EXAMPLES.glob("*/assignment.yaml"))
    quotes = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/kinds.md").read_text(), re.M | re.S)
    assert quotes and [quote for quote in quotes if quote not in examples] == []


def test_new_lists_its_kinds(local):
    assert local.run("new", "cobol").stderr.strip().split("the kinds are ")[1].split(", ") == KINDS


def test_the_published_schema_is_current_and_holds_the_examples(local):
    assert local.run("schema").stdout == SCHEMA.read_text(), "run: build/gradectl schema >docs/assignment.schema.json"
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    validator.check_schema(validator.schema)
    for path in EXAMPLES.glob("*/assignment.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for bad in ({}, {"tests": [{"stdot": 1}]}, {"tests": [{"limits": {"time": 1}}]}, {"build": "cobol", "tests": [{}]}):
        assert not validator.is_valid(bad)


def test_check_holds_samples_to_scores_percentages_and_verdicts(local):
    files = {"right.py": "print(input())", "half.py": "print('a')", "slow.py": "while True: pass"}
    tests = [{"stdin": text, "stdout": text} for text in "abc"]

    def check(samples):
        return local.check(suite(*tests, solution="right.py", samples=samples, limits={"time": "200ms"}) | files)
    assert check({"half.py": "33.33%", "slow.py": "time_limit", "right.py": 3}).stdout.count("ok  ") == 5
    failed = check({"half.py": 2})
    assert failed.returncode == 1 and "WRONG   half.py: 1/3, but expected 2" in failed.stdout


def test_check_flags_an_empty_submission_that_earns_points(local):
    tests = [{"source": {"forbid": {"loops": "any"}}}, {"stdout": "x"}]
    failed = local.check(suite(*tests, build="python"))
    assert failed.returncode == 1 and "WRONG   an empty submission: 1/2" in failed.stdout
    assert local.check(suite(*tests, build="python", empty_score=1)).returncode == 0


def test_a_class_is_graded_in_order_into_a_safe_spreadsheet(local, tmp_path):
    names = ["=cmd|x.py", 'Zoë, "Z".py'] + [f"s{n}.py" for n in range(10)] + ["broken.zip"]
    for number, name in enumerate(names):
        (tmp_path / name).write_text(f"import time; time.sleep({0.3 * (number == 0)}); print('hi' * {number % 2})")
    done = local.run("grade", "--csv", "grades.csv", local.place(ECHO_SUITE), *names, cwd=tmp_path)
    rows = list(csv.reader((tmp_path / "grades.csv").open(encoding="utf-8-sig")))
    assert (done.returncode, rows[0]) == (0, ["submission", "status", "score", "max_score", "error", "echoes"])
    assert [row[0] for row in rows[1:]] == ["'=cmd|x.py", *names[1:]]
    assert [row[2] for row in rows[1:]] == ["0", "1"] * 6 + [""] and "cannot be read" in rows[-1][4]


def test_colour_and_progress_are_for_terminals_only(local):
    command = [PROGRAMS / "gradectl", "grade", local.place(ECHO_SUITE), local.place(ECHO)]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "PASS  echoes (1/1)\n\nScore: 1/1\n"
    ours, theirs = pty.openpty()
    subprocess.run(command, stdout=theirs, stderr=theirs, env={"TERM": "xterm"}, check=True)
    shown = os.read(ours, 4096).decode()
    assert "1 of 1 tests" in shown and "\x1b[32mPASS" in shown


@pytest.mark.parametrize("text", [
    "build: python\nlimits:~{time: 1s}\ntests: [{exit: 0}]", "tests:\n~~- exit: 0", "tests:\n  -~exit: 0",
    "tests:\n  - {exit:~0}", "tests:\n  - limits: {time: 1~s}", "tests:\n  - name:~a\n    exit: 0"])
def test_a_no_break_space_in_the_yaml_is_named(local, text):
    assert "line 2 has a no-break space" in local.refusal({"assignment.yaml": text.replace("~", "\u00a0")})


@pytest.mark.parametrize("bodies", [
    ['for (;;) printf("Hello");', 'puts("\\xff\\xfe");'],
    pytest.param(["", "abort();", "for (;;) memset(malloc(1 << 20), 1, 1 << 20);", 'unlink("greet"); chmod(".", 0);',
                  '\n#include "/dev/zero"\n', "signal(SIGTERM, SIG_IGN); for (;;) fork();"], marks=pytest.mark.slow),
], ids=["output", "crashes and hangs"])
def test_whatever_a_program_does_to_the_grader_py_example_costs_points(local, bodies):
    headers = "".join(f"#include <{name}.h>\n" for name in "signal stdio stdlib string sys/stat unistd".split())
    programs = [{"greet.c": f"{headers}int main(void) {{ {body} }}"} for body in bodies]
    for body, report in zip(bodies, local.grade_all(EXAMPLES / "grader-py", *programs)):
        assert report["score"] == 0 and report.get("fault") in (None, "submission"), (body, report)


@pytest.mark.slow
@pytest.mark.parametrize("kind, score", [("sql", 0), ("own-tests", 1.428571), ("efficiency", 2)])
def test_an_exported_example_gives_the_same_score(local, kind, score):
    """Its setup.sh holds the solution to full marks."""
    exported = local.grade(local.export(EXAMPLES / kind), EXAMPLES / kind / "wrong", options=["--image=host"])
    assert exported["score"] == score, exported
