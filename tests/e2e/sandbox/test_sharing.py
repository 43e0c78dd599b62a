"""What runs share for speed: a container, a pytest session, the node's idle cores. None of it shows in a grade."""
import re
import subprocess

import pytest

import awkward_pytest
from helpers import detail, suite, verdicts
from stack import PROGRAMS, wait_until
from test_speedups import both_ways, comparable

pytestmark = pytest.mark.promise_4

IS_COPY = "import gc; print(gc.get_freeze_count() > 0)"
LOOKS_AND_LITTERS = """
    import ctypes, fcntl, os, re, socket, subprocess
    def find():
        pipe = os.open("/dev/wishes", os.O_WRONLY)
        layers = re.findall(r"store/\\d+", open("/proc/self/mountinfo").read())
        counters = open("/proc/net/snmp").read().split("\\n")[1]
        return ([sorted(os.listdir(place)) for place in (".", "/tmp", "/dev/shm")], layers, counters,
                fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ), open("/proc/sysvipc/shm").readlines()[1:], os.getpid())
    print(os.stat("/dev/stand-ins").st_mtime_ns, hash(repr(find())), sep="\\n", flush=True)
    for place in (".", "/tmp", "/dev/shm"):
        open(place + "/left", "w")
    fcntl.fcntl(os.open("/dev/wishes", os.O_WRONLY), fcntl.F_SETPIPE_SZ, 4096)
    ctypes.CDLL(None).shmget(7, 4096, 0o1666)
    subprocess.Popen(["sleep", "9"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    socket.socket(type=socket.SOCK_DGRAM).connect_ex(("192.0.2.1", 9))
"""


def printed(test):
    return re.findall(r"^\+ (.*)", detail(test, "Expected"), re.M)


@pytest.mark.promise_2
def test_a_container_serves_the_next_student_and_keeps_nothing_of_the_last(local):
    reports = local.grade_all(suite({"stdout": "?"}, build="python"), *[{"main.py": LOOKS_AND_LITTERS}] * 3,
                              options=["--jobs=1"])
    [(container, findings)] = {tuple(printed(report["tests"][0])) for report in reports}
    assert container.isdigit() and findings.lstrip("-").isdigit()


@pytest.mark.promise_2
def test_a_container_serves_one_version_and_variables_keep_or_lose_the_speedups(own_api):
    api = own_api()
    program = {"main.py": IS_COPY + "; import os; print(os.stat('/dev/pts').st_ctime_ns, os.environ['PYTHONPATH'])"}
    found = []
    for path in ("/usr/share", "/usr/share", "/work/lib"):
        name = api.publish(suite({"stdout": "?"}, build="python"), environment={"PYTHONPATH": path})
        for user in ("a", "b"):
            feedback = api.grade(name, program, user=user)["result"]["feedback"]
            found.append(re.search(r"(True|False)\s.*?(\d{18,}).(\S+)", feedback, re.S).groups())
    assert [(is_copy, path) for is_copy, _, path in found[::2]] == [
        ("True", "/usr/share"), ("True", "/usr/share"), ("False", "/work/lib")]
    assert not {container for _, container, _ in found[:2]} & {container for _, container, _ in found[2:]}
    api.grade(name, program, user="c")

    def count(labels):
        return api.value("SELECT sum(value) FROM gradespool.tallies WHERE series = %s", f"speedups_total{{{labels}}}")
    wait_until(lambda: (count('name="python_copies",outcome="taken"') or 0) >= 8, "the tally")
    wait_until(lambda: count('name="environment",outcome="declined"'), "the tally")
    assert 'gradespool_speedups_total{name="environment",outcome="declined"}' in api.get(
        "/metrics", key=api.new_key("monitor"), user=None).text
    api.sql("""SET search_path = gradespool;
               SELECT worker_note_speedups('{"precompiled_headers": {"taken": 1, "declined": 9}}')""")
    doctor = subprocess.run([PROGRAMS / "gradectl", "doctor", "--config", api.stack.folder / "graderd.json"],
                            env=api.stack.environment(), capture_output=True, text=True).stdout
    assert "precompiled_headers was not taken 9 times in 10 by workers" in doctor and "on this host" not in doctor


@pytest.mark.slow
def test_an_image_has_copies_too(local, base_image):
    assignment = suite({"stdout": "True"}, build="python") | {"Dockerfile": "FROM debian:12\nENV SEED=7"}
    assert local.grade(assignment, {"main.py": IS_COPY})["score"] == 1


def pytest_suite(files):
    assignment = suite({"unit": "pytest", "files": list(files)}, solution="solution", build="python")
    return assignment | files | {"solution/work.py": awkward_pytest.SOLUTION}


