import pytest

from helpers import by_name, suite, verdicts

# Asks for the double of each number of its input. Its first argument may name a file to write its second to.
JUDGE = r"""
#include <stdio.h>
#include <stdlib.h>
static void leave(const char *folder, const char *name, const char *text) {
    char path[200];
    snprintf(path, sizeof path, "%s%s", folder, name);
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}
int main(int count, char **words) {
    FILE *input = fopen(words[1], "r");
    for (int number, answer; fscanf(input, "%d", &number) == 1;) {
        printf("%d\n", number);
        fflush(stdout);
        if (scanf("%d", &answer) != 1 || answer != 2 * number) {
            leave(words[3], "teammessage.txt", "Not the double.");
            leave(words[3], "judgemessage.txt", "SECRET");
            return 43;
        }
    }
    if (count > 5)
        leave(words[3], words[4], words[5]);
    return 42;
}
"""
PLAYER = """
import os, sys, time
act = sys.argv[1]
if act == "snoop":
    os.system("grep -rs 'teammessag[e]' /assignment /tmp /work >&2 && echo 0")
if act == "orphan" and os.fork() == 0:
    time.sleep(99)
for line in sys.stdin:
    if act in ("early", "orphan"):
        sys.exit()
    assert act != "crash"
    print(int(line) * (3 if "wrong" in act else 2), flush=act != "unflushed")
    assert act != "wrong, then crash"
    while act == "wrong, then spin":
        pass
while act == "flood":
    print("x" * 9999)
time.sleep(99 * (act == "linger"))
sys.exit(act == "fail at the end")
"""
ENDINGS = {"right": "passed", "wrong": "wrong_output", "wrong, then crash": "wrong_output",
           "wrong, then spin": "wrong_output", "crash": "runtime_error", "early": "wrong_output",
           "orphan": "wrong_output", "unflushed": "time_limit", "linger": "time_limit", "flood": "output_limit",
           "fail at the end": "runtime_error"}
GAME = suite({"judge": "judge.c", "stdin": "1 2 3", "limits": {"wall": "500ms"}, "tests": [
    {"name": "{0}", "args": ["{0}"], "each": list(ENDINGS)},
    {"name": "points", "args": "right", "points": 4, "judge": {"program": "judge.c", "args": "score.txt 3"}},
    {"name": "share", "args": "right", "judge": {"program": "judge.c", "args": "score_multiplier.txt .5"}},
    {"name": "apart", "args": "snoop"}]}) | {"judge.c": JUDGE}


def test_whichever_side_ends_first_the_student_learns_the_cause(local):
    report = local.grade(GAME, {"main.py": PLAYER})
    tests = by_name(report)
    assert verdicts(report) == [*ENDINGS.values(), "wrong_output", "wrong_output", "passed"], report
    assert (tests["points"]["score"], tests["share"]["score"]) == (3, 0.5) and "SECRET" not in str(report)
    assert tests["wrong"]["message"].startswith("Not the double.")
    assert tests["wrong"]["details"][-1]["text"] == "judge: 1\nyou:   3\n"
    assert "AssertionError" in str(tests["crash"]["details"])
    assert "ended while the judge was still reading" in tests["early"]["message"]
    assert "flush=True" in tests["unflushed"]["message"] and "had finished" in tests["linger"]["message"]


def test_a_judge_that_fails_is_no_zero_unless_the_program_failed_first(local):
    judge = {"judge/build": "#!/bin/sh\nmv later run; chmod +x run",
             "judge/later": '#!/bin/sh\nread word || exit 1\necho "$word" >"$3score.txt"; exit 42'}
    crashed, silent, greedy, right = local.grade_all(
        suite({"judge": "judge"}) | judge, *({"a.py": code} for code in ["1 / 0", "", "print(2)", "print(1)"]))
    assert (verdicts(crashed), verdicts(right)) == (["runtime_error"], ["passed"])
    assert silent["fault"] == "grader" and "status 1 in 'test 1', after its input had ended" in silent["log"]
    assert greedy["fault"] == "grader" and "no number from 0 to 1" in greedy["log"]


@pytest.mark.slow
def test_a_judge_has_a_clock_of_its_own(local):
    judge = "import time\nlimit = float(input())\nwhile time.process_time() < limit: pass\nexit(42)"
    patient, endless = local.grade_all(
        suite({"judge": "judge.py", "limits": {"time": "50ms", "wall": "300ms"}}) | {"judge.py": judge},
        *({"a.c": f'#include <stdio.h>\nint main() {{ puts("{seconds}"); }}'} for seconds in (0.6, 99)))
    assert verdicts(patient) == ["passed"] and "used more than 1.5 s of CPU time" in endless["log"]


@pytest.mark.slow
def test_an_exported_judge_gives_the_same_score(local):
    report = local.grade(local.export(GAME), {"main.py": PLAYER}, options=["--image=host"])
    assert report["score"] == 5.5, report.get("log")
