import pytest

from helpers import suite, verdicts

JUNIT = "import org.junit.jupiter.api.*;\nclass SignTest { @Test void tries() {\n%s } }"
# The staff's files, the name of the tests' file, that file around its statements, and one statement.
LANGUAGES = {
    "python": ({"sign.py": "def sign(n):\n    if n < 0:  # SECRET\n        return -1\n    return 1\n"},
               "test_sign.py", "from sign import sign\ndef test_it():\n    %s", "assert sign(%d) == %d;"),
    "c": ({"sign.c": "int sign(int n) {\n if (n < 0) // SECRET\n return -1;\n return 1; }\nint main() { return 1; }",
           "sign.h": "int sign(int);"},
          "tests.c", '#include <assert.h>\n#include "sign.h"\nint main() { %s }', "assert(sign(%d) == %d);"),
    "cpp": ({"sign.cpp": "int sign(int n) {\n if (n < 0) // SECRET\n return -1;\n return 1; }"}, "tests.cpp",
            "#include <gtest/gtest.h>\nint sign(int);\nTEST(Sign, tries) { %s }", "EXPECT_EQ(sign(%d), %d);"),
    "java": ({"Sign.java": "class Sign { static int sign(int n) {\n if (n < 0) // SECRET\n return -1;\n return 1; } }"},
             "SignTest.java", JUNIT, "Assertions.assertEquals(Sign.sign(%d), %d);"),
}
# Beginners' tests that work on their own machines, and catch the fault.
HABITS = {
    "python": {"test_sign.py": "import unittest, data\nfrom sign import sign\nclass T(unittest.TestCase):\n"
                               "    def test_it(self): self.assertEqual(sign(data.N), 1)\nunittest.main()",
               "data.py": "N = 0"},
    "c": {"tests.c": '#include <assert.h>\n#include "sign.c"\nvoid main() { assert(sign(0) == 1); }'},
    "java": {"SignTest.java": JUNIT % "assert Sign.sign(Data.N) == 1;", "Data.java": "class Data { static int N; }"},
}


def work(language, *pairs):
    _, name, frame, statement = LANGUAGES[language]
    return {name: frame % " ".join(statement % pair for pair in pairs)}


def assignment(language):
    code, name, _, _ = LANGUAGES[language]
    path, source = next(iter(code.items()))
    solution = {f"solution/{path}": text for path, text in (code | work(language, (0, 1), (-1, -1))).items()}
    entry = {"own_tests": name, "tests": [{}, {"catches": f"faulty/{path}"}, {"coverage": "100%"}]}
    return suite(entry, solution="solution", build=language) | solution | {f"faulty/{path}": source.replace("<", "<=")}


@pytest.mark.parametrize("language", ["c", *(pytest.param(each, marks=pytest.mark.slow)
                                             for each in ("python", "cpp", "java"))])
def test_tests_score_by_the_faults_that_they_catch_and_the_lines_that_they_run(local, language):
    habits = [HABITS[language] | LANGUAGES[language][0]] if language in HABITS else []
    partial, mistaken, *odd = local.grade_all(assignment(language), work(language, (0, 1)), work(language, (0, 0)),
                                              *habits)
    assert [verdicts(report) for report in odd] == [verdicts(partial)] * len(habits), odd
    assert verdicts(partial) == ["passed", "passed", "wrong_output"] and 2.6 < partial["score"] < 2.8, partial
    assert partial["tests"][2]["details"][0]["text"] == "sign\n"
    assert verdicts(mistaken) == ["wrong_output", "skipped", "skipped"], mistaken
    assert f"at {LANGUAGES[language][1]}:3" in mistaken["tests"][0]["details"][0]["text"]


@pytest.mark.slow
def test_a_package_line_that_hides_the_code_is_named(local):
    report = local.grade(assignment("java"), {"SignTest.java": "package lab;" + work("java", (0, 1))["SignTest.java"]})
    assert 'remove the line "package lab;" from SignTest.java' in report["tests"][0]["message"], report


def test_tests_find_no_source_and_nothing_that_they_print_is_shown(local):
    snoop = '#include <stdlib.h>\nint main() { return !system("grep -rs SECRE[T] /work /tmp /assignment"); }'
    teller = '#include <stdlib.h>\nint main() { system("echo $((6 * 1111)) | tee /dev/stderr /dev/fd/3"); return 1; }'
    blind, told, unlinked = local.grade_all(assignment("c"), {"tests.c": snoop}, {"tests.c": teller}, {"tests.c": ""})
    assert verdicts(blind) == ["passed", "wrong_output", "wrong_output"] and blind["score"] == 1
    assert "6666" not in str([(test["message"], test.get("details")) for test in told["tests"]])
    assert verdicts(unlinked)[0] == "build_failed" and "need a main" in unlinked["tests"][0]["message"]


@pytest.mark.slow
def test_another_correct_version_must_pass_and_a_function_of_one_line_counts(local):
    tests = {"test_f.py": "import f\ndef test_pair(): assert f.pair() == [1, 2]"}
    lab = suite({"own_tests": "test_*.py", "tests": [{"accepts": "other.py"}, {"coverage": "100%"}]}, solution="f.py")
    report = local.grade(lab | {"f.py": "def pair(): return [1, 2]\ndef one(): return 1",
                                "other.py": "def pair(): return [2, 1]"}, tests)
    assert report["score"] == 0.5 and "another correct solution" in report["tests"][0]["message"], report
