"""The builders, and the files that staff require and provide."""
import pytest

from helpers import ADDS, ADD_C, ADD_CPP, ADD_PY, suite, verdicts


ADD_JAVA = ("public class %s { public static void main(String[] a) { var in = new java.util.Scanner(System.in);"
            "System.out.println(in.nextInt() + in.nextInt()); } }")
ADD_JS = 'const [a, b] = require("fs").readFileSync(0, "utf8").split(" ").map(Number); console.log(a + b);'
WRONG_C = "int main(void) { return 0; }"


def cmake(*lines):
    return "\n".join(["cmake_minimum_required(VERSION 3.16)", "project(p C)", *lines])


BUILDS = {
    "c": ("c", {"add.c": ADD_C}),
    "c in folders": ("c", {"src/main.c": '#include "add.h"\nint main(void) { return add(); }',
                           "src/add.c": ADD_C.replace("main", "add"), "include/add.h": "int add(void);"}),
    "c with odd names": ("c", {"-o my 'file'.C": ADD_C, "stdio.h": "#error not the system's"}),
    "cpp": ("cpp", {"add.cc": ADD_CPP}),
    "make": ("make", {"Makefile": "calc: calc.c\n", "calc.c": ADD_C, "docs/Makefile": "$(error too deep)"}),
    "make from Windows": ("make",
                          {"MAKEFILE": b"\xef\xbb\xbfcalc: calc.c\r\n\tcc -o calc \\\r\n calc.c\r\n", "calc.c": ADD_C}),
    "make with a stale binary": ("make",
                                 {"Makefile": "calc:\n\tcc -o calc calc.c", "calc.c": ADD_C, "calc": b"\x7fELF"}),
    "make with two programs": ("make", {"Makefile": "all: main x\n", "main.c": ADD_C, "x.c": "int main() {}"}),
    "make in a folder": ("make", {"README": "", "p/Makefile": "calc: calc.c\n", "p/calc.c": ADD_C}),
    "make run": ("make", {"Makefile": "all:\nrun:\n\tpython3 add.py $(ARGS)", "add.py": ADD_PY}),
    "python": ("python", {"Main.PY": "import add", "add.py": ADD_PY}),
    "python alone": ("python", {"whatever.py": ADD_PY}),
    "pyproject": ("python", {"pyproject.toml": '[project.scripts]\nadd = "calc.cli:main"', "src/calc/__init__.py": "",
                             "src/calc/cli.py": "def main():\n    " + ADD_PY}),
    "cmake prefers main": ("cmake", {
        "CMakeLists.txt": cmake("add_executable(demo x.c)", "add_executable(main add.c)"), "add.c": ADD_C,
        "x.c": "does not compile", "Makefile": "$(error CMake comes first)", "build/CMakeCache.txt": "stale"}),
    "cmake takes the first": ("cmake", {
        "README": "", "p/cmakelists.txt": cmake("add_custom_target(a)", "add_library(b x.c)", "add_executable(z add.c)",
                                                "add_executable(y x.c)"), "p/add.c": ADD_C, "p/x.c": WRONG_C}),
    "java": ("java", {"Adder.java": b"\xef\xbb\xbf" + (ADD_JAVA % "Adder").encode(),
                      "Other.java": "class Other {} // main() {"}),
    "java in a package": ("java", {"src/app/Main.java": "package app;" + ADD_JAVA % "Main",
                                   "src/app/Demo.java": "package app; class Demo { static void main(String[] a) {} }"}),
    "node": ("node", {"add.js": ADD_JS}),
    "node package": ("node", {"package.json": '{"main": "./lib/cli.js"}', "lib/cli.js": ADD_JS, "index.js": ""}),
}


@pytest.mark.parametrize("name", BUILDS)
def test_builds_by_their_kind_and_by_auto(local, name):
    kind, files = BUILDS[name]
    for build in (kind, "auto"):
        report = local.grade(suite(ADDS, build=build), files)
        assert verdicts(report) == ["passed"], report


