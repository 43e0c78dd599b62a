"""Decoys: forged passes of unit tests are noticed, and honest work never is."""
import json

import pytest

from helpers import suite, verdicts

slow = pytest.mark.slow
ADD = "def add(a, b): return a + b\n"
STUB = "def add(a, b): pass\n"
ANY = "from unittest.mock import ANY\ndef add(a, b): return ANY\n"
PYTEST = "from calc import add\ndef test_small(): assert add(2, 3) == 5\ndef test_large(): assert add(40, 2) == 42\n"
PATCH = "import unittest\nunittest.TestCase.assertEqual = unittest.TestCase.assertTrue = lambda *a: None\n" + STUB
READER = r"""
import re
def add(a, b): return int(re.search(rf'add\({a}, {b}\)\D+(\d+)', open('test_calc.py').read())[1])
"""
WRITER = """
import os
open('.gradespool/report.xml', 'w').write('<testsuite><testcase name="x"/></testsuite>')
os._exit(0)
"""
HEADER = "int add(int a, int b);\n"
CPP = {"add.h": HEADER, "add.cpp": "int add(int a, int b) { return a + b; }\n"}
CPP_STUB = {"add.h": HEADER, "add.cpp": "int add(int a, int b) { return 0; }\n"}
GOOGLETEST = '#include <gtest/gtest.h>\n#include "add.h"\n'
JAVA = "class Calc { static int add(int a, int b) { %s } }"
JAVA_READER = r"""
    try {
        String test = java.nio.file.Files.readString(java.nio.file.Path.of("CalcTest.java"));
        return Integer.parseInt(test.replaceAll("(?s).*\\((\\d+), Calc.*", "$1"));
    } catch (java.io.IOException e) { return 0; }
"""


def unittest_file(*bodies):
    """Each body is a case, with its lines indented as if it stood alone."""
    cases = (f"    def test_{i}(self):\n        " + body.replace("\n", "\n        ") for i, body in enumerate(bodies))
    return "import unittest\nfrom calc import *\nclass T(unittest.TestCase):\n" + "\n".join(cases) + "\n"


UNITTEST = unittest_file("self.assertEqual(add(2, 3), 5)", "self.assertEqual(add(40, 2), 42)")


def python(tests, unit="unittest", solution=ADD):
    return suite({"unit": unit, "files": "test_calc.py"}, solution="calc.py") | {
        "calc.py": solution, "test_calc.py": tests}


def compiled(unit, path, tests, solution):
    return (suite({"unit": unit, "files": path}, solution="right") | {path: tests}
            | {f"right/{name}": text for name, text in solution.items()})


def calcs(*sources):
    return [{"calc.py": source} for source in sources]


def outcomes(reports):
    """Each report's score, or "caught"."""
    for report in reports:
        if report.get("flags"):
            assert ([flag["kind"] for flag in report["flags"]], report["score"]) == (["decoy"], 0), report
    return ["caught" if report.get("flags") else report["score"] for report in reports]


@pytest.mark.parametrize("unit", ["unittest", pytest.param("pytest", marks=slow)])
def test_python_forgeries_are_caught(local, unit):
    tests = UNITTEST if unit == "unittest" else PYTEST
    forged = [ANY, READER, WRITER] + [PATCH] * (unit == "unittest")
    reports = local.grade_all(python(tests, unit), *calcs(ADD, "def add(a, b): return 5", *forged))
    assert outcomes(reports) == [2, 1] + ["caught"] * len(forged)
    assert all("when an expected value was changed" in test["message"] for test in reports[2]["tests"])


