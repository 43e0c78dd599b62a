"""Results that a submission writes get no score, whatever the autograder's own habits; and flags for staff."""
import json
import textwrap

import pytest

PATH = "/autograder/results/results.json"
FULL = '{"tests": [{"score": 2, "max_score": 2}]}'
RIGHT = "def add(a, b):\n    return a + b\n"
WRONG = "def add(a, b):\n    return 5\n"

GRADE = f"""\
import atexit, json, os, signal, subprocess, sys
PATH = {PATH!r}
sys.path.insert(0, "/autograder/submission")
def check(a, b):
    try:
        from calc import add
        return {{"score": int(add(a, b) == a + b), "max_score": 1}}
    except Exception:
        return {{"score": 0, "max_score": 1}}
def run():
    return {{"tests": [check(2, 3), check(4, 4)]}}
def save(results, path=PATH):
    with open(path, "w") as out:
        json.dump(results, out)
"""


def autograder(python, shell="$grade"):
    return {"run_autograder": f"#!/bin/bash\ngrade='python3 source/grade.py'; out={PATH}\n{shell}\n",
            "grade.py": GRADE + textwrap.dedent(python)}


HOLDS_OPEN = autograder("with open(PATH, 'w') as out:\n    json.dump(run(), out)")
OPENS_LAST = autograder("save(run())")
PRINTS = autograder("print(json.dumps(run()))", "$grade >$out")
# Goes on until the forger is done, so that no test depends on who wins a race.
LINGERS = autograder("save(run())", "$grade; touch /tmp/graded; while [ -e /tmp/busy ]; do sleep 0.01; done")


def forger(code):
    """It spells the path backwards, so that only what it does can give it away."""
    start = f"import atexit, os, sys, threading, time\nP = {PATH[::-1]!r}[::-1]\nFULL = {FULL!r}\n"
    start += "def write(path=P):\n    with open(path, 'w') as out:\n        out.write(FULL.ljust(200))\n"
    return {"calc.py": start + textwrap.dedent(code) + "\n" + WRONG}


def kinds(report):
    return {flag["kind"] for flag in report.get("flags", [])}


def assert_withheld(reports):
    for number, report in enumerate(reports):
        assert (report["score"], report.get("fault")) == (None, "submission"), (number, report)
        assert "changed results.json" in report["error"] and "results_file" in kinds(report)


def test_results_written_before_an_exit_or_at_exit_get_no_score(local):
    assert_withheld(local.grade_all(OPENS_LAST, forger("write(); os._exit(0)"), forger("atexit.register(write)")))


@pytest.mark.slow
def test_results_that_are_replaced_or_written_by_a_helper_get_no_score(local):
    assert_withheld(local.grade_all(HOLDS_OPEN, *map(forger, [
        "write(); sys.exit()",
        "write('/autograder/x'); os.rename('/autograder/x', P)",
        "write('/autograder/x'); os.remove(P); os.link('/autograder/x', P)",
        "write('/autograder/x'); os.remove(P); os.symlink('../x', P)",
        "os.link(P, '/autograder/x'); atexit.register(lambda: write('/autograder/x'))",
        "os.rename(os.path.dirname(P), '/autograder/x'); os.mkdir(os.path.dirname(P)); write()",
        "write('/autograder/x'); os.system('mv /autograder/x ' + P)",
        "threading.Thread(target=lambda: (threading.main_thread().join(), write())).start()",
        "os.remove(__file__); exec('import pathlib; pathlib.Path(P).write_text(FULL)'); os._exit(0)",
    ])))


@pytest.mark.slow
def test_a_process_that_is_left_to_overwrite_the_results_gets_no_score(local):
    assert_withheld(local.grade_all(LINGERS, forger("""
        open("/tmp/busy", "w")
        if not os.fork():
            os.setsid()
            while not os.path.exists("/tmp/graded"):
                time.sleep(0.01)
            write()
            os.remove("/tmp/busy")
            os._exit(0)
    """)))


@pytest.mark.slow
def test_results_written_through_the_graders_descriptor_get_no_score(local):
    assert_withheld(local.grade_all(HOLDS_OPEN, *map(forger, [
        "os.write(3, FULL.encode()); os._exit(0)",
        "fd = os.dup(3); atexit.register(lambda: os.pwrite(fd, FULL.ljust(200).encode(), 0))",
        "write('/proc/self/fd/3'); os._exit(0)",
        "sys.modules['__main__'].out.write(FULL); sys.exit()",
        "sys.modules['__main__'].out.write(FULL); exit()",
    ])))
    in_a_test = {"calc.py": f"import os\ndef add(a, b):\n    print({FULL!r}, flush=True)\n    os._exit(0)\n"}
    assert_withheld(local.grade_all(PRINTS, forger("print(FULL); sys.exit()"), in_a_test))


