"""Which files are the work. Each program here doubles a number, and each stale one triples it."""
import pytest

from helpers import by_name, detail, suite, verdicts

pytestmark = pytest.mark.promise_6

RUNS = {"stdin": "21\n", "stdout": "42"}
CALLS = {"call": "twice(21)", "returns": 42}

PY = "print(2 * int(input()))\n"
PY_TWICE = "def twice(n):\n    return 2 * n\n"
PY_GUARD = "if __name__ == '__main__':\n    print('self-test')\n"
C_TWICE = "int twice(int n) { return 2 * n; }\n"
C_MAIN = '#include <stdio.h>\nint twice(int);\nint main(void) { int n; scanf("%d", &n); printf("%d", twice(n)); }\n'
C = C_TWICE + C_MAIN
C_IDLE = "int main(void) { return 0; }\n"
JS = 'console.log(2 * require("fs").readFileSync(0, "utf8"));\n'
JS_TWICE = "function twice(n) { return 2 * n; }\n"
JAVA_TWICE = "public class Twice { public static int twice(int n) { return 2 * n; } }\n"
PYTEST = "from maths import twice\n\ndef test_it():\n    assert twice(21) == 42\n"


def stale(code):
    return code.replace("2 *", "3 *")


def java(name, value="2 * new java.util.Scanner(System.in).nextInt()", head=""):
    return f"{head}public class {name} {{ public static void main(String[] a) {{ System.out.println({value}); }} }}\n"


def check(local, assignment, cases):
    """Each case is a submission, and the files that are graded for full marks or the refusal that it gets."""
    reports = local.grade_all(assignment, *(files for files, _ in cases))
    for (files, expected), report in zip(cases, reports):
        if report["score"] is None:
            assert (report["fault"], report["error"]) == ("submission", expected), (files, report)
        else:
            assert (report["score"], " ".join(report["files"]["graded"])) == (report["max_score"], expected), report


def two_programs(one, other):
    return f"Your submission holds both {one} and {other}, and each could be the program to test. Keep one."


def test_with_no_anchor_the_convention_or_the_only_program_runs(local):
    check(local, suite(RUNS), [
        ({"main.py": PY, "play.py": stale(PY)}, "main.py"),
        ({"lab.py": "import maths\nprint(maths.twice(int(input())))", "maths.py": PY_TWICE}, "lab.py maths.py"),
        ({"lab.py": "import table\n" + PY, "table.py": "T = []\nfor n in range(3):\n    T.append(n)"},
         "lab.py table.py"),
        ({"lab.py": PY, "lab - Copy.py": stale(PY), "lab (1).py": stale(PY), "lab_old.py": stale(PY)}, "lab.py"),
        ({"lab.py": PY, "test_lab.py": "print(1)", "setup.py": "setup()", "docs/conf.py": "print(2)"}, "lab.py"),
        ({"test.py": PY, "notes.py": "X = 1"}, "test.py"),
        ({"lab.py": PY, "Makefile": "lint:\n\tflake8", "package.json": "{}", "pyproject.toml": "[tool.x"}, "lab.py"),
        ({"lab.js": JS, "lab.test.js": "test()", "node_modules/x/index.js": "f()", "jest.config.js": "f()"}, "lab.js"),
        ({"main.c": C, "a.py": stale(PY), "b.py": stale(PY)}, "main.c"),
        ({"lab.c": C, "examples/demo.c": stale(C), "old/lab.c": stale(C), "tests/t.c": C_IDLE}, "lab.c"),
        ({"lab.c": C_MAIN, "maths.c": C_TWICE + "#ifdef TESTING\n" + C_IDLE + "#endif\n"}, "lab.c maths.c"),
        ({"a.py": PY, "b.py": stale(PY)}, two_programs("a.py", "b.py")),
        ({"z.c": C, "a/b.c": stale(C)}, two_programs("z.c", "a/b.c")),
        ({"a.c": C, "b.py": PY}, two_programs("a.c", "b.py")),
        ({"main.c": C_MAIN, "one.c": C_TWICE, "two.c": stale(C_TWICE)},
         "Your submission holds both one.c and two.c, which define the same things. Keep one."),
    ])


