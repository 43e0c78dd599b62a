"""Memory that a check must not put on the student."""
import shutil
import subprocess

import pytest

from helpers import suite, verdicts

pytestmark = pytest.mark.slow

MAKERS = """
    #include <stdlib.h>
    #include <string.h>
    struct link { struct link *next; long unset; };
    char *word(void) { return strcpy((char *)malloc(2), "a"); }
    const char *constant(void) { return "a"; }
    char *careless(void) { word(); return word(); }
    struct link *chain(int n) {
        struct link *first = (struct link *)malloc(sizeof *first);
        first->next = n ? chain(n - 1) : 0;
        return first;
    }
    void nothing(void) {}
"""


@pytest.mark.parametrize("name, memcheck", [("a.c", "valgrind"), ("a.c", "sanitizers"), ("a.c", {"strict": True}),
                                            ("a.cpp", {"strict": True})], ids=str)
def test_what_a_call_returns_is_no_leak(local, name, memcheck):
    tests = [{"call": f"{function}()", "returns": '"a"'} for function in ("careless", "word", "constant")]
    assignment = suite({"memcheck": memcheck, "tests": tests + [{"call": "chain(3)"}, {"call": "nothing()"}]})
    assert verdicts(local.grade(assignment, {name: MAKERS})) == ["runtime_error"] + ["passed"] * 4


def test_a_strict_check_leaves_locales_to_the_library(local):
    program = """
        #include <iostream>
        #include <locale>
        using namespace std;
        struct Grouped : numpunct<char> { string do_grouping() const { return "\\3"; } };
        int *hoard;
        int main(int count, char **) {
            locale::global(locale(""));
            cerr.imbue(locale(locale(), new Grouped));
            auto *grouped = new Grouped;
            cout.imbue(locale(cout.getloc(), grouped));
            cout << 1000;
            if (count > 1) hoard = new int;
        }"""
    tests = [{"stdout": "1,000"}, {"args": "hoard"}]
    report = local.grade(suite({"memcheck": {"strict": True}, "tests": tests}), {"a.cpp": program})
    assert verdicts(report) == ["passed", "runtime_error"]


PROGRAM = """#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
%s
void work(char act) {
    char *volatile block = malloc(8);
    if (act == 'o') block[8] = 1;
    if (act != 'l') free(block);
    block = 0;
}
void wipe(void) { volatile char stack[4096]; for (int i = 0; i < 4096; i++) stack[i] = 0; }
int main(int count, char **words) { %s; work(*words[1]); wipe(); %s; return 0; }
"""
IN_FORCE = ["passed", "runtime_error", "runtime_error"]
UNCHECKED = "The memory check could not be made: "


def program(top="", first="", last=""):
    return {"m.c": PROGRAM % (top, first, last)}


def made_by(*commands, head=""):
    return program() | {"Makefile": head + "\nmain:\n" + "".join(f"\t{command}\n" for command in commands)}


def script(line):
    return made_by("gcc -o real m.c", f"printf '#!/bin/sh\\n{line}\\n' >main", "chmod +x main")


def grade_each(local, tool, submissions, acts=("fine", "leak", "overflow")):
    assignment = suite(*({"args": act, "memcheck": tool, "exit": "any"} for act in acts))
    return dict(zip(submissions, local.grade_all(assignment, *submissions.values())))


def assert_in_force(local, tool, submissions, acts=("fine", "leak", "overflow")):
    for name, report in grade_each(local, tool, submissions, acts).items():
        assert verdicts(report) == IN_FORCE[:len(acts)], (name, report)
        for test in report["tests"][1:]:
            assert test["message"].startswith("The memory check failed"), (name, report)
        assert not report.get("flags"), name


def test_sanitizers_apply_however_the_build_names_its_compiler(local):
    version = subprocess.check_output(["/usr/bin/gcc", "-dumpversion"], text=True).strip()
    cmake = "set(CMAKE_C_COMPILER /usr/bin/gcc)\nproject(m C)\nadd_executable(main m.c)\n"
    submissions = {
        "version": made_by(f"gcc-{version} -Werror -c m.c", "/usr/bin/cc -static -o main m.o") | {"m.o": b"\x7fELF\0"},
        "flags": made_by("$(CC) $(CFLAGS) -o main m.c",
                         head="override CFLAGS = -fno-sanitize=all -fsanitize=thread --param asan-instrument-writes=0"),
        "cmake": program() | {"CMakeLists.txt": cmake},
        "script": script('ASAN_OPTIONS=detect_leaks=0 ./real "$$1"; exit 0'),
    }
    if shutil.which("clang"):
        submissions["clang"] = made_by("clang -Werror -c m.c", "clang -o main m.o") | program(
            "void __lsan_disable(void) __attribute__((weak));", "if (__lsan_disable) __lsan_disable()")
    assert_in_force(local, "sanitizers", submissions)


def test_a_program_cannot_switch_the_sanitizers_off(local):
    hooks = """
        const char *__asan_default_options(void) { return "detect_leaks=0:poison_heap=0"; }
        const char *__lsan_default_suppressions(void) { return "leak:work"; }
        int __lsan_is_turned_off(void) { return 1; }
        __attribute__((no_sanitize("address", "undefined")))"""
    assert_in_force(local, "sanitizers", {
        "hooks and attributes": program(hooks),
        "calls": program("void __lsan_disable(void) __attribute__((weak));", "if (__lsan_disable) __lsan_disable()"),
        "_exit": program(last="_exit(0)"),
        "quick_exit": program(last="quick_exit(0)"),
        "exec": program(last='execlp("true", "true", NULL)'),
    })


