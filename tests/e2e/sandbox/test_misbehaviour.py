"""Misbehaving code loses only its own test, in every format; and demanding code that behaves has room."""
import os

import pytest

from actor import ACTOR, ACTS
from each_format import FORMATS, task
from helpers import by_name, suite, verdicts

pytestmark = pytest.mark.promise_3

# An installed service is tested on an emulated machine.
SLOWNESS = 20 if os.environ.get("GRADESPOOL_INSTALLED") else 1
WITH_MAKEFILE = ACTOR | {"Makefile": "main: main.c\n\t$(CC) -w -o main main.c"}


@pytest.mark.parametrize("runtime", ["crun", pytest.param("runc", marks=pytest.mark.slow)])
def test_in_a_suite_each_act_gets_its_verdict_and_the_next_test_has_all_its_room(local, runtime):
    limits = {"time": f"{0.3 * SLOWNESS:g}s", "wall": f"{0.6 * SLOWNESS:g}s",
              "memory": "64MiB", "processes": 10, "disk": "8MiB", "output": "1MiB"}
    # The first touch of a page can be slow on a virtual machine, so only acts that never end have little time.
    ample = {"time": "200s", "wall": "400s"}
    own_limits = {act: ample for act in ACTS if ACTS[act] != "time_limit"}
    own_limits["fill inodes"] = ample | {"memory": "256MiB"}
    entries = [test for act in ACTS for test in (
        {"name": act, "args": [act], "stdin": "unread\n" * 20000, "stdout": "ok", "limits": own_limits.get(act, {})},
        {"name": f"after {act}", "args": ["use most memory"], "stdout": "ok", "limits": ample})]
    tests = by_name(local.grade(suite(*entries, limits=limits), ACTOR, options=["--runtime", runtime]))
    assert {name: test["verdict"] for name, test in tests.items()} == ACTS | {f"after {act}": "passed" for act in ACTS}
    assert [tests[name]["message"] for name in ("spin", "sleep", "hog", "flood", "abort", "exit")] == [
        f"Your program {end}." for end in (
            f"used more than {limits['time'][:-1]} s of CPU time", f"was still running after {limits['wall'][:-1]} s",
            "used more than 64 MiB of memory",
            "wrote more than 1 MiB of output", "was killed by SIGABRT (Aborted)", "exited with status 3")]


@pytest.mark.parametrize("command", ["ln -s /etc/passwd out", "ln -s /proc/1/fd/0 out", "ln -s /dev/zero out",
                                     "mkfifo out", "mkdir out", "ln -s out out", "truncate -s 1T out"])
def test_a_result_path_that_is_no_plain_file_fails_its_own_test(local, command):
    report = local.grade(suite({"command": command, "writes": {"out": "root"}, "compare": "contains"},
                               {"command": "echo root >out", "writes": {"out": "root"}}, empty_score=1),
                         {"x": ""})
    assert verdicts(report) == ["output_limit" if "1T" in command else "wrong_output", "passed"]


@pytest.mark.parametrize("change", ["os.symlink('/dev/zero', path)", "os.mkfifo(path)", "os.mkdir(path)",
                                    "open(path, 'w').truncate(1 << 40)"])
def test_so_does_the_report_of_a_call_or_a_unit_test(local, change):
    spoiler = f"""
        import os
        def one(spoil=False):
            for path in (".gradespool/report.xml", ".gradespool/result") if spoil else ():
                {change}
            return os._exit(0) if spoil else 1
    """
    assignment = suite({"call": "one(True)", "returns": 1}, {"call": "one()", "returns": 1},
                       {"unit": "unittest", "files": "test_one.py"}, solution="main.py")
    assignment |= {"main.py": "def one(spoil=False): return 1", "test_one.py": """
        import main, unittest
        class One(unittest.TestCase):
            def test_a(self): assert main.one(True)
            def test_b(self): assert main.one()
    """}
    assert verdicts(local.grade(assignment, {"main.py": spoiler})) == [
        "output_limit" if "truncate" in change else "runtime_error", "passed"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS[1:])
def test_under_a_graders_own_timeouts_each_act_costs_its_own_case_or_gives_no_score(local, form):
    """All cases share the grader's limits, so what an act uses up or leaves behind can reach the grader."""
    spoilers = {"fill inodes", "fill disk", "hog shared memory", "hog in child", "kill parent", "kill all"}
    for act in sorted(ACTS.keys() - {"count processes", "count disk", "forbidden calls", "behave"}):
        seconds = 5 if ACTS[act] == "passed" else 1
        report = local.grade(task(form, "make", {act: "ok", "behave": "ok"}, seconds=seconds), WITH_MAKEFILE)
        assert (report.get("fault") or report["score"]) in (
            {1, 2, "grader"} if act in spoilers else {1 + (ACTS[act] == "passed")}), (act, report)


# Each loops as its argument says. Otherwise it needs room for 100 processes.
FORKERS = {
    "make": {"Makefile": "main: main.c\n\t$(CC) -w -o main main.c", "main.c": """
        #include <stdio.h>
        #include <string.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            if (!strcmp(argv[1], "all fork")) for (;;) fork();
            if (!strcmp(argv[1], "parent forks")) for (;;) if (!fork()) pause();
            if (!strcmp(argv[1], "child forks")) { if (fork()) pause(); for (;;) fork(); }
            if (!strcmp(argv[1], "never waits")) for (;;) if (!fork()) return 0;
            for (int i = 0, child; i < 100; i++) if ((child = fork()) <= 0) return child;
            while (wait(0) > 0);
            puts("ok");
        }"""},
    "python": {"main.py": """
        import contextlib, os, signal, sys
        act = sys.argv[1]
        while not act.startswith("after"):
            with contextlib.suppress(OSError):
                if not os.fork() and act in ("parent forks", "never waits"):
                    signal.pause() if act == "parent forks" else os._exit(0)
        for child in [os.fork() or os._exit(0) for _ in range(100)]:
            os.waitpid(child, 0)
        print("ok")
    """},
}


