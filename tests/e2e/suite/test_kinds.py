"""Dialogues, commands, memory checks, source rules and linters."""
import pytest

from helpers import detail, suite, verdicts

GREETERS = {
    "c": {"a.c": '#include <stdio.h>\nint main(void) { char n[99]; int a; printf("Name: "); scanf("%s", n);'
                 'printf("Age: "); scanf("%d", &a); printf("%s is %d\\n", n, a); while (getchar() != EOF); }'},
    "python": {"a.py": "n = input('Name: '); print(n, 'is', input('Age: '))"},
    "java": {"A.java": 'class A { public static void main(String[] x) { var in = new java.util.Scanner(System.in);'
                       'System.out.print("Name: "); var n = in.next(); System.out.print("Age: ");'
                       'System.out.println(n + " is " + in.next()); } }'},
}
TALK = [{"expect": "Name: ", "send": "Zoë"}, {"expect": "Age:", "send": 7}, {"match": r"Zoë is \d$"}]


@pytest.mark.parametrize("language", GREETERS)
def test_a_dialogue_answers_each_prompt_and_shows_the_transcript(local, language):
    [test] = local.grade(suite({"dialogue": TALK}), GREETERS[language])["tests"]
    assert (test["verdict"], detail(test, "Transcript")) == ("passed", "Name: «Zoë»\nAge: «7»\nZoë is 7\n")


def test_a_dialogue_says_what_never_came(local):
    programs = ["input('Nom: ')", "input('Name:')", "input('Name:'); 1 / 0", "print('Age: Name:'); input(); input()"]
    reports = local.grade_all(suite({"dialogue": TALK[:2]}, limits={"wall": "700ms"}),
                              *({"a.py": text} for text in programs))
    assert [report["tests"][0]["message"] for report in reports] == [
        'Your program waited without printing "Name: ".', 'Your program ended without printing "Age:".',
        "Your program exited with status 1.", 'Your program waited without printing "Age:".']


def test_a_command_must_succeed_in_the_built_submission(local):
    report = local.grade(suite({"command": "$PROGRAM | grep -q 42"},
                               {"command": "nm $PROGRAM | grep -w \"$1\"", "args": "gets"},
                               {"command": "wc -l <main.c", "stdout": "1"}),
                         {"main.c": '#include <stdio.h>\nint main(void) { puts("42"); }'})
    assert verdicts(report) == ["passed", "runtime_error", "passed"]


CARELESS = """\
#include <stdlib.h>
int main(int argc, char **argv) {
    int *numbers = malloc(4 * sizeof(int));
    if (*argv[1] == 'o')
        numbers[4] = 1;
    if (*argv[1] != 'l')
        free(numbers);
    numbers = 0;
}
"""


@pytest.mark.parametrize("build, files", [("c", {}), ("make", {"Makefile": "list: list.c"})])
@pytest.mark.parametrize("tool, overflow, leak", [
    ("valgrind", "Invalid write of size 4", "16 bytes in 1 blocks are definitely lost"),
    ("sanitizers", "heap-buffer-overflow", "memory leaks")])
@pytest.mark.slow
def test_memory_errors_and_leaks_name_the_students_line(local, build, files, tool, overflow, leak):
    tests = [{"args": act, "memcheck": tool} for act in ("fine", "overflow", "leak")]
    report = local.grade(suite(*tests, {"args": "leak", "exit": 0}, build=build), files | {"list.c": CARELESS})
    assert [test.get("message") for test in report["tests"]] == [
        None, f"The memory check failed at list.c:5: {overflow}.", f"The memory check failed at list.c:3: {leak}.",
        None]


HOARDER = """\
#include <cstdio>
#include <iostream>
int *kept;
int main(int argc, char **argv) {
    std::ios::sync_with_stdio(false);
    kept = new int;
    FILE *file = fopen("notes.txt", "w");
    std::cout << "done" << std::endl;
    if (*argv[1] != 'm')
        delete kept;
    if (*argv[1] != 'f')
        fclose(file);
}
"""


@pytest.mark.slow
def test_a_strict_memory_check_counts_reachable_memory_and_open_files(local):
    tests = [{"args": act, "memcheck": {"strict": True}} for act in ("tidy", "memory", "file")]
    report = local.grade(suite(*tests, {"args": "memory", "memcheck": "valgrind"}), {"a.cpp": HOARDER})
    assert verdicts(report) == ["passed", "runtime_error", "runtime_error", "passed"]
    assert "at a.cpp:6: 4 bytes in 1 blocks are still reachable" in report["tests"][1]["message"]
    assert "at a.cpp:7: Open file descriptor" in report["tests"][2]["message"]
    assert "'strict' needs valgrind" in local.refusal(suite({"memcheck": {"kind": "sanitizers", "strict": True}}))


def test_source_rules_name_each_place(local):
    program = {"main.py": """\
        import os.path  # sorted(x) in a comment
        def fact(n):
            return n * fact(n - 1) if n else 1
        def main():
            for word in sorted("while"):
                print(f"{sorted(word)}", fact(3))
    """}
    rules = [
        {"forbid": {"calls": "sorted", "imports": "os", "loops": "while"}},
        {"require": {"loops": "while", "comments": "Author:", "functions": "main"}},
        {"within": "fact", "require": {"calls": "fact"}, "forbid": {"loops": "any"}},
        {"within": "main", "forbid": {"loops": "any"}},
        {"within": "absent", "forbid": {"loops": "any"}},
        {"forbid": {"calls": "sorted", "words": "*"}, "allow": 2},
    ]
    report = local.grade(suite(*({"source": each} for each in rules)), program)
    assert [test.get("message") for test in report["tests"]] == [
        "Your code must not call sorted, but does at main.py:5, main.py:6.\n"
        "Your code must not import os, but does at main.py:1.",
        "Your code must use a while loop.\nYour code must have a comment with 'Author:'.", None,
        "main must not use a loop, but does at main.py:5.", "Your code defines no function absent.", None]