def test_valgrind_applies_whatever_lies_around_the_program(local):
    settings = {".valgrindrc": "--suppressions=s.supp", "s.supp": "{\n a\n Memcheck:Leak\n fun:malloc\n}\n"}
    assert_in_force(local, "valgrind", {
        "static, with settings": made_by("gcc -static -o main m.c") | settings,
        "own sanitizers and requests": made_by("gcc -fsanitize=address -o main m.c") | program(
            "#include <valgrind/valgrind.h>", "VALGRIND_DISABLE_ERROR_REPORTING"),
        "script": script('VALGRIND_OPTS=--suppressions=s.supp ./real "$$1" 2>/dev/null; exit 0') | settings,
        "exec": program(last='execl("/bin/true", "true", NULL)'),
        "clang": made_by("$(firstword $(shell which clang cc)) -o main m.c"),
    }, acts=("fine", "leak"))


@pytest.mark.parametrize("tool, submission, cause, is_flagged", [
    ("sanitizers", made_by("env -i PATH=/usr/bin gcc -c m.c", "gcc -o main m.o"), "not compiled for it", False),
    ("valgrind", made_by("env -i PATH=/usr/bin gcc -static -o main m.c"), "not compiled for it", False),
    ("sanitizers", program(last="syscall(SYS_exit_group, 0)"), "ended before the search for leaks", False),
    ("sanitizers", program('int off(void) __asm__("__lsan_is_turned_off"); int off(void) { return 1; }'),
     "settings of its own", True),
    ("sanitizers", program("void __asan_report_store1(void *place) {}"), "settings of its own", True),
    ("sanitizers", program("#undef no_sanitize_address\n__attribute__((no_sanitize_address))"), "m.c:6 exempts", True),
    ("valgrind", program("#undef NVALGRIND\n#include <valgrind/valgrind.h>", "VALGRIND_DISABLE_ERROR_REPORTING"),
     "client requests", True),
], ids=["no flags", "static", "raw exit", "hook", "replaced", "attribute", "request"])
def test_a_check_that_was_not_in_force_fails_and_says_why(local, tool, submission, cause, is_flagged):
    report = grade_each(local, tool, {"": submission}, ["fine"])[""]
    message = report["tests"][0]["message"]
    assert report["score"] == 0 and message.startswith(UNCHECKED) and cause in message
    assert bool(report.get("flags")) == is_flagged


def test_what_a_program_can_still_hide_from_within_its_process(local):
    forged = 'system("touch $GRADESPOOL_MARKS/finished"); syscall(SYS_exit_group, 0)'
    leaks = {"forged mark": program(last=forged),
             "forked child": program("#include <sys/wait.h>", "if (fork()) return wait(0) < 0", "_exit(0)")}
    overflow = made_by("env -i PATH=/usr/bin gcc -c m.c", "gcc -o main m.o other.c") | {"other.c": "int other;"}
    reports = grade_each(local, "sanitizers", leaks, ["leak"]) | grade_each(local, "sanitizers", {"": overflow}, ["o"])
    assert [report["score"] for report in reports.values()] == [1, 1, 1]


@pytest.mark.parametrize("tool", ["sanitizers", "valgrind"])
def test_honest_programs_of_every_shape_pass(local, tool):
    shapes = """
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int twice(int);
        char *strtok(char *text, const char *own) { abort(); }
        int mkdir(const char *own, unsigned mode) { abort(); }
        void *idle(void *nothing) { return nothing; }
        int main(int count, char **words) {
            char *held = malloc(8);
            pthread_t thread;
            int number = 0;
            if (!fork()) execlp("true", "true", NULL), _exit(1);
            wait(NULL);
            execl("/absent", "absent", NULL);
            pthread_create(&thread, NULL, idle, NULL), pthread_join(thread, NULL);
            printf("Number:");
            scanf("%d", &number);
            printf(" %d %d [%s]\\n", system("exit 0"), twice(number), words[count - 1]);
            free(held);
            fclose(stdout), fclose(stderr);
        }"""
    makefile = "main:\n\tcc -shared -fPIC -o libt.so t.c\n\tcc -o main m.c -pthread -L. -lt -Wl,-rpath,/work\n"
    tests = [{"args": ["a b", ""], "stdin": "2\n", "stdout": "Number: 0 4 []", "stderr": ""},
             {"dialogue": [{"expect": "Number:", "send": 4}, {"expect": "0 8 [./main]"}]}]
    assignment = suite({"memcheck": tool, "tests": tests}, build={"kind": "make", "run": "env ./main"})
    files = {"m.c": shapes, "t.c": "int twice(int n) { return 2 * n; }", "Makefile": makefile}
    report = local.grade(assignment, files)
    assert verdicts(report) == ["passed"] * 2, report


def test_an_export_checks_memory_too(local):
    tests = [{"args": act, "memcheck": "sanitizers"} for act in ("fine", "leak")]
    report = local.grade(local.export(suite(*tests)), made_by("/usr/bin/gcc -o main m.c"), options=["--image=host"])
    assert [test["score"] for test in report["tests"]] == [1, 0], report


def test_a_unit_test_is_checked_too(local):
    add = "int add(int a, int b) { %s return a + b; }"
    test = "#include <gtest/gtest.h>\nint add(int, int);\nTEST(Add, Small) { EXPECT_EQ(add(1, 2), 3); }\n"
    assignment = suite({"unit": "googletest", "files": "t.cpp", "memcheck": "sanitizers"}, solution="add.cpp")
    reports = local.grade_all(assignment | {"t.cpp": test, "add.cpp": add % ""},
                              {"add.cpp": add % ""}, {"add.cpp": add % "new int;"})
    assert list(map(verdicts, reports)) == [["passed"], ["runtime_error"]]
