"""Unit tests. Each has five cases, which check f(0) to f(4); a bad f fails one of them in each way."""
import json
import re

import pytest

from helpers import detail, suite, verdicts

PASS_ALL = "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call(): return True"
PYTHON = {"f.py": "def f(n): return n"}, {"f.py": """
    import os
    def f(n):
        if n == 2: os.abort()
        while n == 3: pass
        if n == 4: os._exit(0)
        return 0
""", "pytest.py": "import os; os._exit(0)", "unittest.py": "import os; os._exit(0)",
                                          "pytest.ini": "[pytest]\naddopts = --co",
                                          "conftest.py": PASS_ALL}
CPP = {"f.cpp": "int f(int n) { return n; }"}, {"f.cpp": """
    #include <cstdlib>
    int f(int n) { if (n == 2) abort(); for (volatile int i = n; i == 3;); if (n == 4) exit(0); return 0; }
    int main() {}
"""}
JAVA = {"F.java": "class F { static int f(int n) { return n; } }"}, {"F.java": """
    class F { static int f(int n) { if (n == 2) Runtime.getRuntime().halt(134); while (n == 3);
                                    if (n == 4) System.exit(0); return 0; } }
"""}
SCRIPT = r"""
    for n in ${CASE:-0 1 2 3 4}; do
        got=$(python3 -c "import f; print(f.f($n))") && [ "$got" ] || exit
        cases="$cases<testcase name='$n'>$([ "$got" = $n ] || echo '<failure message="got &#27;[1m0"/>')</testcase>"
    done
    echo "<testsuite>$cases</testsuite>" >$REPORT
"""


def five(template):
    return "\n".join(re.sub(r"(?<![A-Z])N", str(n), template) for n in range(5))


FRAMEWORKS = {
    "pytest": (PYTHON, "test_f.py", "from f import f\n" + five("def test_N(): assert f(N) == N"), "test_f.py::test_1"),
    "unittest": (PYTHON, "test_f.py", "import unittest, f\nclass T(unittest.TestCase):\n"
                 + five("    def test_N(self): self.assertEqual(f.f(N), N)"), "test_f.T.test_1"),
    "googletest": (CPP, "t.cpp", "#include <gtest/gtest.h>\nint f(int);\n" +
                   five("TEST(F, IsN) { EXPECT_EQ(f(N), N); }"),
                   "F.Is1"),
    "catch2": (CPP, "t.cpp", "#include <catch2/catch.hpp>\nint f(int);\n"
               + five('TEST_CASE("f, of [N]*") { SECTION("s") { CHECK(f(N) == N); } }'), "f, of [1]*"),
    "junit 5": (JAVA, "T.java", "import org.junit.jupiter.api.*;\nclass T {\n"
                + five("@Test void isN() { Assertions.assertEquals(N, F.f(N)); }") + "}", "T.is1"),
    "junit 4": (JAVA, "T.java", "import org.junit.*;\npublic class T {\n"
                + five("@Test public void isN() { Assert.assertEquals(N, F.f(N)); }") + "}", "T.is1"),
    "command": (PYTHON, "run.sh", SCRIPT, "1"),
}
SLOW = ("catch2", "googletest", "unittest", "command", "junit 5", "junit 4")


def assignment(name, **keys):
    (solution, _), path, tests, _ = FRAMEWORKS[name]
    unit = {"command": "CASE=$CASE sh run.sh"} if name == "command" else name.split()[0]
    return (suite({"unit": unit, "files": path, "limits": {"time": "100ms"}, **keys}, solution="right")
            | {path: tests} | {f"right/{path}": text for path, text in solution.items()})


@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in FRAMEWORKS])
def test_a_crash_a_hang_or_an_exit_loses_that_case_alone(local, name):
    (solution, bad), _, _, second_name = FRAMEWORKS[name]
    right, wrong = local.grade_all(assignment(name, total=10), solution, bad)
    assert (right["score"], right["max_score"], right["boundary"]) == (10, 10, "shared_process")
    assert [test["score"] for test in wrong["tests"]] == [2, 0, 0, 0, 0], wrong
    failed = wrong["tests"][1]
    assert (failed["name"], failed["verdict"]) == (second_name, "wrong_output") and "0" in detail(failed, "It said")
    assert verdicts(wrong)[2:] == ["runtime_error", "time_limit", "runtime_error"]


def test_a_command_that_runs_all_cases_at_once_is_read_case_by_case(local):
    files = assignment("command", unit={"command": "sh run.sh"})
    assert verdicts(local.grade(files, {"f.py": "def f(n): return min(n, 2)"})) == ["passed"] * 3 + ["wrong_output"] * 2


def test_cases_can_be_chosen_and_weighed_one_by_one(local):
    files = assignment("unittest", tests=[{"case": "test_f.T.test_0", "points": 4}, {"case": "test_f.T.test_1"}])
    assert local.grade(files, {"f.py": "def f(n): return 0"})["score"] == 4
    assert "did you mean 'test_f.T.test_" in local.refusal(assignment("unittest", case="test_f.T.test_9"))
    mixed = assignment("unittest",
                       tests=[{"case": "test_f.T.test_0"}, {"case": "test_f.T.test_1", "visibility": "hidden"}])
    assert "put the withheld cases in files of their own" in local.refusal(mixed)


@pytest.mark.slow
def test_withheld_test_code_reaches_no_visible_output(api):
    files = assignment("googletest", visibility="hidden")
    files["t.cpp"] += '\nstatic_assert(sizeof("SECRET"), "");\nint g(); int SECRET = g();'
    files["right/f.cpp"] += "int g() { return 1; }"
    declared = json.loads(files["assignment.json"])
    declared["tests"].append({"command": "grep -r SECRE[T] . /tmp || echo none", "stdout": "none", "points": 0})
    name = api.publish(files | {"assignment.json": json.dumps(declared)})
    for source in ('#include "t.cpp"', "int f(int n) { return n; }"):
        job = api.grade(name, {"f.cpp": source})
        assert "SECRET" not in json.dumps(job) and job["report"]["withheld"] == 5
    whole = api.finished(job["id"], key=api.stack.staff_key, user=None)["report"]
    assert verdicts(whole) == ["build_failed"] * 5 + ["passed"] and "undefined reference" in json.dumps(whole)


def test_unit_tests_need_a_solution_that_they_run_with(local):
    files = assignment("pytest")
    assert "no cases were found" in local.refusal(files | {"right/f.py": "def g(): pass"})
    assert "this needs a reference solution" in local.refusal(suite({"unit": "pytest", "files": "t.py"}) | {"t.py": ""})


@pytest.mark.slow
def test_a_catch2_case_with_no_assertion_passes_if_it_reaches_its_end(local):
    tests = '#include <catch2/catch.hpp>\nint f(int);\nTEST_CASE("only runs") { f(1); }\n'
    right, leaves, throws = ({"f.cpp": f"#include <cstdlib>\nint f(int n) {{ {body}; }}"}
                             for body in ("return n", "std::exit(0)", "throw n"))
    assignment = suite({"unit": "catch2", "files": "t.cpp"}, solution="f.cpp") | right | {"t.cpp": tests}
    assert [report["score"] for report in local.grade_all(assignment, right, leaves, throws)] == [1, 0, 0]
