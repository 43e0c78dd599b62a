"""What the benchmark grades. Each source takes a number, so that no two submissions are the same."""
import json
from dataclasses import dataclass

PAIRS = [(7 * n + 1, 3 * n - 20) for n in range(20)]

C_SOURCE = r"""#include <stdio.h>
int submission = %d;
int main(void) { long a, b; if (scanf("%%ld %%ld", &a, &b) != 2) return 1; printf("%%ld\n", a + b); return 0; }
"""
CPP_SOURCE = r"""#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>
int submission = %d;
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
PYTHON_SOURCE = "submission = %d\nprint(sum(map(int, input().split())))\n"


@dataclass
class Workload:
    name: str
    assignment: dict
    templates: dict
    bare: str  # a shell script that does the same builds and tests, in a folder with the submission
    count: int  # submissions in each round
    bytegrader: float  # its published ratio to bare

    def files(self, number):
        return {name: text % number if "%d" in text else text for name, text in self.templates.items()}


def adding(name, kind, templates, build, run, tests, count, bytegrader):
    pairs = PAIRS[:tests]
    assignment = {"build": kind, "tests": [{"stdin": f"{a} {b}\n", "stdout": f"{a + b}\n"} for a, b in pairs]}
    checks = [f'[ "$({run} <<END\n{a} {b}\nEND\n)" = {a + b} ]' for a, b in pairs]
    return Workload(name, {"assignment.json": json.dumps(assignment)}, templates, "\n".join([build, *checks]), count,
                    bytegrader)


CONSTANT_GRADER = "from result import GradingResult\ndef grade_submission(path):\n    return GradingResult(100)\n"
WORKLOADS = [
    Workload("Constant result", {"grader.py": CONSTANT_GRADER}, {"answer.txt": "%d"}, "echo 100 >result", 60,
             11.8 / 1450),
    adding("C, Makefile, 5 tests", "make", {"main.c": C_SOURCE, "Makefile": "main: main.c\n\tgcc -o main main.c\n"},
           "make -s", "./main", 5, 40, 9.07 / 61.7),
    adding("C++, six headers, 20 tests", "cpp", {"main.cpp": CPP_SOURCE}, "g++ -o main main.cpp", "./main", 20, 6,
           2.97 / 4.54),
    adding("Python, 20 tests", "python", {"main.py": PYTHON_SOURCE}, "", "python3 main.py", 20, 10, 5.81 / 12.4),
]
