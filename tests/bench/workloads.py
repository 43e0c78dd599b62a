"""What the benchmark grades. Each source takes a number, so that no two submissions are the same."""
import json
import random
from dataclasses import dataclass

PAIRS = [(7 * n + 1, 3 * n - 20) for n in range(20)]

C_SOURCE = r"""#include <stdio.h>
int submission = NUMBER;
int main(void) { long a, b; if (scanf("%ld %ld", &a, &b) != 2) return 1; printf("%ld\n", a + b); return 0; }
"""
SMALL_CPP_SOURCE = r"""// Adds two numbers.
INCLUDES
using namespace std;
int submission = NUMBER;
int main() { long a, b; cin >> a >> b; cout << a + b << endl; }
"""
# Beside <iostream>, each is in so many of the small programs, in any order.
OTHER_HEADERS = {"string": 0.5, "vector": 0.4, "cmath": 0.2, "iomanip": 0.15, "algorithm": 0.15, "cstdlib": 0.1,
                 "sstream": 0.05, "fstream": 0.05, "map": 0.05}
CPP_SOURCE = r"""#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>
int submission = NUMBER;
int main() {
    std::vector<long> numbers;
    std::map<std::string, long> totals;
    std::string line;
    std::getline(std::cin, line);
    std::istringstream words(line);
    for (long number; words >> number;) numbers.push_back(number);
    std::sort(numbers.begin(), numbers.end());
    for (long number : numbers) totals["sum"] += number;
    std::cout << totals["sum"] << "\n";
}
"""
PYTHON_SOURCE = "submission = NUMBER\nprint(sum(map(int, input().split())))\n"
JAVA_SOURCE = """import java.util.Scanner;
public class Main {
    static int submission = NUMBER;
    public static void main(String[] arguments) {
        Scanner input = new Scanner(System.in);
        System.out.println(input.nextLong() + input.nextLong());
    }
}
"""
CMAKE_LISTS = "cmake_minimum_required(VERSION 3.16)\nproject(lab)\nadd_executable(main main.cpp)\n"
CPP_LIBRARY = {"add.h": "long add(long a, long b);\n",
               "add.cpp": '#include "add.h"\nint submission = NUMBER;\nlong add(long a, long b) { return a + b; }\n'}


@dataclass
class Workload:
    name: str
    assignment: dict
    templates: dict
    bare: str  # a shell script that does the same builds and tests, in a folder with the submission
    count: int  # submissions in each round
    target: float  # for the ratio to bare
    staff_files: dict = None  # that the bare commands need

    def files(self, number):
        chance = random.Random(number)
        headers = ["iostream", *(name for name, share in OTHER_HEADERS.items() if chance.random() < share)]
        includes = "\n".join(f"#include <{name}>" for name in chance.sample(headers, len(headers)))
        return {name: text.replace("NUMBER", str(number)).replace("INCLUDES", includes)
                for name, text in self.templates.items()}


def adding(name, kind, templates, build, run, count, target, tests=20):
    pairs = PAIRS[:tests]
    assignment = {"build": kind, "tests": [{"stdin": f"{a} {b}\n", "stdout": f"{a + b}\n"} for a, b in pairs]}
    checks = [f'[ "$({run} <<END\n{a} {b}\nEND\n)" = {a + b} ]' for a, b in pairs]
    return Workload(name, {"assignment.json": json.dumps(assignment)}, templates, "\n".join([build, *checks]), count,
                    target)


def unit(name, framework, templates, path, head, case, bare, count, target):
    tests = {path: head + "".join(case.format(n=n, a=a, b=b, sum=a + b) for n, (a, b) in enumerate(PAIRS))}
    assignment = {"solution": "solution", "tests": [{"unit": framework, "files": path}]}
    solution = {f"solution/{name}": text.replace("NUMBER", "-1") for name, text in templates.items()}
    return Workload(name, {"assignment.json": json.dumps(assignment)} | tests | solution, templates,
                    f"exec >/dev/null; {bare}", count, target, tests)


def pytest_workload(name, bare, target):
    return unit(name, "pytest", {"add.py": "submission = NUMBER\ndef add(a, b):\n    return a + b\n"}, "test_add.py",
                "from add import add\n", "def test_{n}():\n    assert add({a}, {b}) == {sum}\n",
                "export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1; " + bare, 2, target)


def googletest_workload(name, templates):
    return unit(name, "googletest", templates, "tests.cpp", '#include <gtest/gtest.h>\n#include "add.h"\n',
                "TEST(Add, T{n}) {{ EXPECT_EQ(add({a}, {b}), {sum}); }}\n",
                "g++ *.cpp -lgtest_main -lgtest; ./a.out", 4, 5)


CONSTANT_GRADER = "from result import GradingResult\ndef grade_submission(path):\n    return GradingResult(100)\n"
SMALL = {"main.cpp": SMALL_CPP_SOURCE}
COMPILE = "g++ -o main main.cpp"
SIX_HEADERS = adding("C++, six headers and templates", "cpp", {"main.cpp": CPP_SOURCE}, COMPILE, "./main", 8, 1.6)
WORKLOADS = [
    Workload("A grader.py with a constant result", {"grader.py": CONSTANT_GRADER}, {"answer.txt": "NUMBER"},
             "echo 100 >result", 60, 0.016),
    adding("C, Makefile, 5 tests", "make", {"main.c": C_SOURCE, "Makefile": "main: main.c\n\tgcc -o main main.c\n"},
           "make -s", "./main", 40, 0.65, tests=5),
    adding("C++, small, varied includes", "cpp", SMALL, COMPILE, "./main", 20, 2),
    SIX_HEADERS,
    adding("C++, small, own Makefile", "make", SMALL | {"Makefile": f"main: main.cpp\n\t{COMPILE} -Wall -std=c++17\n"},
           "make -s", "./main", 20, 1.6),
    adding("C++, small, own CMake", "cmake", SMALL | {"CMakeLists.txt": CMAKE_LISTS},
           "cmake -B build >log; cmake --build build >log", "build/main", 8, 1.6),
    adding("Python", "python", {"main.py": PYTHON_SOURCE}, "", "python3 main.py", 20, 2),
    adding("Java", "java", {"Main.java": JAVA_SOURCE}, "javac Main.java", "java Main", 2, 1.3),
    pytest_workload("pytest, a process for each case",
                    "for n in $(seq 0 19); do python3 -m pytest -q test_add.py::test_$n; done", 1.3),
    pytest_workload("pytest, bare in one process", "python3 -m pytest -q test_add.py", 1.3),
    unit("Catch2", "catch2", CPP_LIBRARY, "tests.cpp",
         '#include <catch2/catch.hpp>\n#include "add.h"\n',
         'TEST_CASE("t{n}") {{ REQUIRE(add({a}, {b}) == {sum}); }}\n',
         "printf '#define CATCH_CONFIG_MAIN\\n#include <catch2/catch.hpp>' >main.cpp; g++ *.cpp; ./a.out", 2, 5),
    googletest_workload("GoogleTest, the solution's header", CPP_LIBRARY),
    googletest_workload("GoogleTest, own header", CPP_LIBRARY | {"add.h": "// NUMBER\n" + CPP_LIBRARY["add.h"]}),
]