def test_what_staff_name_comes_before_the_convention(local):
    check(local, suite(RUNS, require="lab.py"), [
        ({"lab.py": PY, "main.py": "print('Hi')", "main.c": C_IDLE, "Makefile": "all:\n\tfalse"}, "lab.py"),
        ({"lab.py": PY_TWICE + PY_GUARD, "main.py": "import lab\nprint(lab.twice(int(input())))"}, "lab.py main.py"),
        ({"work/lab.py": PY, "old/lab.py": stale(PY), "main.py": stale(PY)}, "work/lab.py"),
        ({"lab (2).py": PY, "main.py": stale(PY)}, "lab (2).py"),
        ({"lab.py.txt": PY}, "lab.py.txt"),
        ({"a/lab.py": PY, "b/lab.py": PY}, "Your submission holds both a/lab.py and b/lab.py. Keep one."),
        ({"lab (1).py": PY, "lab (2).py": PY}, "Your submission lacks lab.py. It holds lab (1).py, lab (2).py."),
        ({"x": "", ".history/lab.py": PY}, "Your submission lacks lab.py. It holds .history/lab.py, x."),
    ])


def test_the_solutions_names_come_next(local):
    check(local, suite(RUNS, solution="lab.py") | {"lab.py": PY}, [
        ({"lab.py": PY, "main.py": "import lab\nprint('Hi')", "other.c": C_IDLE}, "lab.py"),
        ({"mine.c": C}, "mine.c"),
        ({"mine.py": PY, "scrap.c": C_IDLE}, "mine.py"),
    ])


def test_a_required_library_leaves_the_start_to_a_program(local):
    user = "import maths\nprint(maths.twice(int(input())))"
    check(local, suite(RUNS, require="maths.py"), [
        ({"maths.py": PY_TWICE, "main.py": PY}, "main.py maths.py"),
        ({"maths.py": PY_TWICE + PY_GUARD, "app.py": user}, "app.py maths.py"),
    ])
    whole = PY_TWICE + "def ask():\n    print(twice(int(input())))\nif __name__ == '__main__':\n    %s\n"
    check(local, suite(RUNS, require="maths.py"), [
        ({"maths.py": whole % "ask()", "main.py": "import maths\nprint(maths.twice(1))"}, "maths.py"),
        ({"maths.py": whole % "print(0)", "main.py": "import maths\nmaths.ask()"}, "main.py maths.py"),
    ])
    check(local, suite(RUNS), [({"maths.py": PY_TWICE + PY_GUARD, "app.py": user + "\n" + PY_GUARD.replace(
        "print('self-test')", "pass")}, "app.py maths.py")])
    # These were meant to be the program, and do nothing.
    for unfinished in ("", "def main():\n    pass\n", "def run():\n    " + PY):
        assert local.grade(suite(RUNS, require="lab.py"), {"lab.py": unfinished, "main.py": PY})["score"] == 0


def test_an_ides_sample_is_not_the_program(local):
    hello = '#include <stdio.h>\nint main() { printf("Hello, World!\\n"); }'
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(p main.c)\nadd_executable(q lab.c)"
    pycharm = "def print_hi(name):\n    print(f'Hi, {name}')\nif __name__ == '__main__':\n    print_hi('PyCharm')\n"
    check(local, suite(RUNS), [
        ({"lab.py": PY, "main.py": pycharm}, "lab.py"),
        ({"lab.c": C, "main.c": hello}, "lab.c"),
        ({"lab.c": C, "main.c": hello, "CMakeLists.txt": lists}, "CMakeLists.txt lab.c"),
        ({"lab.c": C, "main.c": hello, "CMakeLists.txt": lists.rpartition("\n")[0]}, "lab.c"),
        ({"TestScores.py": PY, "main.py": pycharm}, "TestScores.py"),
    ])
    check(local, suite({"stdout": "42"}), [({"lab.py": "print(42)", "main.py": pycharm}, "lab.py")])
    check(local, suite({"stdout": "Hello, World!"}), [({"lab.c": C, "main.c": hello}, "main.c")])