def test_a_pytest_case_passes_in_a_session_that_was_configured_before(local):
    """Only there is sitecustomize.py on the stack."""
    code = "import traceback\ndef f(): return int('sitecustomize' in ''.join(traceback.format_stack()))"
    for files in ({"test_f.py": awkward_pytest.BARE}, awkward_pytest.TESTS["conftest"]):
        assert set(verdicts(local.grade(pytest_suite(files), {"work.py": code}))) == {"passed"}


@pytest.mark.slow
def test_awkward_code_under_pytest(local):
    submissions = [{"work.py": code} for code, _ in awkward_pytest.CODE.values()]
    submissions += [{"work.py": awkward_pytest.SOLUTION} | files for files in awkward_pytest.NEIGHBOURS]
    reports = both_ways(local, pytest_suite({"test_f.py": awkward_pytest.BARE}), submissions)
    assert {name: report["score"] for (name, (_, score)), report in zip(awkward_pytest.CODE.items(), reports)
            if score not in (None, report["score"])} == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", awkward_pytest.TESTS)
def test_awkward_pytest_files(local, name):
    right, wrong = local.grade_all(pytest_suite(awkward_pytest.TESTS[name]), {"work.py": awkward_pytest.SOLUTION},
                                   {"work.py": "def f(): return 2"})
    assert (right["score"], wrong["score"]) == (right["max_score"], 0)


@pytest.mark.slow
def test_copies_have_numpy_already_and_draw_their_own_numbers(local):
    assignment = suite(*[{"call": "f()", "returns": 1, "name": name} for name in "ab"], build="python")
    code = "import gc, numpy\ndef f(): return f'{gc.get_freeze_count() > 20000} {numpy.random.random()}'"
    first, second = (str(test) for test in local.grade(assignment, {"work.py": code})["tests"])
    assert len({re.search(r"True (0\.\d+)", text)[1] for text in (first, second)}) == 2


@pytest.mark.slow
def test_a_library_in_a_copy_keeps_nothing_from_its_last_flush(local):
    code = "import numpy\nclass A:\n    def __del__(self): print('last')\na = A()\ndef f(): pass"
    assert local.grade(suite({"call": "f()", "stdout": "last"}), {"work.py": code})["score"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("test", [{"call": "f()", "returns": 1}, {"unit": "pytest", "files": "test_f.py"}])
def test_a_library_is_there_only_if_the_code_imports_it_and_hides_no_module_of_the_students(local, test):
    assignment = suite(test, solution="solution", build="python") | {
        "solution/work.py": awkward_pytest.SOLUTION,
        "test_f.py": "from work import f\ndef test_f():\n    assert f() == 1"}
    reports = local.grade_all(
        assignment,
        {"work.py": "import sys\ndef f(): return int('numpy' not in sys.modules)\ndef g():\n    import numpy"},
        {"work.py": "import ctypes\nimport numpy\ndef f(): return ctypes.mine", "ctypes.py": (
            "import sys\nfolders = sys.path[:]\nsys.path[:] = [each for each in folders if each.startswith('/usr')]\n"
            "del sys.modules['ctypes']\nimport ctypes\nctypes.mine, sys.path[:] = 1, folders")})
    assert [report["score"] for report in reports] == [1, 1]


SLOW = """
    import os, re, socket, time
    server = socket.create_server(("", 8000))
    kind = input()
    time.sleep(0.1)
    assert not os.path.exists("left") and open("left", "w")
    if kind == "where":
        print(max(map(int, re.findall(r"store/(\\d+)", open("/proc/self/mountinfo").read()))) > 1 << 20)
    while kind == "spin":
        pass
    if kind == "more":
        input()
    if kind == "hog":
        kept = b"x" * (99 << 20)
    print(1 / int(kind) if kind.isdigit() else "")
"""


def test_slow_tests_go_to_idle_cores_and_the_report_is_the_same(local):
    def graded(kinds, jobs):
        tests = [{"stdin": kind, "stdout": "1.0", "files": "data"} for kind in kinds]
        assignment = suite(*tests, build="python", limits={"time": "500ms", "memory": "64MiB"}) | {"data": ""}
        return local.grade(assignment, {"main.py": SLOW}, options=[f"--jobs={jobs}"])
    kinds = ["1", "1", "2", "1", "more", "1", "hog", "0", "2", "spin", "1"]
    assert comparable(graded(kinds, 3)) == comparable(graded(kinds, 1))
    places = [printed(test)[0] for test in graded(["where"] * 14, 2)["tests"]]
    assert places[0] == "False" and "True" in places
