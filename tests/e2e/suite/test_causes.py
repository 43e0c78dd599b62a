"""A failure's cause in a beginner's words: named where it holds, and only there."""
import json

import pytest

from helpers import suite, verdicts

DOUBLES = {"stdin": "4\n", "stdout": "8"}
BRIEF = {"time": "300ms", "output": "256KiB"}


def c(body, before=""):
    return {"a.c": f"#include <stdio.h>\n#include <stdlib.h>\n{before}\nint main(void) {{ {body} }}\n"}


def cpp(body):
    return {"a.cpp": f"#include <iostream>\nusing namespace std;\nint main() {{ {body} }}\n"}


def java(body, members=""):
    return {"Main.java": f"import java.util.*;\npublic class Main {{ {members}\n"
                         f"public static void main(String[] a) throws Exception {{ {body} }} }}\n"}


def py(code):
    return {"a.py": code}


def cause_of(report):
    """What stands above the raw error, which is one line for a test."""
    if report["status"] == "failed":
        return report["error"].rpartition("\n")[0]
    if not report["build"]["ok"]:
        return report["build"]["log"].partition("\n")[0]
    assert report["score"] < report["max_score"], report
    return report["tests"][0]["message"].rpartition("\n")[0]


def expect_causes(local, assignment, *cases):
    """Each case is a submission and a part of its cause, or None where no cause may be named."""
    reports = local.grade_all(assignment, *(files for files, _ in cases))
    wrong = [(files, part, report) for (files, part), report in zip(cases, reports)
             if not (part in cause_of(report) if part else cause_of(report) == "")]
    assert len(reports) == len(cases) and not wrong, "\n\n".join(map(str, wrong))


def test_input_that_ran_out_is_told_from_other_endless_loops(local):
    expect_causes(
        local, suite(DOUBLES, limits=BRIEF),
        (py("print(int(input()) * 2); input('Press Enter')"), "more input than this test gives"),
        (py("while True:\n try: input('Again: ')\n except EOFError: pass"), "input ran out"),
        (c('int n = 0; while (n != 9) { puts("Again"); scanf("%d", &n); }'), "input ran out"),
        (c("while (getchar() != 'q');"), "input ran out"),
        (c("static char line[9]; int n = 0; while ((line[n++] = getchar()) != 'q');"), "input ran out"),
        (c("while (getchar() != EOF); for (;;);"), None),
        (py("import sys; sys.stdin.read()\nwhile True: pass"), None))
    expect_causes(local, suite({"stdin": "abc", "stdout": 3}, limits=BRIEF),
                  (c("while (getchar() != '\\n');"), "does not end with a newline"))


def test_input_that_ran_out_in_a_dialogue(local):
    expect_causes(local, suite({"dialogue": [{"send": 4}]}, limits={"wall": "500ms"}),
                  (py("input(); input()"), "more input than"),
                  (py("while True:\n try: input()\n except EOFError: pass"), "more input than"))


@pytest.mark.slow
def test_input_that_ran_out_in_cpp_and_java(local):
    scanner = "var in = new Scanner(System.in); "
    retry = "while (true) try { if (in.nextInt() == 9) break; } catch (Exception e) { System.out.println(\"Again\"); }"
    expect_causes(
        local, suite(DOUBLES, limits={"time": "1s"}),
        (cpp('int n = 0; while (n != 9) { cout << "Again\\n"; cin >> n; }'), "input ran out"),
        (cpp("ios::sync_with_stdio(false); string s; while (s != \"q\") getline(cin, s);"), "input ran out"),
        (cpp("int n; while (cin >> n); for (volatile int i = 0;; i = 1);"), None),
        (java(scanner + "in.nextLine(); in.nextLine();"), "more input than"),
        (java(scanner + retry), "input ran out"),
        (java(scanner + "in.nextInt(); in.close(); new Scanner(System.in).nextInt();"), "closed a Scanner"),
        (java('new Scanner("").nextInt();'), None),
        (java("new ArrayList<String>().iterator().next();"), None),
        (java("main(a);"), "stack overflow"))


@pytest.mark.slow
def test_java_that_is_slow_or_busy_is_not_taken_to_wait_for_input(local):
    first = "try (var in = new Scanner(System.in)) { in.nextInt(); } "
    second = "Thread.sleep(200); new Scanner(System.in).nextInt();"
    work = "new Thread(() -> { while (!done); }).start(); "
    expect_causes(
        local, suite(DOUBLES, limits={"time": "2s", "wall": "3s"}),
        (java("Thread.sleep(1100); " + first + second), "closed a Scanner"),
        (java(work + first + "done = true; " + second, "static volatile boolean done;"), "closed a Scanner"))