def test_a_call_goes_to_the_work_and_never_to_an_old_version(local):
    assignment = suite(CALLS, {"call": "half(4)", "returns": 2}, require="maths.py")
    both = PY_TWICE + "def half(n):\n    return n // 2\n"
    check(local, assignment, [
        ({"maths.py": both, "a.py": stale(both), "main.py": "print("}, "maths.py"),
        ({"maths.py": "from parts import *", "parts.py": both, "a.py": stale(both)}, "maths.py parts.py"),
    ])
    for name in ("earlier.py", "maths - Copy.py", "backup.py"):
        tests = local.grade(assignment, {"maths.py": PY_TWICE, name: both})["tests"]
        assert tests[1]["message"] == "Your code has no function named half. The test looked in maths.py."
    wrong = local.grade(assignment, {"maths.py": stale(both), "a.py": both})["tests"][0]
    assert (wrong["verdict"], detail(wrong, "Called in")) == ("wrong_output", "maths.py")
    check(local, suite(CALLS), [
        ({"maths.js": JS_TWICE, "maths copy.js": stale(JS_TWICE)}, "maths.js"),
        ({"a.py": "class A:\n    def twice(self): pass", "b.py": PY_TWICE}, "b.py"),
        ({"a.py": PY_TWICE, "b.py": stale(PY_TWICE)},
         "Your submission holds both a.py and b.py, and each defines twice. Keep one."),
    ])


def test_c_builds_without_rivals_scraps_and_what_is_included(local):
    registers = "extern int factor;\n__attribute__((constructor)) static void set(void) { factor = 2; }\n"
    check(local, suite(RUNS, build="c", require="lab.c"), [
        ({"lab.c": C, "try.c": "int twice(int n) { return 0; }\n" + C_IDLE}, "lab.c"),
        ({"lab.c": C, "half.c": "int half(int n) { return n / ", "link.c": "void g(); void f() { g(); }"}, "lab.c"),
        ({"lab.c": "int factor;\n" + C.replace("2 *", "factor *"), "set.c": registers, "x.c": "}"}, "lab.c set.c"),
        ({"lab.c": '#include "lib/maths.c"\n' + C_MAIN, "lib/maths.c": C_TWICE}, "lab.c lib/maths.c"),
        ({"lab.c": C_MAIN, "maths.c": C_TWICE, "test_maths.c": '#include "maths.c"\n' + C_IDLE}, "lab.c maths.c"),
        ({"lab.c": C_MAIN, "maths.c": C_TWICE + C_IDLE}, "lab.c maths.c"),
        ({"src/lab.c": '#include "../include/m.h"\n' + C_MAIN, "include/m.h": "", "lib/m.c": C_TWICE},
         "include/m.h lib/m.c src/lab.c"),
        ({"b/lab.c": C_MAIN, "b/m.c": C_TWICE, "a/m.c": stale(C_TWICE)}, "b/lab.c b/m.c"),
    ])
    report = local.grade(suite(RUNS), {"main.c": C_MAIN, "maths.c": C_TWICE.replace(";", ""), "x.c": "}"})
    assert verdicts(report) == ["build_failed"] and "maths.c:1" in report["build"]["log"]
    assert "x.c" not in report["build"]["log"]


def test_cpp_files_that_only_look_alike_are_all_built(local):
    own = "static int own() { return 1; }\nnamespace { int unnamed() { return 1; } }\ninline int in() { return 1; }\n"
    check(local, suite(RUNS), [({
        "main.cpp": "#include <iostream>\nint f(int); int f(double); namespace n { int f(int); }\n"
                    "int main() { std::cout << f(1) + f(1.0) + n::f(1); }",
        "a.cpp": own + "int f(int) { return 10; }", "b.cpp": own + "int f(double x) { return 12; }",
        "c.cpp": "namespace n { int f(int) { return 20; } }", "a_v2.cpp.bak": "}",
        "Backup/a.cpp": "int f(int other) { return 0; }"}, "a.cpp b.cpp c.cpp main.cpp")])