@pytest.mark.parametrize("form", FORMATS[1:])
@pytest.mark.parametrize("kind, acts", [
    ("make", ["all fork", "parent forks", "child forks"]),
    pytest.param("python", ["all fork", "parent forks"], marks=pytest.mark.slow),
    *(pytest.param(kind, ["never waits"], marks=[pytest.mark.slow, pytest.mark.alone]) for kind in FORKERS)])
def test_a_fork_loop_leaves_a_graders_next_case_all_its_room(local, form, kind, acts):
    cases = {name: "ok" for act in acts for name in (act, f"after {act}")}
    # Only the loop whose children die at once lasts until its timeout.
    report = local.grade(task(form, kind, cases, seconds=(3 if "never waits" in acts else 10) * SLOWNESS),
                         FORKERS[kind])
    assert report.get("score") == len(acts), report


def test_grader_py_waits_for_orphans_and_leaves_the_graders_own_children_alone(local):
    grader = """
        import os, subprocess
        from result import GradingResult
        def grade_submission(path):
            own = subprocess.Popen("exit 7", shell=True), os.fork() or os._exit(8)
            for _ in range(12):
                subprocess.run("for i in $(seq 50); do true & done; exec sleep 0.01", shell=True, check=True)
            return GradingResult(own[0].wait() + os.waitstatus_to_exitcode(os.waitpid(own[1], 0)[1]))
    """
    report = local.grade({"grader.py": grader}, {"x": ""})
    assert report.get("score") == 15, report


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
def test_a_jvm_sizes_its_heap_by_the_limit_and_not_by_the_node(local, form):
    code = "class A { public static void main(String[] a) { System.out.print(Runtime.getRuntime().maxMemory()>>30); }}"
    files = {"A.java": code, "Makefile": "main:\n\tjavac A.java; cp start main", "start": "#!/bin/sh\nexec java A"}
    assert local.grade(task(form, "make", {"gibibytes": "0"}), files)["score"] == 1


@pytest.mark.slow
def test_each_act_has_its_outcome_in_the_jobe_protocol(api):
    outcomes = {"time_limit": 13, "runtime_error": 12, "memory_limit": 12, "passed": 15, "wrong_output": 15}
    # It limits address space, drops output past the limit, and ignores the exit status.
    expected = {act: outcomes.get(verdict) for act, verdict in ACTS.items()} | {
        "flood": 13, "flood errors": 13, "exit": 15, "hog in child": 15, "fill disk": 12, "count disk": 12}

    def run(act):
        spec = {"language_id": "c", "sourcecode": ACTOR["main.c"], "parameters": {
            "compileargs": ["-w"], "runargs": [f"'{act}'"], "cputime": 1 if expected[act] == 13 else 10}}
        return api.call("POST", "/jobe/index.php/restapi/runs", user=None, json={"run_spec": spec}).json()["outcome"]
    assert {act: (run(act), run("behave")) for act in ACTS} == {act: (expected[act], 15) for act in ACTS}


DEMANDING = {
    "threads": ("g++ -pthread -o main main.cpp", "", {"main.cpp": """
        #include <cstdio>
        #include <thread>
        #include <vector>
        int main() {
            std::vector<std::thread> threads;
            for (int i = 0; i < 16; i++)
                threads.emplace_back([] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); });
            for (auto &thread : threads) thread.join();
            puts("ok");
        }"""}),
    "AddressSanitizer": ("gcc -w -fsanitize=address,undefined -o main main.c", "", ACTOR),
    "Valgrind": ("gcc -w -o own main.c", "valgrind -q ./own $1", ACTOR),
    "NumPy": ("true", "python3 a.py", {"a.py": "import numpy; numpy.ones((500, 500)) @ numpy.ones(500); print('ok')"}),
    "JVM": ("javac A.java", "java A", {"A.java": """
        class A { public static void main(String[] a) {
            byte[][] kept = new byte[8][];
            for (int i = 0; i < 600; i++) kept[i % 8] = new byte[1 << 20];
            System.out.println("ok"); } }"""}),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
def test_demanding_runtimes_work_under_the_default_limits(local, form):
    submissions = [files | {"Makefile": f"main:\n\t{build}\n" + ("\tcp start main" if start else ""),
                            "start": f"#!/bin/sh\nexec {start}"} for build, start, files in DEMANDING.values()]
    reports = local.grade_all(task(form, "make", {"behave": "ok"}, seconds=30, limits={}), *submissions)
    assert {name: report for name, report in zip(DEMANDING, reports) if report["score"] != 1} == {}


@pytest.mark.slow
@pytest.mark.parametrize("language, code, parameters", [
    ("cpp", DEMANDING["threads"][2]["main.cpp"], {}), ("python3", DEMANDING["NumPy"][2]["a.py"], {}),
    ("java", DEMANDING["JVM"][2]["A.java"], {}),
    ("c", "int puts(const char *); int main(void) { puts(\"ok\"); }", {"compileargs": ["-fsanitize=address"]})],
    ids=["threads", "NumPy", "JVM", "AddressSanitizer"])
def test_they_work_in_the_jobe_protocol(api, language, code, parameters):
    spec = {"language_id": language, "sourcecode": code, "parameters": parameters}
    result = api.call("POST", "/jobe/index.php/restapi/runs", user=None, json={"run_spec": spec}).json()
    assert (result["outcome"], result["stdout"]) == (15, "ok\n"), result