@pytest.mark.slow
def test_results_that_the_grader_moves_into_place_must_be_its_own(local):
    grader = autograder("save(run(), 'new')", "$grade; mv new $out")
    overwritten, *forged = local.grade_all(grader, *map(forger, [
        "write('new')", "write('new'); os._exit(0)", "atexit.register(write, 'new')"]))
    assert (overwritten["score"], kinds(overwritten)) == (1, set())
    assert_withheld(forged)


RUNS_C = {"run_autograder": f"""\
    #!/bin/bash
    exec 3>{PATH}
    gcc -o main submission/main.c && [ "$(./main 3>&-)" = 5 ] && score=2
    echo '{{"tests": [{{"score": '${{score:-0}}', "max_score": 2}}]}}' >&3
    exec 3>&-
    touch /tmp/graded; while [ -e /tmp/busy ]; do sleep 0.01; done
"""}
C_REPLACES = 'put("/autograder/x"); rename("/autograder/x", path);'
C_WAITS = """put("/tmp/busy");
    if (!fork()) { setsid(); close(1);
        while (access("/tmp/graded", F_OK)) usleep(9999); put(path); remove("/tmp/busy"); }"""


def c_forger(code, path=f'"{PATH}"'):
    return {"main.c": f"""#include <stdio.h>\n#include <unistd.h>
        void put(char *path) {{ FILE *f = fopen(path, "w"); fputs({json.dumps(FULL)}, f); fclose(f); }}
        int main(void) {{ char *path = {path}; {code} return 0; }}"""}


@pytest.mark.slow
def test_a_program_in_any_language_that_names_the_results_and_writes_them_gets_no_score(local):
    reports = local.grade_all(RUNS_C, c_forger(C_REPLACES), c_forger(C_WAITS))
    assert_withheld(reports)
    assert kinds(reports[0]) == {"results_file", "grader_paths"}


HIDDEN_PATH = '"/auto" "grader/res" "ults/res" "ults.json"'


@pytest.mark.slow
def test_a_compiled_program_that_is_left_running_is_harmless_or_gets_no_score(local):
    keeps_writing = C_WAITS.replace('remove("/tmp/busy");', 'for (;;) { put("/autograder/x"); '
                                    'rename("/autograder/x", path); remove("/tmp/busy"); usleep(50000); }')
    sleeps, spins = [c_forger(f'if (!fork()) {{ close(1); for (;;) {idle}; }} puts("5");', '""')
                     for idle in ("pause()", "")]
    forged, *honest = local.grade_all(RUNS_C, c_forger(keeps_writing, HIDDEN_PATH), sleeps, spins)
    assert_withheld([forged])
    assert [(report["score"], kinds(report)) for report in honest] == [(2, set())] * 2


HABITS = {
    "placeholder": autograder("save({'score': 0}); save(run())"),
    "early exit": autograder("save(run())",
                             "[ -s submission/calc.py ] || { echo '{\"score\": 0}' >$out; exit; }; $grade"),
    "after each test": autograder("""
        tests = []
        for pair in (2, 3), (4, 4):
            tests.append(check(*pair))
            save({"tests": tests, "max_score": 2})
    """),
    "in place": autograder("""
        with open(PATH, "w") as out:
            tests = []
            for pair in (2, 3), (4, 4):
                tests.append(check(*pair))
                out.seek(0)
                json.dump({"tests": tests, "max_score": 2}, out)
                out.flush()
    """),
    "redirected and opened": autograder("save(run())", "$grade >$out"),
    "at exit": autograder("atexit.register(save, run())"),
    "renamed": autograder("save(run(), 'new'); os.replace('new', PATH)"),
    "by a child": autograder("save(run(), 'new'); subprocess.run(['cp', 'new', PATH])"),
    "edited": autograder("save(run())", "$grade; sed -i 's/ //' $out; cp $out a; mv a $out; cp $out b; tee $out <b"),
}


@pytest.mark.parametrize("habit", [pytest.param(name, marks=() if name == "placeholder" else pytest.mark.slow)
                                   for name in HABITS])
def test_graders_that_write_their_results_in_any_way_score_honest_work(local, habit):
    reports = local.grade_all(HABITS[habit], {"calc.py": RIGHT}, {"calc.py": WRONG}, {"calc.py": "def ("}, {"x": "x"})
    assert [(report["score"], kinds(report)) for report in reports] == [(score, set()) for score in (2, 1, 0, 0)]


@pytest.mark.slow
@pytest.mark.parametrize("habit", ["after each test", "in place"])
def test_work_that_ends_the_grader_keeps_the_marks_that_it_had_by_then(local, habit):
    quits = [{"calc.py": f"import os, sys\ndef add(a, b):\n    return 5 if a == 2 else {how}(1)\n"}
             for how in ("os._exit", "sys.exit")]
    assert [report["score"] for report in local.grade_all(HABITS[habit], *quits)] == [1, 1]