def test_the_linker_says_which_cpp_files_are_versions(local):
    main = "#include <iostream>\nint twice(int);\nint main() { int n; std::cin >> n; std::cout << twice(n); }"
    typed = "typedef %s T;\nint twice(T n) { return %d * n; }"
    check(local, suite(RUNS), [
        ({"main.cpp": main, "a.cpp": typed % ("int", 2), "b.cpp": typed % ("double", 3)}, "a.cpp b.cpp main.cpp"),
        ({"main.cpp": main, "a.cpp": typed % ("int", 2), "b.cpp": typed % ("int", 3)},
         "Your submission holds both a.cpp and b.cpp, which define the same things. Keep one."),
    ])


def test_a_provided_program_runs_whatever_main_the_student_left(local):
    check(local, suite(RUNS, require="maths.c", provide="driver.c") | {"driver.c": C_MAIN}, [
        ({"maths.c": C_TWICE + C_IDLE}, "maths.c"),
        ({"lab/maths.c": C_TWICE, "lab/main.c": C_IDLE, "report.txt": ""}, "lab/maths.c"),
    ])
    check(local, suite(RUNS, require="lab.py", provide="tools.py") | {"tools.py": PY_TWICE + PY_GUARD},
          [({"lab.py": "from tools import twice\nprint(twice(int(input())))"}, "lab.py")])


def test_a_wildcard_in_a_provided_makefile_meets_no_copy(local):
    check(local, suite(RUNS, provide={"Makefile": "main:\n\tcc -o main *.c"}),
          [({"lab.c": C, "lab (1).c": stale(C), "lab_old.c": stale(C), "tempCodeRunnerFile.c": "}"}, "lab.c")])


def test_a_program_finds_its_data_and_modules_wherever_it_was_run(local):
    def reader(path):
        return f"print(int(open('{path}').read()) * int(input()))"
    for assignment in (suite(RUNS), suite(RUNS | {"files": {"in.txt": ""}}, require="lab.py")):
        check(local, assignment, [
            ({"notes.txt": "", "code/lab.py": reader("data/n.txt"), "code/data/n.txt": "2"}, "code/lab.py"),
            ({"n.txt": "2", "src/lab.py": reader("n.txt")}, "src/lab.py"),
            ({"notes.txt": "", "src/lab.py": reader("src/n.txt"), "src/n.txt": "2"}, "src/lab.py"),
            ({"notes.txt": "", "p/n.txt": "2", "p/src/lab.py": reader("n.txt")}, "p/src/lab.py"),
            ({"x": "", "src/lab.py": "from src.maths import twice\n" + PY, "src/maths.py": PY_TWICE},
             "src/lab.py src/maths.py"),
            ({"src/lab.py": "from src.maths import twice\n" + PY, "src/maths.py": PY_TWICE}, "lab.py maths.py"),
            ({"x": "", "p/lab.py": "from .maths import twice\n" + PY, "p/maths.py": PY_TWICE}, "p/lab.py p/maths.py"),
            ({"lab.py": "import importlib\nimportlib.import_module('ma' + 'ths')\n" + PY, "maths.py": PY_TWICE},
             "lab.py maths.py"),
        ])


def test_unit_tests_import_the_work(local):
    assignment = suite({"unit": "pytest", "files": "checks/test_maths.py"}, solution="maths.py") | {
        "maths.py": PY_TWICE, "checks/test_maths.py": PYTEST}
    check(local, assignment, [
        ({"maths.py": PY_TWICE, "checks/maths.py": stale(PY_TWICE), "checks/test_maths.py": "1 / 0"}, "maths.py"),
        ({"report.txt": "", "lab 1/maths-1.py": PY_TWICE, "lab 1/checks.py": "1 / 0"}, "lab 1/maths-1.py"),
    ])


