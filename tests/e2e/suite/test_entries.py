"""Where tests come from, and how their points add up."""
import json

import pytest

from helpers import ECHO, by_name, suite, verdicts

DOUBLE = {"main.py": "print(2 * int(input()))"}
RANDOM_CASES = """
    import random
    def cases():
        print("noise")
        for n in range(3):
            number = random.getrandbits(60)
            yield {"name": f"{n}: {number}", "stdin": str(number), "stdout": {"from": "solution"}, "points": n}
"""


def scores(report):
    return [(test["name"], test["score"], test["max_score"]) for test in report["tests"]]


def test_a_template_takes_positional_named_and_combined_values(local):
    assignment = {"in.txt": "{word} {{word}}\r\n", "assignment.yaml": """
        tests:
          - {name: "twice {0}", stdin: "{0}", stdout: "{0}", points: "{1}", each: [[a, 2], [b, 3]]}
          - name: file
            stdin: {template: in.txt}
            stdout: "{word} {{word}}"
            each: [{word: x}, {word: "{y}"}]
          - {name: "{a}{b}", args: "{more}", stdin: "{a} {1, 2}", stdout: "{a} {1, 2}", needs: file,
             each: {a: [p, q], b: [1, 2], more: [[x, y z]]}}
    """}
    assert scores(local.grade(assignment, ECHO)) == [
        ("twice a", 2, 2), ("twice b", 3, 3), ("file 1", 1, 1), ("file 2", 1, 1), ("p1", 1, 1), ("p2", 1, 1),
        ("q1", 1, 1), ("q2", 1, 1)]


@pytest.mark.parametrize("name, generator", [
    ("gen.sh", "#!/bin/sh\nfor n in $(cat numbers); do echo \"- {stdin: $n, stdout: $((2 * n))}\"; done"),
    ("gen.py", "import json\nfor n in open('numbers'): print(json.dumps({'stdin': n, 'stdout': 2 * int(n)}))"),
    ("gen.c", '#include <stdio.h>\nint main(void) { puts("[{stdin: 1, stdout: 2}, {stdin: 4, stdout: 8}]"); }'),
])
def test_any_program_can_print_the_tests(local, name, generator):
    assignment = suite({"generate": name, "points": 5}) | {name: generator, "numbers": "1\n4\n"}
    assert scores(local.grade(assignment, DOUBLE)) == [("test 1", 5, 5), ("test 2", 5, 5)]


def test_a_generator_runs_once_when_published_and_the_solution_gives_the_answers(api):
    name = api.publish(suite({"generate": "gen.py:cases"}, solution="right.py")
                       | {"gen.py": RANDOM_CASES, "right.py": DOUBLE["main.py"]})
    jobs = {user: api.submit(name, DOUBLE, user=user) for user in "abcd"}
    reports = [api.finished(job, user=user)["report"] for user, job in jobs.items()]
    assert [scores(report) for report in reports[1:]] == [scores(reports[0])] * 3 and reports[0]["score"] == 3
    assert api.grade(name, ECHO)["result"]["score"] == 0


def test_the_solution_gives_output_files_and_values(local):
    solution = ("def f(n): return [n, n / 3]\n"
                "if __name__ == '__main__': print(input() * 2); open('log', 'w').write('done')")
    wanted = {"from": "solution"}
    assignment = suite({"cases": "*.in", "stdout": wanted, "writes": {"log": wanted}},
                       {"call": "f(1)", "returns": wanted},
                       solution="s.py") | {"s.py": solution, "1.in": "ab"}
    right, wrong = local.grade_all(assignment, {"a.py": solution},
                                   {"a.py": solution.replace("done", "x").replace("3", "4")})
    assert (verdicts(right), verdicts(wrong)) == (["passed"] * 2, ["wrong_output"] * 2)
    assert wrong["tests"][1]["message"] == "f(1) returned [1, 0.25], but should return [1, 0.3333333333333333]."


def test_groups_pass_their_keys_on_and_may_be_all_or_nothing(local):
    right, wrong = {"stdout": "x"}, {"stdout": "y"}
    report = local.grade(suite(
        {"name": "whole", "stdin": "x", "all_or_nothing": True, "total": 10, "tests": [right, right, right]},
        {"name": "broken", "stdin": "x", "all_or_nothing": True, "hint": "look", "tests": [right, wrong]},
        {"needs": "broken", "stdin": "x", "tests": [{"needs": "whole", **right}]},
        {"needs": "whole", "stdin": "x", "extra_credit": True, "points": 0.5, **right},
        {"limits": {"time": "100ms"}, "tests": [{"limits": {"memory": "50MiB"}, "command": "while :; do :; done"}]}),
                         ECHO)
    assert [test["score"] for test in report["tests"]] == [3.333333, 3.333334, 3.333333, 0, 0, 0, 0.5, 0]
    assert (report["score"], report["max_score"]) == (10.5, 14)
    tests = by_name(report)
    assert tests["test 4"]["message"] == "This scores only once 'test 5' passes too."
    assert tests["test 5"]["hint"] == "look"
    assert tests["test 6"]["message"] == "Make 'test 5' pass first."
    assert tests["test 8"]["message"] == "The command used more than 0.1 s of CPU time."


def test_withheld_tests_run_last_and_their_files_reach_no_other(local):
    program = {"main.py": "import os, time; print(time.monotonic_ns(), os.path.exists('secret'))"}
    hidden, visible = local.grade(suite({"visibility": "hidden", "files": {"secret": "x"}, "stdout": ""},
                                        {"stdout": ""}),
                                  program)["tests"]
    (hidden_at, hidden_saw), (visible_at, visible_saw) = (
        test["details"][0]["text"][2:].strip().split("·") for test in (hidden, visible))
    assert int(visible_at) < int(hidden_at) and (hidden_saw, visible_saw) == ("True", "False")


@pytest.mark.slow
def test_two_thousand_failures_make_a_report_of_bounded_size(local):
    report = local.grade(suite({"stdin": "{0}" + "x" * 3000, "stdout": "y", "each": list(range(2000))},
                               build={"run": "cat"}),
                         {"nothing.txt": "x"})
    assert verdicts(report) == ["wrong_output"] * 2000 and len(json.dumps(report)) < 1 << 20


@pytest.mark.parametrize("files, message", [
    (suite({"stdout": "{nmae}", "each": [{"name": 1}]}), "has no text for {nmae}; write {{nmae}}"),
    (suite({"stdout": "{a}", "each": {name: list(range(30)) for name in "abc"}}), "10000 tests at most"),
    (suite({"stdout": {"from": "solution"}}), "this needs a reference solution"),
    (suite({"stdout": {"from": "solution"}}, solution="s.py") | {"s.py": "exit(3)"}, "the solution fails 'test 1'"),
    (suite({"generate": "g.py"}) | {"g.py": "1 / 0"}, "ZeroDivisionError"),
    (suite({"generate": "g.py"}) | {"g.py": "print('- stdot: 1')"}, "output of g.py.yaml:1: unknown key 'stdot'"),
    (suite({"generate": "g.py"}) | {"g.py": "print('- generate: g.py')"}, "nested more than 16 deep"),
    (suite({"dialog": []}), "unknown key 'dialog'; did you mean 'dialogue'?"),
    (suite({"page": "a.html", "stdout": "x"}), "a 'page' test takes no 'stdout'"),
    (suite({"all_or_nothing": True, "tests": [{"exit": 0}, {"exit": 0, "visibility": "hidden"}]}),
     "need one visibility"),
])
def test_mistakes_are_found_when_the_assignment_loads(local, files, message):
    assert message in local.refusal(files)
