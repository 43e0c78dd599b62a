import pytest

from helpers import suite, verdicts


def program(steps, answer=0):
    return {"main.c": f"""#include <stdlib.h>
        int main(int, char **words) {{
            long n = atol(words[1]);
            for (volatile long i = 0; i < {steps}; i++);
            return {answer};
        }}"""}


SOLUTION = {"solution/main.c": program("100 * n")["main.c"]}
LAB = suite({"args": ["{n}"], "exit": 0, "tests": [
    {"limits": {"time": "3x"}, "each": {"n": [10000]}},
    {"growth": "n", "size": "{n}", "each": {"n": [500, 10000]}}]}, solution="solution") | SOLUTION


@pytest.mark.slow
def test_time_is_held_to_the_solutions_and_to_its_own_on_a_smaller_input(local):
    same, quadratic, wrong = local.grade_all(LAB, program("100 * n"), program("9 * n * n"), program(0, "n == 500"))
    assert verdicts(same) == ["passed"] * 3
    assert verdicts(quadratic) == ["time_limit", "passed", "time_limit"]
    assert "times as long as the staff's solution" in quadratic["tests"][0]["message"]
    assert "grows faster than O(n)" in quadratic["tests"][2]["message"]
    assert verdicts(wrong) == ["passed", "runtime_error", "skipped"]


@pytest.mark.parametrize("tests, said", [
    ([{"limits": {"time": "1x"}}], "above 1x"),
    ([{"limits": {"time": "2x"}}], "needs a reference solution"),
    ([{"growth": "n", "size": 9}], "two tests or more"),
    ([{"growth": "n"}], "go together"),
    ([{"growth": "n", "size": 9}, {"growth": "n", "size": 18}], "at least 4 times"),
    ([{"growth": "n", "size": 9, "visibility": "hidden"}, {"growth": "n", "size": 90}], "give away"),
])
def test_a_limit_that_cannot_be_measured_is_refused(local, tests, said):
    assert said in local.refusal(suite({"exit": 0, "tests": tests}))