def test_source_rules_read_the_work_and_all_of_it(local):
    assignment = suite(RUNS, {"source": {"forbid": {"loops": "any"}}}, require="lab.py")
    loop = "for n in []:\n    pass\n"
    reports = local.grade_all(
        assignment, {"lab.py": PY, "scratch.py": loop, "lab - Copy.py": loop},
        {"lab.py": "import test_x\n" + PY, "test_x.py": loop},
        {"lab.py": "__import__('x')\n" + PY, "x.py": loop},
        {"lab.py": "# A lone CR ends a line.\rimport x\r" + PY, "x.py": "#\r" + loop})
    assert [report["score"] for report in reports] == [2, 1, 1, 1]
    hidden = {"lab.c": C_MAIN + '#include "x.txt"', "x.txt": "int twice(int n) { while (0); return 2 * n; }"}
    assert verdicts(local.grade(suite(RUNS, {"source": {"forbid": {"loops": "any"}}}), hidden)) == [
        "passed", "wrong_output"]


def test_the_report_says_what_was_set_aside_and_why(local):
    files = {"lab.c": C, "lab - Copy.c": C, "play.c": C_IDLE, "half.c": "}", "plot.py": PY, "util.h": "mine"}
    assignment = suite(RUNS, require="lab.c", provide={"util.h": ""})
    done = local.run("grade", local.place(assignment), local.place(files))
    assert done.stdout.split("\n\n")[1].split("\n") == [
        "Graded: lab.c", "Set aside: half.c, since it does not build, and nothing needs it.",
        "Set aside: lab - Copy.c, since it is a copy of another file.",
        "Set aside: play.c, since it is another program, and lab.c is the one to test.",
        "Set aside: plot.py, since it is not in C.",
        "Set aside: util.h, since the course's own file takes its place."]
    many = local.grade(suite(RUNS), {"main.py": PY} | {f".history/{n}.py": PY for n in range(130)})["files"]
    assert (len(many["set_aside"]), many["unlisted"]) == (100, 30)


def test_a_file_that_only_some_tests_require_costs_only_those(local):
    assignment = suite(RUNS | {"name": "a", "require": "a.c"}, RUNS | {"name": "b", "require": "b.c"},
                       CALLS | {"name": "c", "require": "c.py"})
    whole, partial, none = local.grade_all(assignment, {"a.c": C, "q2/b.c": stale(C), "c.py": PY_TWICE},
                                           {"a.c": C, "b.c": C + "}"}, {"d.c": C})
    assert verdicts(whole) == ["passed", "wrong_output", "passed"]
    assert whole["files"] == {"graded": ["a.c", "c.py", "q2/b.c"], "set_aside": []}
    assert verdicts(partial) == ["passed", "build_failed", "build_failed"]
    assert "b.c:5" in detail(by_name(partial)["b"], "The build said")
    assert by_name(partial)["c"]["message"] == "Your submission lacks c.py."
    assert (none["score"], none["error"]) == (None, "Your submission lacks a.c, b.c, c.py. It holds d.c.")


def test_exercises_stand_alone(local):
    folders = suite(RUNS | {"require": "q1/main.py"}, RUNS | {"require": "q2/main.py"})
    reports = local.grade_all(folders, {"q1/main.py": PY}, {"lab/q2/main.py": PY},
                              {"q1/main.py": stale(PY), "q2/main.py": PY})
    assert [[test["score"] for test in report["tests"]] for report in reports] == [[1, 0], [0, 1], [0, 1]]
    flat = suite(RUNS | {"require": "a.c"}, RUNS | {"require": "b.c"})
    reports = local.grade_all(flat, {"a.c": C, "b.c": "}", "Makefile": "all: b a"}, {"a.c": C, "b.c": C_TWICE})
    assert [verdicts(report) for report in reports] == [["passed", "build_failed"]] * 2


def test_a_build_file_gives_the_program_that_is_graded(local):
    both = {"main.c": stale(C), "lab.c": C}
    lists = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(p main.c)\nadd_executable(q lab.c)"
    check(local, suite(RUNS, require="lab.c"), [
        (both | {"Makefile": "all: main lab"}, "Makefile lab.c"),
        (both | {"Makefile": "main: main.c\nlab: lab.c"}, "Makefile lab.c"),
        (both | {"Makefile": "test: lab.c\n\tfalse\nq: lab.c\n\tcc -o q lab.c"}, "Makefile lab.c"),
        (both | {"Makefile": "lab: main.c\n\tcc -o lab main.c"}, "lab.c"),
    ])
    lab_first = lists.replace("p main", "p lab").replace("q lab", "q main")
    check(local, suite(RUNS), [
        ({"main.c": C, "t.c": C_IDLE, "Makefile": "test: t.c\n\tcc -o test t.c\nclean:"}, "main.c"),
        ({"main.c": C, "lab.c": stale(C), "CMakeLists.txt": lab_first}, "CMakeLists.txt main.c"),
    ])


