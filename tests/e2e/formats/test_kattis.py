"""Kattis's problem packages, as they are."""
import pytest

from helpers import by_name, detail, make_tar, verdicts
from stack import EXAMPLES

DOUBLE = "print(2 * int(input()))"
FIXED = "limits: {time_limit: 2}\n"
CURRENT = "problem_format_version: 2025-09\n"


def cases(folder, *numbers):
    return {f"data/{folder}/{n}.{ending}": f"{times * n}\n"
            for n in numbers for ending, times in (("in", 1), ("ans", 2))}


def programs(*codes):
    return [{"main.py": code} for code in codes]


def fails_on(number, code="print(0)"):
    return f"n = int(input())\nif n == {number}:\n    {code}\nelse:\n    print(2 * n)"


def scores(reports):
    return [report["score"] for report in reports]


GROUPS = cases("sample", 1) | cases("secret/a", 2, 3) | cases("secret/b", 987) | {
    "problem.yaml": "type: scoring\n",
    "data/testdata.yaml": "{on_reject: continue, range: 0 100, grader_flags: ignore_sample}",
    "data/secret/testdata.yaml": "grader_flags: first_error accept_if_any_accepted",
    "data/secret/a/testdata.yaml": "{on_reject: break, accept_score: 30, grader_flags: min}",
    "data/secret/b/testdata.yaml": "{on_reject: break, accept_score: 70, grader_flags: min}",
    "submissions/accepted/double.py": DOUBLE}
LINKS = {"data/secret/b/0.in": "../a/2.in", "data/secret/b/0.ans": "../a/2.ans"}


def test_groups_are_scored_and_their_data_stays_secret(local):
    folder = local.place(GROUPS)
    for path, target in LINKS.items():
        (folder / path).symlink_to(target)
    (folder / "data/generate.sh").symlink_to("../../tools/absent.sh")
    sample, third, leak, shared, broken, other = local.grade_all(
        folder, *programs(fails_on(1), fails_on(3), fails_on(987, "raise OSError(n)"), fails_on(2), "print("),
        {"answer.kt": "fun main() {}"})
    assert scores([sample, third, leak, shared, broken]) == [100, 70, 30, 0, 0] and third["max_score"] == 100
    assert detail(by_name(sample)["sample/1"], "Input") == "1\n"
    assert by_name(third)["secret/a"]["message"].startswith("Test 2 of 2: Your answer is wrong")
    assert verdicts(leak) == ["passed", "passed", "runtime_error"] and set(verdicts(broken)) == {"build_failed"}
    assert "details" not in leak["tests"][2] and "987" not in leak["tests"][2]["message"]
    assert list(shared["results"]["cases"]) == ["sample/1", "secret/a/2", "secret/b/0"]
    assert "takes a program in C, C++" in other["error"]


def test_an_archive_with_links_is_published_and_shows_students_no_case(api):
    (api.folder / "package.tar").write_bytes(make_tar({f"double/{path}": text for path, text in GROUPS.items()},
                                                      links={f"double/{path}": to for path, to in LINKS.items()}))
    job = str(api.grade(api.publish({}, path="package.tar"), *programs(fails_on(987))))
    assert "Test 2 of 2" in job and "secret/b/987" not in job


def test_the_current_format_shares_out_scores_and_knows_what_a_group_needs(local):
    package = cases("secret/a", 1, 2) | cases("secret/b/deep", 3, 4) | cases("secret/c", 5) | {
        "problem.yaml": CURRENT + FIXED + "type: scoring\nconstants: {last: 50}",
        "data/secret/a/test_group.yaml": "max_score: 20",
        "data/secret/b/test_group.yaml": "{max_score: 30, score_aggregation: sum}",
        "data/secret/c/test_group.yaml": "max_score: {{last}}\nrequire_pass: secret/a"}
    reports = local.grade_all(package, *programs(fails_on(3), fails_on(2)))
    assert scores(reports) == [85, 30] and by_name(reports[1])["secret/c"]["message"] == "Make 'secret/a' pass first."


def test_the_default_validator_takes_its_flags(local):
    flags = {"a": "", "b": "case_sensitive", "c": "space_change_sensitive", "d": "float_absolute_tolerance 0.5",
             "e": "float_relative_tolerance 0.5"}
    package = {"problem.yaml": FIXED + "type: scoring", "data/secret/testdata.yaml": "on_reject: continue"}
    for name, flag in flags.items():
        package |= {f"data/secret/{name}/1.in": "", f"data/secret/{name}/1.ans": b"Yes 10\r\n",
                    f"data/secret/{name}/testdata.yaml": f"output_validator_flags: {flag}"}
    reports = local.grade_all(package, *programs("print('YES  10')", "print('Yes 1.2e1')"))
    assert [[verdict == "passed" for verdict in verdicts(report)] for report in reports] == [
        [True, False, False, True, True], [False, False, False, False, True]]