ASK = "static int ask() { return new Scanner(System.in).nextInt(); }"


def test_two_scanners_work_as_at_a_keyboard(local):
    tests = [{"stdin": "4\n5", "stdout": answer} for answer in (20, 21)]
    report = local.grade(suite(*tests), java("System.out.println(ask() * ask());", ASK))
    assert verdicts(report) == ["passed", "wrong_output"]


@pytest.mark.slow
def test_two_scanners_are_named_where_they_still_fail(local):
    expect_causes(local, suite({"call": "both()", "stdin": "4\n5\n", "returns": 20}),
                  (java("", ASK + "static int both() { return ask() * ask(); }"), "more than one Scanner"))
    hesitant = "static int ask() { var in = new Scanner(System.in); return in.hasNextInt() ? in.nextInt() : 0; }"
    expect_causes(local, suite({"stdin": "4\n5\n", "stdout": 20}),
                  (java("System.out.println(ask() * ask());", hesitant), "more than one Scanner"),
                  (java("System.out.println(ask() + ask());", hesitant), None))


def test_a_crash_is_named_by_what_happened(local):
    expect_causes(
        local, suite(DOUBLES),
        (c("return down(1);", "int down(int n) { return down(n + 1) * 2; }"), "stack overflow"),
        (c("int table[5000][5000]; table[0][0] = 1; return table[0][0];"), "stack overflow"),
        (c('fgetc(fopen("absent", "r"));'), "null pointer"),
        (c('int n = 0; scanf("%d", n);'), "The scanf at a.c:4 lacks an &"),
        (c('printf("%s!", 5);'), "null pointer"),
        (c("*(int *)0x12345678 = 1;"), None),
        (c("int a[2]; for (long i = 0;; i++) a[i + 100] = 1;"), None),
        (c("raise(SIGSEGV);", "#include <signal.h>"), None),
        (py("def f(): f()\nf()"), "stack overflow"),
        (py("print('RecursionError: maximum recursion depth exceeded')"), None),
        ({"a.js": "(function f() { f(); })()"}, "stack overflow"))


def test_a_variable_is_blamed_only_if_it_was_used_unset(local):
    expect_causes(
        local, suite({"stdin": "4\n", "stdout": "never"}),
        (c('int n, sum; scanf("%d", &n); while (n) sum += n--; printf("%d", sum);'), "'sum' at a.c:4"),
        (c('int n, sum; scanf("%d", &n); if (n == 4) sum = rand(); else if (n == 5) sum = 1; else getchar();'
           'printf("%d", sum);'), None))


def test_code_from_windows_or_from_a_document(local):
    cmake = {"CMakeLists.txt": "cmake_minimum_required(VERSION 9.1)\nproject(a C)\nadd_executable(a a.c)"}
    expect_causes(
        local, suite(DOUBLES | {"files": {"in.txt": "4"}}),
        (c("", "#include <conio.h>"), "conio.h exists only on Windows"),
        (c("", '#include "lib\\util.h"'), "has a backslash"),
        (c('int n; scanf_s("%d", &n);'), "Use the standard scanf,"),
        (c("puts(“8”);"), "U+201C (a curly or smart quote) at a.c:4"),
        (py("# “fine”\nprint(‘8’)"), "U+2018 (a curly or smart quote) at a.py:2"),
        (py("x\u00a0= 8"), "U+00A0 (a no-break space) at a.py:1"),
        (c("int n = 8;\u200b return n;"), "U+200B (a zero-width space) at a.c:4"),
        (c("") | cmake, "asks for CMake 9.1"),
        (py("open(r'C:\\Users\\me\\in.txt')"), "a place on your own computer"),
        (py("open('C:\\Users\\me\\in.txt')"), "a path such as C:\\Users."),
        (c('if (!fopen("D:\\\\in.txt", "r")) puts("No file");'), "a place on your own computer"))
    [report] = local.grade_all(suite(DOUBLES), c('puts("“8”")'))
    assert report["build"]["log"].lstrip("./").startswith("a.c")