def test_an_untouched_file_gives_way_to_the_work(local):
    stub = "def twice(n):\n    pass\n"
    check(local, suite(CALLS, starter="maths.py") | {"maths.py": stub},
          [({"maths.py": stub, "maths (1).py": PY_TWICE}, "maths (1).py")])
    check(local, suite(RUNS, require="lab.py"), [
        ({"lab.py": "", "src/lab.py": PY}, "src/lab.py"),
        ({"Sample code/lab.py": stale(PY), "mine/lab.py": PY}, "mine/lab.py"),
    ])
    assert local.grade(suite(RUNS, require="lab.py"), {"lab.py": "", "old/lab.py": PY, "lab_old.py": PY})["score"] == 0


def test_a_header_is_found_under_each_of_its_spellings(local):
    check(local, suite(RUNS), [
        ({"lab.c": '#include "Two.h"\n' + C_MAIN, "two.c": '#include "two.h"\n' + C_TWICE, "two.h": ""},
         "lab.c two.c two.h"),
        ({"a/lab.c": '#include "../b/Two.H"\n' + C_MAIN, "b/two.c": '#include "two.h"\n' + C_TWICE, "b/two.h": ""},
         "a/lab.c b/two.c b/two.h"),
        ({"lab.c": '#include <string.h>\n#include "String.h"\n' + C.replace("2 *", 'strlen("ab") *'), "String.h": ""},
         "String.h lab.c"),
    ])


def test_output_that_was_handed_in_is_not_written(local):
    appends = "open('out.txt', 'a').write('42')"
    reports = local.grade_all(
        suite({"writes": {"out.txt": "42"}}), {"lab.py": "print(42)", "out.txt": "42"},
        {"x": "", "src/lab.py": "print(42)", "src/out.txt": "42"}, {"lab.py": appends, "out.txt": "42"},
        {"x": "", "src/lab.py": appends, "src/out.txt": "42"})
    assert [report["score"] for report in reports] == [0, 0, 1, 1]
    files = {"lab.py": appends, "out.txt": "1"}
    assert local.grade(suite({"files": {"out.txt": "0"}, "writes": {"out.txt": "042"}}), files)["score"] == 1
    assert local.grade(suite({"writes": {"out.txt": "142"}}, require="out.txt"), files)["score"] == 1


def test_a_starter_file_gives_way_to_the_students_own(local):
    assignment = suite(RUNS, starter="maths.c", require="main.c") | {"maths.c": C_TWICE}
    reports = local.grade_all(assignment, {"main.c": C_MAIN}, {"main.c": C_MAIN, "Maths.c": stale(C_TWICE)},
                              {"main.c": C_MAIN, "mine.c": stale(C_TWICE)}, {"maths.c": C_TWICE})
    assert [report["score"] for report in reports] == [1, 0, 0, None]


@pytest.mark.parametrize("build, code, unasked", [
    ("c", "void main(void) { %s; }", "passed"),
    ({"kind": "c", "flags": "-std=c89"}, "main() { %s; }", "passed"),
    ("make", "int main(void) { %s; }", "passed"),
    ({"kind": "c", "flags": "-ansi"}, "int main(void) { return %s; }", "runtime_error"),
    ("c", "int main(void) { if (%s) return 3; }", "runtime_error"),
])
def test_a_main_that_returns_nothing_fails_only_if_the_test_names_a_status(local, build, code, unasked):
    files = {"a.c": "#include <stdio.h>\n" + code % 'printf("%d\\n", 42)', "Makefile": "a: a.c\nCFLAGS = -ansi"}
    assert verdicts(local.grade(suite(RUNS, RUNS | {"exit": 0}, build=build), files)) == [unasked, "runtime_error"]


