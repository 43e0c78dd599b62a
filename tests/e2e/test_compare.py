import pytest

from helpers import suite, verdicts

CAT = {"run": "cat"}
ANY = {"x.txt": "x"}
CHECKER = """
    import os, sys
    given, expected, actual = (open(path).read() for path in sys.argv[1:4])
    assert not os.path.exists("x.txt"), "the student's files are here"
    print({"right": "1", "half": "0.5 Half way, with " + expected, "wrong": "0", "nonsense": "yes"}[actual])
"""


@pytest.mark.parametrize("compare, expected, right, wrong", [
    ("tokens", "1 2\n3", [" 1\n\n2  3 \n"], ["1 2", "1 2 3 4", "1 2 3.0", "12 3"]),
    ({"ignore_case": True}, "Élan Vital\n", ["éLAN vital"], ["elan vital", "élan  vital"]),
    ({"tolerance": 0.01}, "x 100 0.5", ["x 101 0.51", "x 1e2 .495"],
     ["x 102 0.5", "y 100 0.5", "x nan 0.5", "x 100 0.5x"]),
    ("contains", "b\nc\n", ["a\nb \r\nc and d"], ["b c", ""]),
    ("regex", r"^total: \d+$", ["x\r\ntotal: 12\r\n"], ["total: 1a", "subtotal: 1"]),
    ({"kind": "regex", "ignore_case": True}, r"\D\S", ["Ab"], ["1 "]),
    ("any_order", "a\nb\na\n", ["b \na\na", "a\na\nb\n\n"], ["a\nb\nb", "a\nb", "a\na\nb\nc"]),
], ids=str)
def test_each_comparison_forgives_just_what_it_says(local, compare, expected, right, wrong):
    report = local.grade(suite(*({"stdin": text, "stdout": expected} for text in right + wrong), compare=compare,
                               build=CAT), ANY)
    assert verdicts(report) == ["passed"] * len(right) + ["wrong_output"] * len(wrong)


def test_a_checker_gives_partial_credit_apart_from_the_students_files(local):
    tests = [{"stdin": text, "stdout": "this", "points": 3} for text in ("right", "half", "wrong")]
    report = local.grade(suite(*tests, compare={"checker": "check.py"}, build=CAT) | {"check.py": CHECKER}, ANY)
    assert [(test["score"], test.get("message")) for test in report["tests"]] == [
        (3, None), (1.5, "Half way, with this"), (0, "Your output is not right.")]


def test_a_checker_may_be_a_compiled_folder_and_needs_no_expected_text(local):
    files = {"check/main.c": '#include <stdio.h>\n'
                             'int main(int c, char **v) { printf("%d", getc(fopen(v[3], "r")) == *v[4]); }'}
    tests = [{"args": "-", "stdin": text} for text in "-+"]
    assert verdicts(local.grade(suite(*tests, compare={"checker": "check"}, build=CAT) | files,
                                ANY)) == ["passed", "wrong_output"]


@pytest.mark.parametrize("output, cause",
                         [("crash", "KeyError: 'crash'"), ("nonsense", "must print a number from 0 to 1")])
def test_a_checker_that_fails_is_the_graders_fault(local, output, cause):
    report = local.grade(suite({"stdin": output}, compare={"checker": "check.py"}, build=CAT) | {"check.py": CHECKER},
                         ANY)
    assert (report["fault"], report["score"]) == ("grader", None) and cause in report["log"]


def test_a_pattern_that_runs_away_is_the_graders_fault(local):
    report = local.grade(suite({"stdin": "a" * 60 + "b", "stdout": "^(a|a)+$", "compare": "regex"}, build=CAT), ANY)
    assert (report["fault"], report["score"]) == ("grader", None)
    assert "assignment.json:" in local.refusal(suite({"stdout": "(", "compare": "regex"}))


def test_exit_status_error_output_and_written_files_are_judged(local):
    program = {"main.py": """
        import os, sys
        print("warning", file=sys.stderr)
        open("out.txt", "w").write(open("in.txt").read().upper())
        os.symlink("/etc/passwd", "link"), os.mkfifo("pipe")
        sys.exit(2)
    """}
    report = local.grade(suite({"files": {"in.txt": "a"}, "exit": "any", "tests": [
        {"exit": 2, "stderr": "warning", "writes": {"out.txt": "A"}}, {"exit": 3}, {"stderr": "error"},
        {"writes": {"out.txt": "B"}}, {"writes": {"link": ""}}, {"writes": {"pipe": ""}}]}), program)
    assert [test.get("message") for test in report["tests"]] == [
        None, "Your program exited with status 2 instead of 3.", "Your error output differs at line 1, column 1.",
        "Your out.txt differs at line 1, column 1.", "Your program did not write the file link.",
        "Your program did not write the file pipe."]