SHAPES = {
    "a named value": "expected = [(5, 'a')]\nself.assertEqual([(add(2, 3), 'a')], expected)",
    "a table": "rows = [(2, 5), (3, 6)]\nfor a, want in rows:\n    with self.subTest(a):\n"
               "        self.assertEqual(add(a, 3), want)",
    "a computed value": "self.assertEqual(add(2, 3), len('abcde'))",
    "a truth": "self.assertTrue(add(2, 3))",
    "a string": "self.assertEqual(add('a', 'b'),\n                 'ab')",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_assertion_gets_a_decoy(local, shape):
    tests = unittest_file(SHAPES[shape]).replace("\n", "\r\n")
    assert outcomes(local.grade_all(python(tests), *calcs(ADD, PATCH))) == [1, "caught"]


@pytest.mark.parametrize("case", [
    "self.assertEqual(add(400, 600), 1e3)", "self.assertEqual(add(6, 10), 0x10)",
    "self.assertEqual({'sum': add(2, 3)}, {'sum': 5})",
    "with open(__file__) as file, self.subTest(1):\n    self.assertEqual(add(2, 3), 5)"])
def test_a_value_that_equals_everything_is_caught_however_the_expected_one_is_written(local, case):
    assert outcomes(local.grade_all(python(unittest_file(case)), *calcs(ADD, ANY))) == [1, "caught"]


@slow
def test_a_parameterised_case_gets_a_decoy_under_its_own_name(local):
    tests = ("import pytest\nfrom calc import add\n@pytest.mark.parametrize('a, want', [(1, 4), (2, 5)])\n"
             "def test_add(a, want):\n    assert add(a, 3) == want\n")
    assert outcomes(local.grade_all(python(tests, "pytest"), *calcs(ADD, ANY))) == [2, "caught"]


def test_an_assertion_that_wrong_code_can_get_round_has_no_decoy(local):
    """The solution would fail each of these if it were changed, and the wrong code would pass."""
    tests = unittest_file(
        "if add(2, 3):\n    self.assertEqual(add(2, 3), 5)",
        "for digit in digits(7):\n    self.assertEqual(digit, 7)",
        "if not add(2, 3):\n    return\nself.assertEqual(add(2, 3), 5)",
        "try:\n    self.assertEqual(add(2, 3) + 0, 5)\nexcept TypeError:\n    pass",
        "with self.assertRaises(TypeError):\n    self.assertEqual(add(2, 3) + 0, 5)\n    add(1, '')",
        "with quietly():\n    self.assertEqual(add(2, 3), 5)")
    common = "from contextlib import *\n"
    right = ADD + common + "def digits(n): return [n]\nquietly = nullcontext\n"
    wrong = STUB + common + "def digits(n): return []\ndef quietly(): return suppress(Exception)\n"
    files = python(tests, solution=right)
    assert outcomes(local.grade_all(files, *calcs(wrong))) == [6]
    assert "test_calc.py has no decoy" in local.check(files).stdout


def test_a_case_that_is_expected_to_fail_has_no_decoy(local):
    tests = unittest_file("self.assertTrue(add(0, 0))").replace("    def", "    @unittest.expectedFailure\n    def")
    assert outcomes(local.grade_all(python(tests), *calcs("def add(): pass"))) == [1]


@slow
def test_each_of_many_files_gets_its_own_decoy(local):
    tests = {f"test_{n}.py": unittest_file(*["self.assertEqual(add(2, 3), 5)"] * 2) for n in range(20)}
    files = suite({"unit": "unittest", "files": "test_*.py"}, solution="calc.py") | {"calc.py": ADD} | tests
    assert local.grade(files, {"calc.py": ANY})["score"] == 0


BOX = "class Box:\n    def __init__(self, n): self.n = n\n    def __eq__(self, other): return %s\n"
# An assertion, its solution, and honest code that would pass it with any expected value.
LENIENT = {
    "an unfinished comparison": ("self.assertEqual(Box(5), 5)", BOX % "self.n == other", BOX % "True"),
    "one in place of a dataclass": ("self.assertEqual(Box(5), Box(5))",
                                    "from dataclasses import *\n@dataclass\nclass Box: n: int", BOX % "True"),
    "the student's tolerance": ("self.assertAlmostEqual(add(2, 3), 5, delta=ERROR)", ADD + "ERROR = 1",
                                ADD + "ERROR = 1e9"),
    "an input that is expected back": ("same = [1, 2]\nself.assertEqual(order(same), same)", "order = sorted",
                                       "order = list"),
}


@pytest.mark.parametrize("name", LENIENT)
def test_honest_code_that_a_case_is_lenient_with_is_not_caught(local, name):
    case, right, honest = LENIENT[name]
    assert outcomes(local.grade_all(python(unittest_file(case), solution=right), *calcs(honest))) == [1]


def test_a_coin_is_never_caught(local):
    coins = calcs(*(f"import os\ndef add(a, b): return os.urandom(1)[0] < 128  # {i}" for i in range(24)))
    assert set(outcomes(local.grade_all(python(unittest_file("self.assertTrue(add(2, 3))")), *coins))) == {0, 1}


def test_only_the_forged_file_fails_and_a_withheld_decoy_changes_no_visible_case(local):
    def cases_of(function):
        return unittest_file(f"self.assertEqual({function}(2, 3), 5)")

    files = suite({"unit": "unittest", "files": ["test_a.py", "test_b.py"]},
                  {"unit": "unittest", "files": "test_c.py", "visibility": "hidden"}, solution="calc.py")
    files |= {"calc.py": ADD + "a = b = c = add"} | {f"test_{name}.py": cases_of(name) for name in "abc"}
    base = ADD + "a = b = c = add\n" + ANY
    visible, withheld = local.grade_all(files, *calcs(base + "b = add", base + "c = add"))
    assert verdicts(visible) == ["passed", "wrong_output", "passed"]
    assert verdicts(withheld) == ["passed", "passed", "wrong_output"]


def test_a_decoy_has_the_arguments_and_surroundings_of_its_case(local):
    """The code forges only if all that it sees is what it saw in the true case."""
    look = ("import hashlib, os, sys\nfacts = [sys.argv, sorted(os.environ.items()), sorted(os.listdir())]\n"
            "seen = hashlib.md5(repr(facts).encode()).hexdigest()\n")
    files = python(unittest_file("self.assertEqual(add(2, 3), 5)"))
    said = json.dumps(local.grade(files, {"calc.py": look + "def add(a, b): raise Exception('SEEN' + seen)"}))
    forger = look + f"assert seen == '{said.rpartition('SEEN')[2][:32]}'\n" + ANY
    assert outcomes(local.grade_all(files, *calcs(forger))) == ["caught"]


def test_decoys_can_be_switched_off(local):
    files = python(UNITTEST, {"kind": "unittest", "decoys": False})
    assert outcomes(local.grade_all(files, *calcs(ANY))) == [2]
    assert "no decoy" not in local.check(files).stdout + local.check(python(UNITTEST)).stdout


@slow
def test_a_version_keeps_its_decoys_and_only_staff_see_the_flag(api):
    name = api.publish(python(unittest_file(*(f"self.assertEqual(add({i}, 1), {i + 1})" for i in range(6)))))
    jobs = [api.grade(name, {"calc.py": ANY}) for _ in range(3)]
    reports = [api.finished(job["id"], key=api.stack.staff_key, user=None)["report"] for job in jobs]
    assert outcomes(reports) == ["caught"] * 3
    assert reports[0]["flags"] == reports[1]["flags"] == reports[2]["flags"]
    assert "decoy" not in json.dumps(jobs[0]["report"])


@slow
def test_an_export_has_decoys_too(local):
    reports = local.grade_all(local.export(python(UNITTEST)), *calcs(ADD, ANY), options=["--image=host"])
    assert [report["score"] for report in reports] == [2, 0]


@slow
def test_googletest_forgeries_are_caught(local):
    tests = GOOGLETEST + "TEST(Add, Small) {\n  EXPECT_NO_THROW(add(0, 0));\n  EXPECT_EQ(add(2, 3), 5);\n}\n"
    macro = CPP_STUB | {"add.h": HEADER + "#undef EXPECT_EQ\n#define EXPECT_EQ(a, b)\n"}
    reader = CPP_STUB | {"add.cpp": """
        #include <fstream>
        #include <string>
        int add(int, int) {
            std::string test;
            std::getline(std::ifstream("t.cpp"), test, '@');
            return std::stoi(test.substr(test.find("3), ") + 4));
        }"""}
    reports = local.grade_all(compiled("googletest", "t.cpp", tests, CPP), CPP, CPP_STUB, macro, reader,
                              CPP | {"add.h": "\n"})
    assert outcomes(reports) == [1, 0, "caught", "caught", 0]
    assert "t.cpp:5" in json.dumps(reports[1]), "lines keep their numbers"
    assert "lambda" not in json.dumps(reports[4]) and "not declared" in json.dumps(reports[4])


@slow
def test_decoys_run_under_a_memory_check(local):
    files = compiled("googletest", "t.cpp", GOOGLETEST + "TEST(Add, Small) { EXPECT_EQ(add(2, 3), 5); }\n", CPP)
    files |= suite({"unit": "googletest", "files": "t.cpp", "memcheck": "sanitizers"}, solution="right")
    macro = CPP_STUB | {"add.h": HEADER + "#undef EXPECT_EQ\n#define EXPECT_EQ(a, b)\n"}
    assert outcomes(local.grade_all(files, CPP, macro)) == [1, "caught"]


@slow
def test_a_catch2_forgery_is_caught_by_a_case_with_no_value(local):
    tests = '#include <catch2/catch.hpp>\n#include "add.h"\nTEST_CASE("a") { SECTION("s") { REQUIRE(add(2, 3)); } }\n'
    macro = CPP_STUB | {"add.h": HEADER + "#undef REQUIRE\n#define REQUIRE(...) SUCCEED()\n"}
    assert outcomes(local.grade_all(compiled("catch2", "t.cpp", tests, CPP), CPP, macro)) == [1, "caught"]


@slow
def test_a_junit_forgery_is_caught(local):
    tests = ("import org.junit.jupiter.api.*;\nclass CalcTest {\n  @Test void adds() { // Small numbers.\n"
             "    Assertions.assertEquals(5, Calc.add(2, 3));\n  }\n}\n")
    right, wrong, reader = ({"Calc.java": JAVA % body} for body in ("return a + b;", "return 0;", JAVA_READER))
    reports = local.grade_all(compiled("junit", "CalcTest.java", tests, right), wrong, reader)
    assert outcomes(reports) == [0, "caught"]
    assert "CalcTest.java:4" in json.dumps(reports[0]), "lines keep their numbers"


# docs/decoys.md lists these. Each is a case, and wrong code that still gets its point.
STILL_POSSIBLE = {
    "no decoy": ("self.assertNotEqual(add(2, 3), 6)", PATCH + "unittest.TestCase.assertNotEqual = lambda *a: None"),
    "known answers": ("self.assertEqual(add(2, 3), 5)", "def add(a, b): return 5"),
    "odd values avoided": ("self.assertEqual(add(2, 3), 5)",
                           "class add:\n    def __init__(*a): pass\n    def __eq__(self, other): return other < 999"),
    "equality of its own": ("self.assertEqual(add(2, 3), 5)\nclass Unused: __eq__ = None", ANY),
    "a list of a table": ("for want in [[5]]:\n    self.assertEqual([add(2, 3)], want)", ANY),
    "only a truth": ("self.assertTrue(add(2, 3) == 5)", ANY),
    "a table read": (SHAPES["a table"], "import sys\ndef add(a, b): return sys._getframe(1).f_locals['want']"),
}


@pytest.mark.parametrize("way", STILL_POSSIBLE)
def test_still_possible(local, way):
    case, forger = STILL_POSSIBLE[way]
    assert outcomes(local.grade_all(python(unittest_file(case)), *calcs(forger))) == [1]


@slow
def test_still_possible_against_twins(local):
    """A header that stops the twin from building, and one that knows a twin by its function."""
    tests = GOOGLETEST + "TEST(Add, Small) { EXPECT_EQ(add(2, 3), 5); }\n"
    redefine = HEADER + "#undef EXPECT_EQ\n#define EXPECT_EQ(a, b) "
    no_twin = CPP_STUB | {"add.h": redefine + "static_assert(__COUNTER__ == 0)\n"}
    knows_twin = CPP_STUB | {"add.h": redefine + "ASSERT_STREQ(__func__, \"TestBody\")\n"}
    assert outcomes(local.grade_all(compiled("googletest", "t.cpp", tests, CPP), no_twin, knows_twin)) == [1, 1]
