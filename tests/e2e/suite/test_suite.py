"""The core of the suite format."""
import pytest

from helpers import ADDS, ADD_C, ECHO, by_name, detail, suite, verdicts
from stack import EXAMPLES

CAT = {"main.py": "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"}


def test_the_example_scores_as_it_says(local):
    right, wrong = local.grade_all(EXAMPLES / "c", EXAMPLES / "c/solution", EXAMPLES / "c/wrong/add.c")
    assert (right["score"], wrong["score"], wrong["max_score"], wrong["boundary"]) == (5, 4, 5, "outside_container")
    assert by_name(wrong)["large numbers"]["hint"] == "How large can an int be?"
    assert "hint" not in by_name(right)["large numbers"]


@pytest.mark.parametrize("build, files, message", [
    ({"kind": "c", "flags": "-ansi -Werror -pedantic"}, {"a.c": "// new\n" + ADD_C}, "a.c:1:1: error"),
    ("python", {"main.py": "print(1"}, "SyntaxError"),
    ("make", {"Makefile": "all:"}, "make built no program"),
    ("make", {"Makefile": "all: a b", "a.c": ADD_C, "b.c": "int main() {}"}, "Name the one to test 'main'"),
])
def test_code_that_does_not_build_scores_zero(local, build, files, message):
    report = local.grade(suite(ADDS, build=build), files)
    assert (verdicts(report), report["score"], report["build"]["ok"]) == (["build_failed"], 0, False)
    assert message in report["build"]["log"]


@pytest.mark.parametrize("build, files, message", [
    ("c", {"notes.txt": "x", "b.py": "x"}, "Your submission lacks a C file. It holds b.py, notes.txt."),
    ("make", {"a.c": "x"}, "Your submission lacks a Makefile. It holds a.c."),
    ("python", {"a.py": "x", "b.py": "x"}, "Your submission lacks main.py. It holds a.py, b.py."),
    ("make", {"a/Makefile": "x", "b/Makefile": "x"}, "Your submission holds both a/Makefile and b/Makefile. Keep one."),
])
def test_a_missing_or_ambiguous_file_is_no_zero(local, build, files, message):
    report = local.grade(suite(ADDS, build=build), files)
    assert (report["fault"], report["score"], report["error"]) == ("submission", None, message)


def test_a_tool_that_the_image_lacks_is_no_zero(local):
    report = local.grade(suite(ADDS, build={"run": "absent-interpreter main.py"}), ECHO)
    assert (report["fault"], report["score"]) == ("grader", None) and "cannot run absent-interpreter" in report["log"]


def test_the_default_comparison_forgives_only_line_ends_and_trailing_space(local):
    outputs = {"a\nb\n": True, "a \t\r\nb": True, "a\nb\n\n \n": True, " a\nb\n": False, "a\n\nb\n": False,
               "a\n": False,
               "a\nb\nc": False, "": False}
    tests = [{"stdin": output, "stdout": "a\nb\n", "compare": compare}
             for compare in ("trimmed", "exact") for output in outputs]
    passed = [verdict == "passed" for verdict in verdicts(local.grade(suite(*tests), CAT))]
    assert passed == list(outputs.values()) + [True] + [False] * 7


def test_arguments_arrive_as_they_were_written(local):
    words = ["", "two words", "$HOME", "'", "*", "007", "é"]
    files = {"show.py": "import sys; print(sys.argv[1:])"}
    assignment = suite({"args": words, "stdout": str(words)}, {"args": "a 'b c'", "stdout": "['a', 'b c']"})
    by_make = files | {"Makefile": "all:\nrun:\n\tpython3 show.py $(ARGS)"}
    assert [verdicts(report) for report in local.grade_all(assignment, files, by_make)] == [["passed"] * 2] * 2


def test_needs_skip_tests_and_name_what_to_fix_first(local):
    tests = by_name(local.grade(suite(
        {"name": "last", "stdin": "x", "stdout": "x", "needs": "middle"},
        {"name": "middle", "stdin": "x", "stdout": "x", "needs": ["fine", "first"]},
        {"name": "first", "stdin": "x", "stdout": "y"},
        {"name": "fine", "stdin": "x", "stdout": "x", "points": 0.1}), ECHO))
    assert [(test["verdict"], test["score"]) for test in tests.values()] == [
        ("skipped", 0), ("skipped", 0), ("wrong_output", 0), ("passed", 0.1)]
    assert tests["last"]["message"] == tests["middle"]["message"] == "Make 'first' pass first."