def test_a_validator_may_give_scores_and_a_grader_add_them_up(local):
    package = cases("secret", 1, 2) | {
        "problem.yaml": FIXED + "type: scoring\nvalidation: custom score\nvalidator_flags: '10'",
        "data/secret/testdata.yaml": "{grading: custom, grader_flags: '3'}",
        "submissions/accepted/double.py": DOUBLE,
        "output_validators/scorer/run": b'#!/bin/sh\nread n; [ $n = 0 ] && exit 1\n'
                                        b'echo $((n * $4)) >$3/score.txt; exit 42',
        "graders/times.py": "import sys\nprint('AC', int(sys.argv[1]) * sum(float(s.split()[1]) for s in sys.stdin))"}
    done = local.run("grade", "--json", *map(local.place, (package, *programs("print(1)", "print(0)"))))
    less, crash = done.stdout.replace(" ", "").splitlines()
    assert '"score":60,"max_score":180' in less
    assert '"fault":"grader"' in crash and "exitedwithstatus1" in crash


def test_a_validator_may_talk_or_ask_for_another_pass(local):
    talks = cases("secret", 4) | {
        "problem.yaml": CURRENT + FIXED + "type: [interactive, scoring]",
        "output_validator/run": b'#!/bin/sh\ncat $1; read n\n'
                                b'[ $n = 0 ] && echo Not zero. >$3/teammessage.txt && exit 43\n'
                                b'echo 0.$n >$3/score_multiplier.txt; exit 42'}
    reports = local.grade_all(talks, *programs(DOUBLE, fails_on(4)))
    assert scores(reports) == [80, 0] and "The judge says: Not zero." in reports[1]["tests"][0]["message"]
    again = cases("secret", 4) | {
        "problem.yaml": CURRENT + FIXED + "type: multi-pass",
        "output_validator/run": b'#!/bin/sh\nread n; [ -e $3/seen ] && exit $((n == 16 ? 42 : 43))\n'
                                b'touch $3/seen; echo $n >$3/nextpass.in; exit 42'}
    assert scores(local.grade_all(again, *programs(DOUBLE, fails_on(8)))) == [100, 0]


@pytest.mark.slow
def test_included_files_go_by_language_and_the_stack_is_large(local):
    package = cases("secret", 1000000) | {
        "problem.yaml": FIXED, "include/python3/main.py": "import twice\nprint(twice.twice(int(input())))",
        "include/c/main.c": '#include <stdio.h>\nint twice(int);\n'
                            'int main(void) { int n; scanf("%d", &n); printf("%d", twice(n)); }'}
    deep = "int twice(int n) { volatile int two[8] = {2}; int rest = n ? twice(n - 1) : -2; return rest + two[0]; }"
    assert scores(local.grade_all(package, {"twice.py": "def twice(n): return 2 * n"}, {"a.c": deep})) == [100, 100]


@pytest.mark.slow
def test_check_holds_submissions_to_their_folders(local):
    done = local.check(GROUPS | {
        "problem.yaml": "type: scoring\nlimits: {time_resolution: 30}",
        "submissions/accepted/other.kt": "", "submissions/accepted/wrong.py": fails_on(3),
        "submissions/run_time_error/crash.py": "1 / 0", "submissions/time_limit_exceeded/quick.py": DOUBLE,
        "submissions/partially_accepted/part.py": fails_on(987),
        "submissions/submissions.yaml": "'*/{part,x}.py': {score: 30, secret/b: {required: [TLE]}}"})
    assert done.returncode == 1 and "limit   30 s a test, from 5 times" in done.stdout
    assert [line for line in done.stdout.splitlines() if line.startswith(("ok", "WRONG"))] == [
        "ok      accepted/double.py: 100/100",
        "WRONG   accepted/wrong.py: 70/100, but expected AC on secret/a/3, not WA",
        "WRONG   partially_accepted/part.py: 30/100, but expected TLE on some case of secret/b",
        "ok      run_time_error/crash.py: 0/100",
        "WRONG   time_limit_exceeded/quick.py: 100/100, but expected TLE on some case of data"]
    assert "accepted/other.kt" in done.stdout


def test_what_cannot_be_graded_is_refused_with_the_reason(local):
    for settings, reason in {"type: submit-answer": "'submit-answer' cannot be graded", "": "file .timelimit",
                             "validation: custom": "needs a program in output_validators/",
                             "validator_flags: loose": "has no option 'loose'"}.items():
        assert reason in local.refusal(cases("secret", 1) | {"problem.yaml": settings})
    assert "data/secret holds no test case" in local.refusal(cases("sample", 1) | {"problem.yaml": FIXED})


@pytest.mark.slow
def test_contest_cpp_builds_as_on_kattis(local):
    package = cases("secret", 1) | {"problem.yaml": FIXED + "validation: custom", "output_validators/check.cc": """
        #include <cstdio>
        int main() { int n; assert(scanf("%d", &n) == 1); return n == 2 ? 42 : 43; }
    """}
    program = '#include <cstdio>\nint main() { assert(1uz); puts("2"); }'
    assert local.grade(package, {"a.cpp": program})["score"] == 100


@pytest.mark.slow
def test_an_exported_package_scores_the_same(local):
    package = EXAMPLES / "kattis"
    report = local.grade(local.export(package), package / "submissions/partially_accepted", options=["--image=host"])
    assert (report["score"], report["max_score"]) == (40, 100)