def test_a_refusal_says_what_was_sent_instead(local):
    expect_causes(
        local, suite(DOUBLES, build="java"),
        ({"Main.class": b"\xca\xfe\xba\xbe\0\0\0\x3d"}, "what the compiler made (Main.class)"),
        ({"Main.java.txt": "class Main {}"}, "Rename it without the .txt"),
        ({"screen.png": b"\x89PNG"}, "a document or a picture"),
        ({"notes.txt": "a"}, None))


@pytest.mark.parametrize("compare", ["trimmed", "tokens", "contains"])
def test_characters_that_cannot_be_seen_or_are_not_utf8(local, compare):
    expect_causes(
        local, suite({"stdout": "It's 9 °C"}, compare=compare, build={"run": "cat a.txt"}),
        ({"a.txt": "It's\u200b 9 °C"}, "U+200B"), ({"a.txt": "It's 9\u00a0°C"}, "U+00A0"),
        ({"a.txt": "It’s 9 °C"}, "U+2019"), ({"a.txt": "It's 9 °\u0421"}, "U+0421"),
        ({"a.txt": "It's \033[1m9\033[0m °C"}, None if compare == "contains" else "set colours"),
        ({"a.txt": "It's 9 °C".encode("cp1252")}, "not valid UTF-8"),
        ({"a.txt": "It's 9 \ufffdC", "a.py": "'\ufffd'"}, "not saved as UTF-8"),
        ({"a.txt": b"It's \xf3 C"}, None), ({"a.txt": "It's 8 °C\u200b"}, None), ({"a.txt": "It's 9 ±C"}, None))


def test_a_fault_in_the_expected_text_is_not_put_on_the_student(local):
    tests = [{"stdout": {"file": "want.txt"}}, {"stdout": "caf\u00ade"}]
    report = local.grade(suite(*tests) | {"want.txt": "café".encode("cp1252")}, py("print('café')"))
    assert all("tell the course staff" in test["message"] for test in report["tests"])


def test_extra_prompts_are_named_only_around_a_right_answer(local):
    expect_causes(
        local, suite({"stdin": "7\n", "stdout": "prime\n7\n"}),
        (py("n = input('Number? '); print('prime'); print('It was:', n)"), 'such as "Number?"'),
        (py("print('Enter a number'); print('prime'); print(7)"), 'such as "Enter a number"'),
        (py("print('The number is prime'); print(7)"), 'such as "The number is"'),
        (py("print('prime'); print('n = 7')"), 'such as "n ="'),
        (py("print('The number is not prime'); print(7)"), None),
        (py("input('Number: '); print('not prime'); print(7)"), None),
        (py("input('Number: '); print('prime'); print(17)"), None),
        (py("input('Number: '); print('prime')"), None))


def test_a_windows_command_is_blamed_only_where_it_shows(local):
    program = c('puts("9"); system("pause");')
    expect_causes(local, suite({"dialogue": [{"expect": "9"}], "stdout": "9"}), (program, 'system("pause")'))
    expect_causes(local, suite(DOUBLES), (program, None))


TWICE = {"twice.py": "def twice(n):\n    return 2 * n\n"}
TWICE_TESTS = {
    "pytest": "from twice import twice\ndef test_it():\n    assert twice(21) == 42\n",
    "unittest": "import unittest\nfrom twice import twice\nclass T(unittest.TestCase):\n"
                "    def test_it(self):\n        self.assertEqual(twice(21), 42)\n"}


@pytest.mark.parametrize("kind", ["call", "unittest", pytest.param("pytest", marks=pytest.mark.slow)])
def test_printing_in_place_of_returning(local, kind):
    test = {"call": "twice(21)", "returns": 42} if kind == "call" else {"unit": kind, "files": "test_twice.py"}
    files = TWICE | {"test_twice.py": TWICE_TESTS.get(kind, "")}
    expect_causes(local, suite(test, solution="twice.py") | files,
                  ({"twice.py": "def twice(n):\n    print(2 * n)\n"}, "does not return it"),
                  ({"twice.py": "def twice(n):\n    print(n)\n"}, None),
                  ({"twice.py": "def twice(n):\n    pass\n"}, None))


