"""Code that a student's older compiler takes keeps its marks under GCC 16 and CMake 4."""
import pytest

from helpers import suite, verdicts

OLD_C = """typedef enum { false, true } bool;
int twice();
main() { bool yes = true; printf("%d\\n", twice(yes)); }
int twice(n) int n; { return 2 * n; }
"""
OLD_CPP = """#include <iostream>
int main() { char *concept = new char[9]; uint8_t two = 2; std::cin >> concept; std::cout << +two << "\\n"; }
"""
NEW_C = '#include <stdio.h>\nint main() { constexpr bool yes = true; printf("%d\\n", yes + 1); }'
NEW_CPP = '#include <format>\n#include <iostream>\nint main() { std::cout << std::format("{}\\n", 2); }'
PRINTS_TWO = {"stdin": "word\n", "stdout": "2\n"}


def by_cmake(source, language):
    return {"CMakeLists.txt": f"cmake_minimum_required(VERSION 2.8)\nproject(p {language})\nadd_executable(p {source})"}


@pytest.mark.slow
def test_old_and_new_code_builds_however_it_is_built(local):
    makefile = {"Makefile": "main: main.c\n\t/usr/bin/env cc -std=c99 -o main main.c"}
    reports = local.grade_all(suite(PRINTS_TWO), {"main.c": OLD_C}, {"main.cpp": OLD_CPP}, {"main.c": OLD_C} | makefile,
                              {"main.c": OLD_C} | by_cmake("main.c", "C"), {"main.c": NEW_C}, {"main.cpp": NEW_CPP})
    assert [report["score"] for report in reports] == [1] * 6
    assert ["older compilers" in report["build"].get("log", "") for report in reports] == [True] * 4 + [False] * 2


def test_old_code_can_be_called_and_checked_for_memory_errors(local):
    tests = [{"call": "twice(4)", "returns": 8}, {"call": "thrice(4)", "returns": 12},
             PRINTS_TWO | {"memcheck": "sanitizers"}]
    report = local.grade(suite(*tests), {"main.c": OLD_C})
    assert verdicts(report) == ["passed", "build_failed", "passed"]
    assert report["tests"][1]["message"].startswith("Your code has no function named thrice.")


@pytest.mark.parametrize("flags", ["-Werror", "-pedantic-errors", "-Werror=implicit-function-declaration"])
def test_staff_who_ask_for_errors_get_them(local, flags):
    report = local.grade(suite(PRINTS_TWO, build={"kind": "c", "flags": flags}),
                         {"main.c": 'int main(void) { return puts("2") < 0; }'})
    assert verdicts(report) == ["build_failed"]


def test_a_real_mistake_is_shown_without_the_noise_of_another_standard(local):
    old, new = local.grade_all(suite(PRINTS_TWO), {"main.c": OLD_C + "int wrong = missing;"},
                               {"main.c": NEW_C + "\nint wrong = missing;"})
    assert [report["build"]["log"].count(" error: ") for report in (old, new)] == [1, 1]


@pytest.mark.slow
def test_what_an_older_g_plus_plus_lets_pass_passes(local):
    def program(before, statement):
        return {"main.cpp": f"#include <iostream>\nusing namespace std;\n{before}\nint main() {{ {statement}; }}"}
    forgetful = program("int show(int n) { cout << n << endl; }", "show(2)")
    submissions = [
        forgetful, forgetful | by_cmake("main.cpp", "CXX"),
        program("int size = 2;", "cout << size << endl"),
        program("uint64_t two = 2;", 'cout << two * string("ab").starts_with("a") << endl'),
        program("template <class T> struct A { int f() { return this->absent; } };", "cout << 2 << endl"),
        program("", "int unused = 0; unused++; cout << 2 << endl") | {
            "Makefile": "main: main.cpp\n\tg++ -Wall -Werror -o main main.cpp"}]
    assert [report["score"] for report in local.grade_all(suite(PRINTS_TWO), *submissions)] == [1] * 6