def test_a_comment_in_another_encoding_fails_no_build(local):
    declared = "# -*- coding: latin-1 -*-\nprint(ord('é') - 191)\n"
    check(local, suite(RUNS), [
        ({"lab.py": ("import x  # größe\n" + PY).encode("cp1252"), "x.py": "'''é'''".encode("mac_roman")},
         "lab.py x.py"),
        ({"lab.py": declared.encode("latin-1")}, "lab.py"),
        ({"Lab.java": ("/* 二倍 */" + java("Lab")).encode("gbk")}, "Lab.java"),
    ])


@pytest.mark.parametrize("key", ["sources: []", "run: []", "run: ''", "run: ['']"])
def test_an_empty_list_in_a_build_is_refused(local, key):
    assert "assignment.yaml:2: '" in local.refusal({"assignment.yaml": f"tests: [exit: 0]\nbuild: {{kind: c, {key}}}"})


@pytest.mark.slow
def test_a_java_project_is_graded_as_its_ide_builds_it(local):
    junit = "import org.junit.jupiter.api.*;\nclass LabTest { @Test void t() { new Lab(); } }"
    resource = 'new java.util.Scanner(Lab.class.getResourceAsStream("/n.txt")).nextInt()'
    check(local, suite(RUNS, require="Lab.java"), [
        ({"pom.xml": "", "src/main/java/p/Lab.java": java("Lab", head="package p;"),
          "src/test/java/p/LabTest.java": "package p;" + junit}, "src/main/java/p/Lab.java"),
        ({"Lab.java": java("Lab"), "Main.java": java("Main", "0"), "module-info.java": "module lab {}",
          "Half.java": "class Half {", "Other.java": "class Other { Absent a; }", "bin/Lab.java": java("Lab", "0")},
         "Lab.java"),
        ({"app/Lab.java": java("Lab", "maths.Twice.twice(21)", "package app;"),
          "maths/Twice.java": "package maths;" + JAVA_TWICE}, "app/Lab.java maths/Twice.java"),
        ({"Lab-1.java": java("Lab", head="import org.junit.Test;")}, "Lab-1.java"),
        ({"x": "", "src/Lab.java": java("Lab", resource), "src/n.txt": "42"}, "src/Lab.java"),
        ({"x": "", "src/main/java/Lab.java": java("Lab", resource), "src/main/resources/n.txt": "42"},
         "src/main/java/Lab.java"),
    ])
    check(local, suite(RUNS), [({"A.java": java("A"), "B.java": java("B", "0")}, two_programs("A.java", "B.java"))])


@pytest.mark.slow
@pytest.mark.parametrize("package", ["", "package course;"])
def test_java_classes_are_moved_to_the_package_that_the_tests_use(local, package):
    test = (package + "import org.junit.jupiter.api.*;\n"
            "class TwiceTest { @Test void t() { Assertions.assertEquals(42, Twice.twice(21)); } }")
    assignment = suite({"unit": "junit", "files": "TwiceTest.java"}, solution="Twice.java") | {
        "Twice.java": package + JAVA_TWICE, "TwiceTest.java": test}
    helper = "public class Two { static int n = 2; }"
    check(local, assignment, [
        ({"Twice.java": JAVA_TWICE, "TwiceTest.java": test}, "Twice.java"),
        ({"Twice.java": "// package x;\npackage lab;\nimport lab.Two;\n" + JAVA_TWICE.replace("2 *", "Two.n *"),
          "Two.java": "package lab;" + helper}, "Twice.java Two.java"),
    ])


def test_a_module_keeps_the_streams_that_it_was_imported_with(local):
    body = "def main():\n    say(str(2 * int(read())))\n"
    heads = ["import sys\nread, say = sys.stdin.readline, sys.stdout.write\nprint('loaded')\n",
             "import sys, io\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nread, say = input, print\n",
             "import sys\nread, say = lambda: text, print\ntext = sys.stdin.read()\n"]
    programs = [head + body for head in heads] + ["read, say = input, print\n" + body + "main()\n"]
    check(local, suite(RUNS | {"call": "main()"}), [({"lab.py": code}, "lab.py") for code in programs])
