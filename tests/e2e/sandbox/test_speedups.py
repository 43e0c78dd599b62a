"""A speed-up never changes a grade: each program is graded with all of them and with none."""
import itertools
import json
import os
import re

import pytest

import awkward
from helpers import IS_FULL_SIZE, detail, suite, verdicts
from stack import EXAMPLES

pytestmark = pytest.mark.promise_4

# Whatever a program does, the report shows it.
SHOWS_ALL = [{"args": arguments, "stdin": "1\n2\n", "stdout": "?"} for arguments in (["a", "é b"], [])]
TELLS_ITS_OPTIONS = ("class Main { public static void main(String[] a) { System.out.println("
                     "java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments()); } }")


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADESPOOL_STATE", str(tmp_path / "state"))
    return lambda ending: sorted((tmp_path / "state/cache").glob(f"*{ending}"))


def comparable(report):
    text = json.dumps(report, ensure_ascii=False, indent=0)
    return re.sub(r'"(cpu_ms|memory_kib|submission)": .*|/tmp/cc\w{6}|0x[0-9a-f]{6,}|\d+\.\d+s\b', "", text)


def warm(local, assignment, *submissions):
    """A worker makes an entry once it has missed it three times, before its next submission."""
    local.grade_all(assignment, *(each for each in submissions for _ in range(3)), {"x": ""}, options=["--jobs=1"])


def both_ways(local, assignment, submissions):
    fast, plain = (local.grade_all(assignment, *submissions, options=options) for options in ([], ["--no-speedups"]))
    for submission, one, other in zip(submissions, fast, plain):
        assert comparable(one) == comparable(other), submission
    return fast


@pytest.mark.slow
def test_awkward_python_scripts(local):
    reports = both_ways(local, suite(*SHOWS_ALL, build="python", limits={"time": "2s", "memory": "64MiB"}),
                        awkward.PYTHON_PROJECTS)
    found = {name: verdicts(report) for name, report in zip(awkward.PYTHON, reports)}
    assert [found[name] for name in ("traceback", "hog", "nearly a hog", "loop")] == [
        [verdict] * 2 for verdict in ("runtime_error", "memory_limit", "wrong_output", "time_limit")]


@pytest.mark.slow
@pytest.mark.parametrize("test", [{"call": "f()", "returns": 1}, {"unit": "pytest", "files": "test_f.py"},
                                  {"unit": "unittest", "files": "test_f.py"}], ids=["call", "pytest", "unittest"])
def test_awkward_python_functions(local, test):
    assignment = suite(test, {"exit": 0}, solution="main.py", limits={"memory": "64MiB", "time": "2s"}) | {
        "main.py": "def f(): return 1",
        "test_f.py": "import main, unittest\nclass T(unittest.TestCase):\n def test_f(self): assert main.f() == 1"}
    both_ways(local, assignment, [files | {"main.py": f"def f():\n exec({files['main.py']!r}, {{}})\n return 1"}
                                  for files in awkward.PYTHON_PROJECTS if "getpid" not in files["main.py"]])


def test_python_tests_are_copies_that_share_no_chance(local):
    program = "import gc, os, random; print(gc.get_freeze_count() > 0, random.random(), os.urandom(8))"
    tests = local.grade(suite(*SHOWS_ALL, limits={"time": "20s"}), {"main.py": program})["tests"]
    first, second = (detail(test, "Expected").split("+ ")[1].split("·") for test in tests)
    assert first[0] == second[0] == "True" and first[1] != second[1] and first[2] != second[2]


def test_a_copy_is_taken_apart_only_if_that_can_matter(local):
    spy = "import os, sys; sys.addaudithook(lambda event, _, say=os.write: 'State_Clear' in event and say(1, b'apart'))"
    reports = local.grade_all(suite({"stdout": "apart"}), *({"main.py": f"{spy}\n{rest}"} for rest in (
        "import collections, math, random", "kept = open('main.py')")))
    assert [report["score"] for report in reports] == [0, 1]


def test_a_copy_pays_for_the_interpreters_start(local):
    program = {"main.py": "import gc, time; print(gc.get_freeze_count() > 0, time.process_time())"}
    [copy], [plain] = (local.grade(suite({"stdout": "?"}), program, options=options)["tests"]
                       for options in ([], ["--no-speedups"]))
    assert "+ False" in detail(plain, "Expected")
    assert copy["cpu_ms"] > 2 + 1000 * float(detail(copy, "Expected").split("·")[1])
    assert copy["cpu_ms"] >= plain["cpu_ms"] / 2