def test_source_rules_read_only_the_students_files(local):
    assignment = suite({"source": {"forbid": {"includes": "string.h"}}},
                       provide="main.c") | {"main.c": "#include <string.h>"}
    reports = local.grade_all(assignment, {"a.c": "", "b.h": "#  include <string.h>"},
                              {"a.c": '// #include <string.h>'})
    assert [verdicts(report) for report in reports] == [["wrong_output"], ["passed"]]


def test_a_linter_ignores_the_students_settings(local):
    clean, untidy = local.grade_all(suite({"lint": "/usr/bin/flake8"}), {"main.py": "x = 1\n"},
                                    {"main.py": "x=1\n", ".flake8": "[flake8]\nignore = E225"})
    assert verdicts(clean) == ["passed"] and "main.py:1:2: E225" in detail(untidy["tests"][0], "It said")
    assert local.grade(suite({"lint": "absent-linter"}), {"main.py": ""})["fault"] == "grader"


LOOP = "while (n < 3) n++;\n"


def counting(body, top=""):
    return {"m.c": f"{top}\nint count(int n) {{\n{body}\nreturn n; }}\nint main(void) {{ return count(0) - 3; }}\n"}


def places_of_loops(local, submissions, **rule):
    assignment = suite({"source": {"forbid": {"loops": "any"}, **rule}}, build={"kind": "command", "command": "true"})
    messages = [report["tests"][0].get("message") for report in local.grade_all(assignment, *submissions)]
    return [message and message.partition("but does at ")[2].rstrip(".") for message in messages]


@pytest.mark.parametrize("rule", [{}, {"within": "count"}, {"in": "m.c"}], ids=str)
def test_source_rules_read_what_the_compiler_reads(local, rule):
    hidden = [
        (counting(f"#if 0 /**/ + 1\n{LOOP}#endif"), "m.c:4"),
        (counting("n = \\\n0; wh\\\nile (n < 3) n++;"), "m.c:4"),
        (counting("wh??/\nile (n < 3) n++;"), "m.c:3"),
        (counting('#include "a/x.txt"') | {"a/x.txt": '%:include "../b/y"\n', "b/y": LOOP}, "b/y:1"),
        (counting("#include TEXT(NAME)", "#define TEXT(x) #x\n#define NAME x.dat") | {"x.dat": LOOP}, "x.dat:1"),
        (counting('#include "x.py"') | {"x.py": "#define AGAIN while\n"}, "x.py:1"),
        (counting('#include "body.h"') | {"body.h": LOOP}, "body.h:1"),
        (counting("JOIN(wh, ile) (n < 3) n++;", "#define JOIN(a, b) a##b"), "m.c:3"),
    ]
    honest = [
        counting(f"#if 0 // what??\n{LOOP}#endif", "#define MAX(a, b) a\n#define NAME(a) a##_t") | {"notes.txt": LOOP},
        counting('int d = 0, o = MAX(d, o), t[] = {\n#include "t.inc"\n};', "#define MAX(a, b) a") | {"t.inc": "1,2"},
        counting('const char *a = "what??/", *b = "while (n)"; // why??/'),
        counting("VAR(d, o);", "#define VAR(a, b) int a##_##b"),
        counting('int d = 0, o = 1; LOG("%d%d", d, o);', "#define LOG(f, ...) printf(f, ##__VA_ARGS__)"),
    ]
    found = places_of_loops(local, [files for files, _ in hidden] + honest, **rule)
    assert found == [place for _, place in hidden] + [None] * len(honest)


def test_source_rules_follow_other_ways_to_load_code(local):
    rules = {"forbid": {"includes": "string.h", "calls": "sort"}}
    assignment = suite({"source": rules}, build={"kind": "command", "command": "true"})
    reports = local.grade_all(assignment, counting("", "#define H <string.h>\n#include H"),
                              counting("", "#include <sys/../string.h>"),
                              {"main.js": "require('./x.txt')", "x.txt": "[].sort()"},
                              {"main.py": "# coding: unicode_escape\n[].\\x73ort()"})
    assert [report["tests"][0]["message"] for report in reports] == [
        "Your code must not include string.h, but does at m.c:2.",
        "Your code must not include string.h, but does at m.c:1.",
        "Your code must not call sort, but does at x.txt:1.",
        "main.py names an encoding that cannot be checked. Use UTF-8."]


def test_what_source_rules_cannot_see(local):
    submissions = [counting("JOIN(ile, wh) (n < 3) n++;", "#define JOIN(a, b) b##a"),
                   counting("LOOP (n < 3) n++;") | {"Makefile": "CFLAGS = -DLOOP=while\nm: m.c\n"},
                   {"main.py": "exec('for n in range(3): pass')"},
                   {"main.js": "if (1) /`/.test(''); for (;;) break; // `"}]
    assert places_of_loops(local, submissions) == [None] * 4


def test_macros_that_take_too_long_to_follow_fail_the_rule(local):
    program = counting("JOIN(" + "a," * 30000 + ");", "#define JOIN(a, b, ...) a##b")
    assignment = suite({"source": {"forbid": {"loops": "any"}}}, build={"kind": "command", "command": "true"})
    assert local.grade(assignment, program)["tests"][0]["message"].endswith("too tangled to check.")
