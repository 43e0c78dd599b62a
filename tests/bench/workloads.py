"""What the benchmark grades, and the commands that a person would type in its place."""
import json
import random
from dataclasses import dataclass

import exercise

# Each C++ program has the first four, and each other in so many cases, in any order.
HEADERS = {"iostream": 1, "vector": 1, "algorithm": 1, "iomanip": 1, "string": 0.7, "cmath": 0.2, "cstdlib": 0.1,
           "sstream": 0.05, "fstream": 0.05, "map": 0.05}
CMAKE_LISTS = "cmake_minimum_required(VERSION 3.16)\nproject(lab)\nadd_executable(main main.cpp)\n"
JUNIT = ":".join(f"/usr/share/java/{jar}.jar" for jar in (
    "junit-jupiter-api", "junit-jupiter-engine", "junit-platform-commons", "junit-platform-engine", "opentest4j",
    "junit-platform-launcher", "junit-platform-console", "junit-platform-reporting", "apiguardian-api", "picocli"))


@dataclass
class Workload:
    name: str
    assignment: dict
    templates: dict
    bare: str  # a shell script that does the same builds and tests, in a folder with the submission
    count: int  # submissions in each round
    target: float = None  # for the ratio to bare
    staff_files: dict = None  # that the bare commands need
    once: str = ""  # a script that makes what all bare runs share, in the folder above theirs

    def files(self, number):
        chance = random.Random(number)
        headers = [name for name, share in HEADERS.items() if chance.random() < share]
        includes = "\n".join(f"#include <{name}>" for name in chance.sample(headers, len(headers)))
        return {name: text.replace("NUMBER", str(number)).replace("INCLUDES", includes)
                for name, text in self.templates.items()}


def letter(total):
    return "FCBA"[sum(total >= bound for bound in (150, 210, 270))]


def marks(seed):
    chance = random.Random(seed)
    return [[f"student{n}", *(chance.randrange(101) for _ in range(3))] for n in range(5)]


def ranking(rows):
    return sorted(((name, sum(exams)) for name, *exams in rows), key=lambda row: (-row[1], row[0]))


def case(seed):
    """An input, and its report."""
    rows = marks(seed)
    lines = [f"{rank}. {name} {total} {letter(total)}" for rank, (name, total) in enumerate(ranking(rows), 1)]
    mean = sum(total for _, total in ranking(rows)) / len(rows)
    return ("\n".join([str(len(rows)), *(" ".join(map(str, row)) for row in rows), ""]),
            "\n".join([*lines, f"Mean: {mean:.2f}", ""]))


CASES = [case(seed) for seed in range(20)]


def program(name, kind, templates, build, run, count, target=None, tests=20):
    assignment = {"build": kind, "tests": [{"stdin": given, "stdout": report} for given, report in CASES[:tests]]}
    checks = [f'[ "$({run} <<END\n{given}END\n)" = "{report.strip()}" ]' for given, report in CASES[:tests]]
    return Workload(name, {"assignment.json": json.dumps(assignment)}, templates, "\n".join([build, *checks]), count,
                    target)


def unit(name, framework, templates, path, parts, bare, count, target=None, cases=20, once=""):
    head, each, tail = parts
    tests = {path: head + "".join(each.format(n=n, total=12 * n, letter=letter(12 * n)) for n in range(cases)) + tail}
    assignment = {"solution": "solution", "tests": [{"unit": framework, "files": path}]}
    workload = Workload(name, {"assignment.json": json.dumps(assignment)} | tests, templates,
                        f"exec >/dev/null 2>&1; {bare}", count, target, tests, once)
    workload.assignment |= {f"solution/{name}": text for name, text in workload.files(-1).items()}
    return workload


def pandas_calls():
    best = [(f"summary({marks(seed)})", *ranking(marks(seed))[0]) for seed in range(20)]
    calls = [{"call": call, "returns": [name, total, letter(total)]} for call, name, total in best]
    bare = [f'python3 -c "from marks import *; assert {each["call"]} == {each["returns"]}"' for each in calls]
    return Workload("NumPy and pandas, 20 calls", {"assignment.json": json.dumps({"build": "python", "tests": calls})},
                    {"marks.py": exercise.PANDAS}, "\n".join(bare), 2, 8)