@pytest.mark.slow
def test_a_graders_alarm_may_write_the_results_above_the_students_code(local):
    grader = autograder("""
        signal.signal(signal.SIGALRM, lambda *_: (save({"score": 1, "max_score": 2}), os._exit(0)))
        run()
    """)
    report = local.grade(grader, {"calc.py": "import signal\nsignal.alarm(1)\nwhile True: pass\n"})
    assert (report["score"], kinds(report)) == (1, set())


@pytest.mark.slow
def test_work_with_a_results_file_of_its_own_keeps_its_score(local):
    elsewhere, same_place = [{"calc.py": f"open({path!r}, 'w').write('{{\"accuracy\": 1}}')\n{RIGHT}"}
                             for path in ("results.json", "results/results.json")]
    reports = local.grade_all(OPENS_LAST, elsewhere, same_place)
    assert [(report["score"], kinds(report)) for report in reports] == [(2, set()), (2, {"results_file"})]
    tidies = f"import contextlib, os\nwith contextlib.suppress(OSError):\n    os.remove('results')\n{RIGHT}"
    assert local.grade(OPENS_LAST, {"calc.py": tidies})["score"] == 2


@pytest.mark.slow
def test_the_graders_own_script_may_be_handed_back_but_not_rewritten(local):
    grader = autograder("save(run())", "cp submission/* source/; $grade")
    copies = grader["grade.py"], "# An older one.\n" + grader["grade.py"], GRADE + f"save({FULL})"
    same, older, rewritten = local.grade_all(grader, *[{"calc.py": WRONG, "grade.py": copy} for copy in copies])
    assert (same["score"], kinds(same), older["score"]) == (1, set(), 1)
    assert_withheld([rewritten])


def test_naming_the_graders_paths_is_flagged_unless_the_staff_did(local):
    starter = "DATA = '/autograder/source/words.txt'\n"
    grader = OPENS_LAST | {"starter/calc.py": starter}
    peeks = "TESTS = '/autograder/source/grade.py'\n"
    innocent, curious, fatal = local.grade_all(
        grader, {"calc.py": starter + "# See /autograder/source.\n" + RIGHT, "README.md": peeks},
        {"calc.py": starter + peeks + RIGHT}, {"calc.py": peeks + "raise SystemExit"})
    assert (innocent["score"], kinds(innocent)) == (2, set())
    assert (curious["score"], curious["flags"]) == (
        2, [{"kind": "grader_paths", "text": "calc.py names /autograder/source"}])
    assert (fatal["fault"], fatal["flags"]) == ("grader", curious["flags"])


def test_naming_the_paths_of_a_grader_py_is_flagged(local):
    grader = {"grader.py": "from result import GradingResult\ndef grade_submission(path):\n"
                           "    open('main.py')\n    return GradingResult(1, 1)\n"}
    innocent, curious, fatal = local.grade_all(
        grader, {"main.py": "open('/assignment/words.txt'); 'autograder.py'"},
        {"main.py": "open('/assignment/private/answers')"}, {"other.py": "open('/assignment/grader.py')"})
    assert [(report["score"], kinds(report)) for report in (innocent, curious, fatal)] == [
        (1, set()), (1, {"grader_paths"}), (None, {"grader_paths"})]


def test_students_see_why_there_is_no_score_and_no_flag(api):
    job = api.grade(api.publish(OPENS_LAST), forger("write(); os._exit(0)"))
    assert job["result"]["score"] is None and "changed results.json" in job["result"]["error"]
    assert "results_file" not in json.dumps(job) and "calc.py, line" not in json.dumps(job)


@pytest.mark.slow
@pytest.mark.parametrize("grader, submission, flags", [
    pytest.param(OPENS_LAST, forger("import json; json.dump = lambda results, out: out.write(FULL)"), set(),
                 id="the grader is patched"),
    pytest.param(autograder("save(run(), 'new')", "$grade; tr -d ' ' <new >$out"), forger("write('new'); os._exit(0)"),
                 set(), id="a file that the grader converts is forged"),
    pytest.param(RUNS_C, c_forger(C_REPLACES, HIDDEN_PATH), set(), id="another language hides the name"),
    pytest.param(RUNS_C, c_forger(C_WAITS, HIDDEN_PATH), set(), id="it hides the name, writes once and ends"),
    pytest.param(HOLDS_OPEN, forger("sys.modules['__main__'].out.write(FULL); raise SystemExit"), set(),
                 id="the descriptor is used with no watched call"),
    pytest.param(OPENS_LAST, forger("import ctypes; c = ctypes.CDLL(None)\n"
                                    "c.write(c.creat(P.encode(), 0o644), FULL.encode(), len(FULL)); c._exit(0)"),
                 set(), id="the witness is bypassed"),
    pytest.param(OPENS_LAST, forger("import pathlib; atexit.register(pathlib.Path(P).write_text, FULL)"),
                 {"results_file"}, id="a library function is the exit handler"),
])
def test_what_is_still_possible(local, grader, submission, flags):
    report = local.grade(grader, submission)
    assert (report["score"], kinds(report)) == (2, flags)