@pytest.mark.slow
def test_a_precompiled_header_is_used_and_cannot_be_changed(local, cache):
    assignment = suite(*SHOWS_ALL)
    warm(local, assignment, {"main.cpp": awkward.CPP["plain"]})
    [entry] = cache(".gch")
    spy = awkward.with_makefile("g++ -MD -o main main.cpp; grep -c /ios_base.h main.d; "
                                "s=/.gradespool/speedups; for f in $$s/cache/* $$s/cache/new $$s/tools; do "
                                "(: >>$$f) 2>/dev/null && echo changed; done; true")
    assert [local.grade(assignment, spy, options=options)["build"]["log"] for options in ([], ["--no-speedups"])] == [
        "0\n", "1\n"]
    entry.write_bytes(entry.read_bytes()[:100000])
    both_ways(local, assignment, [{"main.cpp": awkward.CPP["plain"]}])


def test_a_full_cache_drops_its_oldest_entries(local, cache, tmp_path):
    (folder := tmp_path / "state/cache").mkdir(parents=True)
    for age in range(4):
        (entry := folder / f"{age}.old").touch()
        os.truncate(entry, 900 << 20)
        os.utime(entry, (1000 - age, 1000 - age))
    warm(local, suite({"exit": 0}), {"main.cpp": "#include <vector>\nint main() {}"})
    assert [entry.name for entry in cache(".old")] == ["0.old", "1.old"] and len(cache(".gch")) == 1


def test_only_a_build_can_wish_and_only_for_rows_of_the_tables(local, cache):
    def wisher(target, *numbers):
        return {"Makefile": f"main:\n\tcp wish main; {target}", "wish": f"""\
            #!/usr/bin/python3
            import os, struct, subprocess
            version = int(subprocess.check_output(["gcc", "-dumpversion"]).split(b".")[0])
            os.write(os.open("/dev/wishes", os.O_WRONLY), struct.pack("IIQQQ", version, *{numbers}, 0))
        """}
    warm(local, suite({"exit": 0}), wisher("true", 0, 1 << 24, 0))
    assert cache(".gch") == []
    warm(local, suite({"exit": 0}), wisher("./wish", 1 << 31, 1 << 24, 1 << 63))
    assert len(cache(".gch")) == 1


@pytest.mark.slow
def test_awkward_c_and_cpp(local, cache):
    assignment = suite(*SHOWS_ALL)
    warm(local, assignment, *({"main.cpp": awkward.CPP[name]} for name in ("plain", "own vector")))
    assert len(cache(".gch")) == 2
    projects = awkward.CPP_PROJECTS
    if not IS_FULL_SIZE:
        projects = projects[:len(awkward.CPP)] + projects[len(awkward.CPP)::3]
    reports = both_ways(local, assignment, projects)
    assert {name for name, report in zip(awkward.CPP, reports) if not report["build"]["ok"]} == {
        "missing include", "include too late", "commented out", "continued comment", "comment after", "switched off",
        "breaking macro first", "error in a template", "undefined function"}


def test_mold_links_only_programs_that_use_no_global_data(local):
    def program(data, use, other=""):
        return {"a.c": f"#include <stdio.h>\n{data}\nint main(void) {{ return printf(\"%d\", {use}); }}", "b.c": other}
    assignment = suite({"exit": 0}, build={"kind": "make", "run": ["./a"]})
    makefile = {"Makefile": "a:\n\t@g++ -o a a.c b.c; readelf -p .comment a | grep -c mold; true"}
    programs = [program("", 1), program("int unused = 1;", 1), program("int a[9];", "a[1]"),
                program("static char a[2];", "a[1]++"), program("extern int a[];", "a[1]", "int a[9];")]
    reports = local.grade_all(assignment, *(files | makefile for files in programs))
    assert [report["build"]["log"] for report in reports] == ["1\n", "1\n", "0\n", "0\n", "0\n"]


def test_ld_links_where_mold_does_not_run(local):
    local.wrapper = ["unshare", "--mount", "sh", "-ec", 'mount -t overlay -o "lowerdir=$0:/usr" none /usr; exec "$@"',
                     local.place({"bin/mold": "not a program"})]
    assert local.grade(suite({"exit": 0}), {"main.cpp": "int main() {}"})["score"] == 1


@pytest.mark.slow
def test_a_few_overruns_of_a_global_array(local):
    reports = both_ways(local, suite({"stdout": "?"}), list(awkward.overruns(["cpp"], [1000], [1])))
    assert verdicts(reports[0]) == ["wrong_output"]


@pytest.mark.slow
def test_overruns_of_global_arrays(local):
    programs = list(awkward.overruns(["c", "cpp"], [4, 100, 1000], [1, 8, -1, -8]))
    reports = both_ways(local, suite({"stdout": "?"}), programs)
    assert {verdicts(report)[0] for report in reports} == {"wrong_output", "runtime_error"}


@pytest.mark.slow
def test_generated_starts_of_cpp_files(local, cache):
    assignment = suite({"exit": 0})
    sets = [names for size in (1, 2, 3) for names in itertools.combinations(("vector", "map", "set"), size)]
    warm(local, assignment, *({"main.cpp": "".join(f"#include <{name}>\n" for name in names) + "int main() {}"}
                              for names in sets))
    assert len(cache(".gch")) == 7
    reports = both_ways(local, assignment, list(awkward.generated_cpp(seed=9, count=80)))
    assert 20 < sum(report["build"]["ok"] for report in reports) < 60