def test_files_saved_on_windows_give_the_same_tests(local):
    files = {"Assignment.YAML": b"\xef\xbb\xbfcompare: exact\r\ntests:\r\n  - cases: t\\*.in\r\n"
                                b"  - stdin: |\r\n      a\r\n    stdout: \"a\\n\"\r\n",
             "t/10.in": b"\xef\xbb\xbfa\r\n", "t/10.ans": "a\n", "t/9.in": "b\n", "t/9.out": b"\xef\xbb\xbfb\r\n"}
    report = local.grade(files, CAT)
    assert [(test["name"], test["verdict"]) for test in report["tests"]] == [
        ("t/9", "passed"), ("t/10", "passed"), ("test 3", "passed")]


def test_feedback_shows_where_output_first_differs(local):
    lines = [f"line {number}\n" for number in range(1, 100001)]
    tests = local.grade(suite(
        {"stdin": "héllo wurld", "stdout": "héllo world"},
        {"stdin": "a  b\n", "stdout": "a\tb\n"},
        {"stdin": "a", "stdout": "a\n", "compare": "exact"},
        {"stdin": "".join(lines[:50000] + lines[50001:]), "stdout": "".join(lines)},
        {"stdin": "x" * 5000 + "y", "stdout": "x" * 5000 + "z"},
        {"stdin": "a\n" * 5000, "stdout": "b\n" * 5000}), CAT)["tests"]
    assert [test["message"] for test in tests[:4]] == [
        "Your output differs at line 1, column 8.", "Your output differs at line 1, column 2: only spacing differs.",
        "Your output differs at line 1, column 2: only spacing differs.",
        "Your output differs at line 50001, column 10."]
    diffs = [detail(test, "Expected") for test in tests]
    assert diffs[1:3] == ["- a→b\n+ a··b\n", "- a\n+ a (no newline)\n"]
    assert diffs[3] == "  line 49999\n  line 50000\n- line·50001\n  line 50002\n  line 50003\n"
    assert diffs[4] == f"- …{'x' * 80}z\n+ …{'x' * 80}y\n"
    assert "- b\n" in diffs[5] and "+ a\n" in diffs[5] and diffs[5].count("\n") < 30


@pytest.mark.parametrize("text, message", [
    ("tests:\n  - stdout: x\n    limits: {time: 1}", "assignment.yaml:3: expected a time of up to 24h with its unit"),
    ("build: cpp\nbiuld: c", "assignment.yaml:2: unknown key 'biuld'; did you mean 'build'?"),
    ("build: pyton", "assignment.yaml:1: unknown kind of build 'pyton'; did you mean 'python'?"),
    ("build: {kind: python, libs: x}\ntests: [{exit: 0}]",
     "assignment.yaml:1: a build of kind 'python' takes no 'libs'"),
    ("tests:\n\t- stdout: x", "assignment.yaml:2: indent with spaces, not tabs"),
    ("tests:\n  - name: a", "assignment.yaml:2: this test checks nothing"),
    ("tests: []", "assignment.yaml:1: 'tests' takes a list of one test or more"),
    ("tests:\n  - cases: '*.in'", "assignment.yaml:2: no file of the assignment matches '*.in'"),
    ("tests:\n  - stdout: {file: ../x}", "assignment.yaml:2: '../x' must be a relative path"),
    ("tests:\n- {name: a, exit: 0}\n- {name: a, exit: 0}", "assignment.yaml:3: the name 'a' is taken by line 2"),
    ("tests:\n- {name: adds, exit: 0}\n- {needs: add, exit: 0}", "assignment.yaml:3: unknown test 'add'; did you mean"),
    ("tests:\n- {name: a, needs: b, exit: 0}\n- {name: b, needs: a, exit: 0}", "the needs of 'a' form a cycle"),
    ("tests:\n- {name: a, visibility: hidden, exit: 0}\n- {name: b, needs: a, exit: 0}",
     "'b' is shown sooner than 'a'"),
])
def test_mistakes_in_an_assignment_give_file_and_line(local, text, message):
    assert message in local.refusal({"assignment.yaml": text})
