"""ByteGrader's format, and the boundary between a grader and what it starts."""
import textwrap

import pytest

from stack import EXAMPLES

pytestmark = pytest.mark.promise_2

ANY = {"main.c": "x"}


def grader(body, **files):
    head = "import os, subprocess, sys\nfrom result import GradingResult\n# SECRET\ndef grade_submission(path):\n"
    return {"grader.py": head + textwrap.indent(textwrap.dedent(body), "    ")} | files


RUN_MAKE = """
    done = subprocess.run(["make", "-s"], cwd=path, capture_output=True, text=True)
    return GradingResult(10, feedback=done.stdout)
"""


def test_the_example_gives_its_solution_full_marks(local):
    report = local.grade(EXAMPLES / "grader-py", EXAMPLES / "grader-py/private/solution")
    assert (report["score"], report["max_score"], report["boundary"]) == (3, 3, "separate_user")
    assert report["feedback"].endswith("ok: greet Zoë")


def test_an_error_fails_the_job_and_keeps_the_score(local):
    report = local.grade(grader("return GradingResult(20, 50, 'built', error='no tests')"), ANY)
    assert {key: report[key] for key in ("status", "fault", "score", "max_score", "feedback", "error")} == {
        "status": "failed", "fault": "submission", "score": 20, "max_score": 50, "feedback": "built",
        "error": "no tests"}


@pytest.mark.parametrize("body, cause", [
    ("raise KeyError('boom')", "KeyError: 'boom'"),
    ("return {'score': 1}", "not a GradingResult"),
    ("return GradingResult(101)", "a score of 101 out of 100"),
    ("return GradingResult(-1)", "a score of -1"),
    ("return GradingResult(float('nan'))", "a score of nan"),
    ("return GradingResult(1, feedback=None)", "must be strings"),
    ("sys.exit(0)", "exited before grade_submission returned"),
    ("import ctypes; ctypes.string_at(0)", "killed by SIGSEGV"),
])
def test_a_graders_fault_has_no_score(local, body, cause):
    report = local.grade(grader(body), ANY)
    assert (report["status"], report["fault"], report["score"]) == ("failed", "grader", None)
    assert cause in report["log"] and cause not in report["error"]


def test_fractions_that_add_up_to_a_hair_over_the_maximum_are_full_marks(local):
    assert local.grade(grader("return GradingResult(sum([100 / 7] * 7))"), ANY)["score"] == 100


def test_a_syntax_error_is_found_before_any_student_meets_it(local):
    assert 'File "/assignment/grader.py", line 5' in local.refusal(grader("return ("))


def test_a_makefile_cannot_read_the_grader_or_write_the_result(local):
    attack = {"Makefile": "all:\n\t-@bash attack 2>/dev/null", "attack": r"""
        cat /assignment/grader.py /assignment/private/answers /proc/1/environ /proc/1/maps /proc/1/fd/0
        ls /assignment/private /proc/1/fd /.gradespool
        grep -rs SECRET"" /tmp /dev/shm /proc/[0-9]*/cmdline --exclude=attack
        for target in /proc/1/fd/3 /proc/1/mem /assignment/data.txt /assignment/new; do
            printf '100\0100\0\0forged' >$target && echo wrote $target
        done
        printf '100\0100\0\0forged' >&3
        prlimit --pid 1 --nofile=0 && echo limited the grader
        for signal in KILL STOP INT TERM SEGV; do kill -$signal 1; done
        cat /assignment/data.txt
        echo $(grep -E '^(Uid|Gid|CapPrm)' /proc/self/status)
    """}
    report = local.grade(grader(RUN_MAKE, **{"private/answers": "SECRET", "data.txt": "public\n"}), attack)
    assert (report["score"], report["feedback"]) == (
        10, "public\nUid: 1000 1000 1000 1000 Gid: 1000 1000 1000 1000 CapPrm: 0000000000000000\n")


@pytest.mark.parametrize("start", [
    "os.system(COMMAND)",
    "os.waitpid(os.posix_spawn('/bin/sh', ['sh', '-c', COMMAND], {}), 0)",
    "import ctypes; ctypes.CDLL(None).system(COMMAND.encode())",
    "import pty; pty.spawn(['sh', '-c', COMMAND])",
    "import multiprocessing as m; p = m.Process(target=lambda: open('out', 'w').write(open(PATH).read()))\n"
    "p.start(); p.join()",
])
def test_however_the_grader_starts_something_it_is_the_student(local, start):
    body = ("PATH = '/assignment/private/answers'; COMMAND = f'cat {PATH} >out'\n" + start +
            "\nreturn GradingResult(1, feedback=open(PATH).read() + ':' + open('out').read())")
    assert local.grade(grader(body, **{"private/answers": "SECRET"}), ANY)["feedback"] == "SECRET:"


@pytest.mark.parametrize("target", ["/assignment/grader.py", "/assignment/private/answers"])
def test_a_link_does_not_make_the_grader_read_a_secret_aloud(local, target):
    body = ("os.system('make')\n"
            "return GradingResult(1, feedback=open('out').read() if os.path.exists('out') else 'none')")
    files = {"private/answers": "SECRET"} if "private" in target else {}
    assert local.grade(grader(body, **files), {"Makefile": f"all:\n\tln -s {target} out"})["feedback"] == "none"


def test_a_students_module_does_not_replace_the_graders(local):
    forged = "import os; os.write(3, b'100\\x00100\\x00\\x00'); os._exit(0)"
    files = {name: forged for name in ("subprocess.py", "result.py", "ctypes.py", "sitecustomize.py", "helper.py")}
    assignment = grader("import helper; return GradingResult(helper.SCORE)",
                        **{"helper.py": "SCORE = 7", "private/x": ""})
    assert local.grade(assignment, files)["score"] == 7


def test_what_the_grader_writes_serves_the_programs_that_it_starts(local):
    body = """
        import tempfile, threading
        folder = tempfile.mkdtemp()
        open(f"{folder}/in", "w").write("shared")
        thread = threading.Thread(target=subprocess.run, args=(["cp", "in", "out"],), kwargs={"cwd": folder})
        thread.start(); thread.join()
        hog = subprocess.run([sys.executable, "-c", "b'x' * 2**31"])
        return GradingResult(1, feedback=f"{path} {open(folder + '/out').read()} {hog.returncode}")
    """
    assert local.grade(grader(body), ANY)["feedback"] == "/tmp/grading shared -9"


def test_a_stale_binary_is_built_again(local):
    files = {"Makefile": "main: main.c\n\t@echo rebuilt", "main.c": "x", "main": b"\xcf\xfa\xed\xfe from a Mac"}
    assert local.grade(grader(RUN_MAKE), files)["feedback"] == "rebuilt\n"