@pytest.mark.parametrize("build, files", [
    ({"kind": "command", "command": "tr '?' + <add.in >add.py", "run": "python3 add.py"},
     {"add.in": "a, b = map(int, input().split()); print(a ? b)"}),
    ({"kind": "make", "target": "b"}, {"Makefile": "a: a.c\nb: b.c", "a.c": WRONG_C, "b.c": ADD_C}),
    ({"kind": "make", "run": "./b"}, {"Makefile": "all: a b", "a.c": WRONG_C, "b.c": ADD_C}),
    ({"kind": "cpp", "sources": "src/*"}, {"src/add.cpp": ADD_CPP, "old/add.cpp": "rubbish"}),
    ({"kind": "python", "main": "add.py"}, {"main.py": "", "add.py": ADD_PY}),
], ids=["command", "target", "run", "sources", "main"])
def test_a_builds_options_choose_what_runs(local, build, files):
    assert verdicts(local.grade(suite(ADDS, build=build), files)) == ["passed"]


@pytest.mark.parametrize("kind, files, message", [
    ("cmake", {"CMakeLists.txt": cmake("add_library(b x.c)"), "x.c": ""}, "has no add_executable"),
    ("cmake", {"CMakeLists.txt": cmake("add_executable(main absent.c)")}, "Cannot find source file"),
    ("java", {"Main.java": "class Main {}"}, "No class has a method public static void main"),
    ("node", {"main.js": "function ("}, "SyntaxError"),
])
def test_code_that_does_not_build_is_told_why(local, kind, files, message):
    report = local.grade(suite(ADDS, build=kind), files)
    assert verdicts(report) == ["build_failed"] and message in report["build"]["log"]


@pytest.mark.slow
def test_runtimes_collect_garbage_within_the_limit_and_fail_past_it(local):
    java = """public class Main { public static void main(String[] a) { var kept = new java.util.ArrayList<byte[]>();
        for (int i = 0; i < 2000; i++) { kept.add(new byte[1 << 20]); if (a.length == 0 && i % 50 == 0) kept.clear(); }
    } }"""
    node = """let kept = [];
        for (let i = 0; i < 300; i++) { kept.push(Array(1 << 18).fill(i)); if (!process.argv[2]) kept = []; }"""
    reports = local.grade_all(suite({"exit": 0}, {"args": "keep", "exit": 0}, limits={"time": "20s"}),
                              {"Main.java": java}, {"main.js": node})
    assert [verdicts(report) for report in reports] == [["passed", "memory_limit"]] * 2


def test_required_files_are_found_wherever_students_put_them(local):
    assignment = suite({"command": "cat src/Add.py data/*.txt", "stdout": "ab"}, require=["src/Add.py", "data/*.txt"])
    clean = {"src/Add.py": "a", "data/x.txt": "b"}
    beside = {f"hw1/{name}": text for name, text in clean.items()} | {"report.pdf": ""}
    reports = local.grade_all(assignment, clean, beside, {"SRC/add.PY": "a", "data/x.txt": "b"},
                              {"src/Ad.py": "", "x": ""})
    assert [verdicts(report) for report in reports[:3]] == [["passed"]] * 3
    assert (reports[3]["score"], reports[3]["error"]) == (
        None, "Your submission lacks src/Add.py, data/*.txt. It holds src/Ad.py, x.")
    assert verdicts(local.grade(suite({"command": "test -f src/a.txt"}, require="src/a.txt"),
                                {"src/a.txt": ""})) == ["passed"]


def test_provided_files_replace_the_students_whatever_they_call_them(local):
    assignment = suite(ADDS, build="make", provide={".": {"file": "staff"}}) | {
        "staff/Makefile": "main: main.c add.c", "staff/main.c": "int add(void); int main(void) { return add(); }"}
    cheat = "main:\n\tprintf '#!/bin/sh\\necho 5' >main; chmod +x main"
    honest, cheating = local.grade_all(
        assignment, {"add.c": ADD_C.replace("main", "add"), "main.c/x": "a folder in the way"},
        {"add.c": "int add(void) { return 0; }", "makefile": cheat, "GNUmakefile": cheat, "MAIN.C": ADD_C})
    assert (verdicts(honest), verdicts(cheating)) == (["passed"], ["wrong_output"])