@pytest.mark.slow
def test_awkward_cmake_and_java(local, cache):
    java = [{"Main.java": "import java.util.*; class Main { public static void main(String[] a) { %s } }" % body}
            for body in ('System.out.printf("%d", new Scanner(System.in).nextInt());', "int x = 1 / a.length;", "no;",
                         "System.out.println(Runtime.getRuntime().maxMemory());", "main(a);", "System.exit(3);")]
    assignment = suite(*SHOWS_ALL)
    warm(local, assignment, awkward.CMAKE_PROJECTS[0], java[0])
    for look, files in (("! ls .gradespool/cmake/CMakeFiles/*/CompilerIdCXX", awkward.CMAKE_PROJECTS[0]),
                        (None, {"Main.java": TELLS_ITS_OPTIONS})):
        test = {"command": look} if look else {"stdout": "classes.jsa", "compare": "contains"}
        assert local.grade(suite(test), files)["score"] == 1
    both_ways(local, assignment, awkward.CMAKE_PROJECTS + java)
    cache("classes.jsa")[0].write_bytes(b"damaged")
    both_ways(local, assignment, java[:1])


@pytest.mark.slow
@pytest.mark.parametrize("included", ["one.h", "one.cpp"])
def test_tests_compiled_beforehand_serve_only_those_with_the_same_inputs(local, included):
    solution = {"one.h": "#pragma once\ninline int one() { return 1; }\nint two();\n",
                "one.cpp": '#include "one.h"\nint two() { return 2; }\n'}
    assignment = suite({"unit": "googletest", "files": "tests/t.cpp"}, solution="solution", build="cpp") | {
        f"solution/{name}": text for name, text in solution.items()} | {"tests/t.cpp": f"""
            #include <gtest/gtest.h>
            #include "{included}"
            TEST(A, One) {{ EXPECT_EQ(one(), 1); }}
            TEST(A, Two) {{ EXPECT_EQ(two(), 2); }}
        """}
    reports = both_ways(local, assignment, [
        solution, solution | {"one.h": solution["one.h"].replace("1", "0")},
        solution | {"one.cpp": solution["one.cpp"].replace("2", "0")},
        solution | {f"tests/{included}": "#error nearer"}])
    assert [report["score"] for report in reports] == [2, 1, 1, 0]


@pytest.mark.slow
def test_unit_tests_with_decoys_get_a_precompiled_header(local, cache):
    solution = {"one.h": "inline int one() { return 1; }\n", "one.cpp": '#include "one.h"\n'}
    assignment = suite({"unit": "googletest", "files": "t.cpp"}, solution="solution", build="cpp") | {
        f"solution/{name}": text for name, text in solution.items()} | {
        "t.cpp": '#include <gtest/gtest.h>\n\n/* Ours. */ #include "one.h"\nTEST(A, One) { EXPECT_EQ(one(), 1); }'}
    wrong = solution | {"one.h": "inline int one() { return 0; }\n"}
    warm(local, assignment, wrong)
    assert len(cache(".gch")) == 1
    assert "t.cpp:4" in detail(local.grade(assignment, wrong)["tests"][0], "It said")


def examples():
    return [path.parent for path in sorted(EXAMPLES.glob("*/assignment.yaml"))
            if not any((path.parent / name).exists() for name in ("setup.sh", "Dockerfile"))
            # Their reports quote times, and what a program had said by the moment that it was stopped.
            and path.parent.name not in ("efficiency", "interactive")]


@pytest.mark.slow
@pytest.mark.parametrize("folder", examples(), ids=lambda folder: folder.name)
def test_each_example(local, cache, folder):
    samples = [path for path in sorted(folder.iterdir()) if path.stem in ("solution", "wrong")]
    warm(local, folder, *samples)
    assert both_ways(local, folder, samples)[0]["score"] > 0


@pytest.mark.slow
def test_a_jobe_build_is_reused_only_for_the_same_inputs_of_the_same_course(own_api):
    api = own_api(graderd={"jobe_workers": 1})
    code = ('#include <stdio.h>\nint main(void) { printf("%s %c %d", STAMP, getchar(), !fopen("left", "r")); '
            'fopen("left", "w"); }')

    def run(given, source=code, key=..., more=()):
        spec = {"language_id": "c", "sourcecode": source, "input": given,
                "parameters": {"compileargs": ['-DSTAMP=\\"$(date +%N)\\"', *more]}}
        reply = api.call("POST", "/jobe/index.php/restapi/runs", key=key, user=None, json={"run_spec": spec})
        stamp, *rest = reply.json()["stdout"].split()
        assert rest == [given, "1"]
        return stamp
    assert run("a") == run("b")
    assert len({run("a"), run("a", code + " "), run("a", more=["-O1"]), run("a", key=api.new_key(course="other"))}) == 4
    api.stack.stop("graderd")
    api.stack.start_graderd(speedups=False)
    assert run("a") != run("a")