def test_a_withheld_test_leaves_no_trace_in_a_visible_cause(local):
    program = c('int n; scanf("%d", &n); if (n == 77) return *(int *)0; puts("no");')
    secret = [{"stdin": "77\n", "stdout": "x", "visibility": "hidden"}] * 20
    alone, beside = (local.grade(suite(*tests, DOUBLES), program) for tests in ([], secret))
    assert "null pointer" in beside["tests"][0]["message"]
    for key in ("message", "details"):
        assert beside["tests"][-1][key] == alone["tests"][-1][key]
    assert json.dumps(beside["build"]) == json.dumps(alone["build"])


def test_staff_are_warned_once_of_each_pitfall(local):
    files = {"assignment.yaml": """\
        build: python
        tests:
          - {stdin: "Sam\\n", stdout: "Name: Sam"}
          - {stdin: "{0}", stdout: x, each: [1, 2, 3]}
          - {stdin: "2\\n3\\n", stdout: "First: 2\\nSecond?\\n3\\nSum: 5\\n"}
          - {stdout: {file: old.txt}}
          - {stdout: \u00a05}
        """, "old.txt": b"caf\xe9"}
    done = local.check(files)
    warnings = [line for line in done.stdout.splitlines() if line.startswith("warning")]
    starts = ["4: 'stdin' has no final newline", "5: 'stdout' seems to hold the typed input",
              "6: 'stdout' (old.txt) is not UTF-8", "7: 'stdout' starts or ends with a no-break space"]
    assert done.returncode == 0 and len(warnings) == len(starts) and warnings[0].endswith("(3 tests)")
    assert all(line.startswith("warning assignment.yaml:" + start) for line, start in zip(warnings, starts))


@pytest.mark.slow
def test_void_in_cpp_where_a_value_is_wanted(local):
    shows = "#include <iostream>\nvoid show() {}\nstruct S {};\nint main() { std::cout << %s(); }"
    expect_causes(local, suite(DOUBLES), ({"a.cpp": shows % "show"}, "declared void"),
                  ({"a.cpp": "void main() {}"}, "main must return int"))
    [report] = local.grade_all(suite(DOUBLES), {"a.cpp": shows % "S"})
    assert report["build"]["log"].lstrip("./").startswith("a.cpp")


def test_another_encoding_is_blamed_only_in_a_string(local):
    def latin(code):
        return py(code.encode("cp1252"))

    expect_causes(local, suite({"stdin": "é\n", "stdout": "True"}),
                  (latin("\nprint(input() in 'aé')"), "string at a.py:2 could not be read"),
                  (latin("# é\ndef f():\n    '''é'''\nprint(False)"), None))


@pytest.mark.slow
def test_another_encoding_in_a_java_character(local):
    source = java("System.out.println('é' == 233);")["Main.java"].encode("cp1252")
    expect_causes(local, suite({"stdout": "true"}), ({"Main.java": source}, "not saved as UTF-8"))


@pytest.mark.parametrize("kind", ["unittest", pytest.param("pytest", marks=pytest.mark.slow)])
def test_a_program_that_starts_when_unit_tests_import_it(local, kind):
    files = TWICE | {"test_twice.py": TWICE_TESTS[kind]}
    expect_causes(local, suite({"unit": kind, "files": "test_twice.py"}, solution="twice.py") | files,
                  ({"twice.py": TWICE["twice.py"] + "print(twice(int(input())))"}, "import twice.py, and that starts"),
                  ({"twice.py": "def twice(n):\n    raise SystemExit\n"}, None))


@pytest.mark.slow
@pytest.mark.parametrize("wanted, own, cause", [("", "package app;", 'because of the line "package app;"'),
                                                ("shop", "", 'Start your file with the line "package shop;"')])
def test_a_package_line_that_the_tests_do_not_expect(local, wanted, own, cause):
    """Classes in one package are moved to where the tests look, so these lie in two."""
    head, use = (f"package {wanted};", f"import {wanted}.Twice;") if wanted else ("", "")
    twice = " public class Twice { public static int of(int n) { return %s; } }"
    files = {"Twice.java": head + twice % "2 * n", "TwiceTest.java": f"""{use}
        public class TwiceTest {{
            @org.junit.Test public void works() {{ org.junit.Assert.assertEquals(42, Twice.of(21)); }}
        }}"""}
    work = {"Twice.java": own + "import util.Two;" + twice % "Two.VALUE * n",
            "util/Two.java": "package util; public class Two { public static int VALUE = 2; }"}
    report = local.grade(suite({"unit": "junit", "files": "TwiceTest.java"}, solution="Twice.java") | files, work)
    assert cause in report["tests"][0]["message"].partition("\n")[0]