def googletest(name, header):
    return unit(name, "googletest", {"marks.h": header, "marks.cpp": exercise.CPP_LIBRARY}, "tests.cpp",
                ('#include <gtest/gtest.h>\n#include "marks.h"\n',
                 "TEST(Marks, T{n}) {{ EXPECT_EQ(letter({total}), '{letter}'); }}\n", ""),
                "g++ *.cpp -lgtest_main -lgtest; ./a.out", 4)


CONSTANT_GRADER = "from result import GradingResult\ndef grade_submission(path):\n    return GradingResult(100)\n"
CPP = {"main.cpp": exercise.CPP}
COMPILE = "g++ -o main main.cpp"
PLAIN_CPP = program("C++, 20 tests", "cpp", CPP, COMPILE, "./main", 8, 1.8)
WORKLOADS = [
    Workload("A grader.py with a constant result", {"grader.py": CONSTANT_GRADER}, {"answer.txt": "NUMBER"},
             "echo 100 >result", 60),
    program("C, 5 tests", "make", {"main.c": exercise.C, "Makefile": "main: main.c\n\tgcc -o main main.c\n"},
            "make -s", "./main", 30, 0.7, tests=5),
    PLAIN_CPP,
    program("C++, own Makefile", "make", CPP | {"Makefile": f"main: main.cpp\n\t{COMPILE} -Wall -std=c++17\n"},
            "make -s", "./main", 6),
    program("C++, own CMake", "cmake", CPP | {"CMakeLists.txt": CMAKE_LISTS},
            "cmake -B build >log; cmake --build build >log", "build/main", 4),
    program("Python, 20 tests", "python", {"main.py": exercise.PYTHON}, "", "python3 main.py", 16, 2.2),
    program("Java, 20 tests", "java", {"Main.java": exercise.JAVA}, "javac Main.java", "java Main", 2, 1.9),
    unit("pytest, 20 cases", "pytest", {"marks.py": exercise.PYTHON}, "test_marks.py",
         ("from marks import letter\n", "def test_{n}():\n    assert letter({total}) == '{letter}'\n", ""),
         "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest -q test_marks.py", 12, 1.15),
    unit("unittest, 25 cases", "unittest", {"marks.py": exercise.PYTHON}, "test_marks.py",
         ("import unittest\nfrom marks import letter\nclass T(unittest.TestCase):\n",
          "    def test_{n}(self):\n        self.assertEqual(letter({total}), '{letter}')\n", ""),
         "for n in $(seq 0 24); do python3 -m unittest test_marks.T.test_$n; done", 4, 2.2, cases=25),
    unit("JUnit, 25 cases", "junit", {"Main.java": exercise.JAVA}, "MainTest.java",
         ("import static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.Test;\nclass MainTest {\n",
          "    @Test void test{n}() {{ assertEquals('{letter}', Main.letter({total})); }}\n", "}\n"),
         f"javac -cp {JUNIT} *.java; java -cp {JUNIT}:. org.junit.platform.console.ConsoleLauncher -c MainTest",
         4, 1.5, cases=25),
    pandas_calls(),
    unit("Catch2, 20 cases", "catch2", {"marks.h": exercise.CPP_HEADER, "marks.cpp": exercise.CPP_LIBRARY}, "tests.cpp",
         ('#include <catch2/catch.hpp>\n#include "marks.h"\n',
          'TEST_CASE("t{n}") {{ REQUIRE(letter({total}) == \'{letter}\'); }}\n', ""),
         "g++ *.cpp ../main.o; ./a.out", 4,
         once="printf '#define CATCH_CONFIG_MAIN\\n#include <catch2/catch.hpp>' | g++ -xc++ -c -o main.o -"),
    googletest("GoogleTest, the solution's header", exercise.CPP_HEADER),
    googletest("GoogleTest, own header", "// NUMBER\n" + exercise.CPP_HEADER),
]
