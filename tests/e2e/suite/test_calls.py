import json

import pytest

from helpers import detail, suite, verdicts

SOURCES = {
    "c": {"util.h": "int twice(int);", "util.c": "int twice(int n) { return 2 * n; }", "km.c": r"""
        #include <stdio.h>
        #include <stdlib.h>
        #include "util.h"
        static double to_km(double miles) { return miles * 1.609; }
        int sum(const int *v, int n) { return n ? *v + sum(v + 1, n - 1) : twice(0); }
        const char *word(int n) { return n ? "a\"b\n" : NULL; }
        unsigned long long big(void) { return -1; }
        char first(const char *s) { return *s; }
        void hello(void) { puts("hi"); }
        void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
        int quit(void) { exit(0); }
        int main(void) { return 1; }
    """},
    "cpp": {"km.cpp": r"""
        #include <iostream>
        #include <map>
        #include <optional>
        #include <stdexcept>
        #include <string>
        #include <tuple>
        #include <unordered_set>
        #include <vector>
        using namespace std;
        float to_km(float miles) { return miles * 1.609f; }
        map<string, vector<int>> table() { return {{"é", {1, 2}}, {"b", {}}}; }
        unordered_set<int> some() { return {3, 1, 2}; }
        tuple<bool, pair<char, optional<int>>> mixed() { return {true, {'x', nullopt}}; }
        struct Stack { vector<int> v; void push(int n) { v.push_back(n); } int at(int i) { return v.at(i); } };
        void hello() { cout << "hi"; }
        int quit() { exit(0); }
    """},
    "python": {"other.py": "input()", "km.py": """
        import os
        print("imported")
        def to_km(miles): return miles * 1.609
        def table(): return {"é": [1, (2,)], "b": {3, 4}, None: b"x"}
        def big(): return 10 ** 30 + 1
        def at(i): return [][i]
        def hello(): print("hi")
        def quit(): os._exit(0)
        class Anything:
            def __eq__(self, other): return True
            def __repr__(self): return "1"
        if __name__ == "__main__": input()
    """},
    "java": {"app/Km.java": """
        package app;
        import java.util.*;
        public class Km {
            static double to_km(double miles) { return miles * 1.609; }
            static Map<String, int[]> table() { return Map.of("é", new int[] {1, 2}, "b", new int[0]); }
            static int size(List<String> all) { return all.size(); }
            static int at(int i) { return (new int[0])[i]; }
            static void hello() { System.out.println("hi"); }
            static int quit() { System.exit(0); return 1; }
        }
    """, "app/Other.java": "package app; class Other {}"},
    "node": {"km.js": """
        console.log("loaded");
        const to_km = (miles) => miles * 1.609;
        async function table() { return {"é": [1, null], b: new Set([4, 3])}; }
        function at(i) { throw new RangeError("no"); }
        function hello() { console.log("hi"); }
        function quit() { process.exit(0); }
    """, "module.mjs": "export const answer = () => 42;"},
}
RIGHT = {
    "c": [{"call": "sum((int[]){1, 2, 3}, 3)", "returns": 6}, {"call": "word(1)", "returns": r'"a\"b\n"'},
          {"call": "word(0)", "returns": "NULL"}, {"call": "big()", "returns": "18446744073709551615ULL"},
          {"call": 'first("x")', "returns": "'x'"}, {"call": "twice(2)", "returns": True},
          {"setup": "int a = 1, b = 2; swap(&a, &b);", "call": "a * 10 + b", "returns": 21}],
    "cpp": [{"call": "table()", "returns": {"é": [1, 2], "b": []}}, {"call": "some()", "returns": "{1, 2, 3}"},
            {"call": "mixed()", "returns": "{true, {'x', nullopt}}"},
            {"setup": "Stack s; s.push(4);", "call": "s.at(0)", "returns": 4},
            {"setup": "Stack s;", "call": "s.at(0)", "raises": "std::logic_error"}],
    "python": [{"call": "table()", "returns": "{None: b'x', 'b': {4, 3}, 'é': [1, (2,)]}"},
               {"call": "big()", "returns": "1_000000000000000000000000000001"},
               {"call": "at(1)", "raises": "LookupError"}],
    "java": [{"call": "table()", "returns": '{"b": {}, "é": {1, 2}}'},
             {"call": 'Km.size(List.of("a"))', "returns": "1L"},
             {"call": "at(1)", "raises": "IndexOutOfBoundsException"}],
    "node": [{"call": "table()", "returns": {"b": [3, 4], "é": [1, None]}}, {"call": "at(1)", "raises": "Error"},
             {"call": "answer()", "returns": 42}],
}
EVERYWHERE = [
    ({"call": "to_km(10)", "returns": "16.09"}, "passed", None),
    ({"call": "hello()", "stdout": "hi"}, "passed", None),
    ({"call": "to_km(10)", "returns": 16, "tolerance": 0.01}, "passed", None),
    ({"call": "to_km(0)", "returns": '"0"'}, "wrong_output", "to_km(0) returned 0"),
    ({"call": "to_miles(1)", "returns": 1}, None, "Your code has no function named to_miles."),
    ({"call": "quit()", "returns": 1}, "runtime_error", "Your code exited with status 0 before quit() returned."),
]


@pytest.mark.parametrize("language", [pytest.param(each, marks=[pytest.mark.slow] * (each in ("cpp", "java")))
                                      for each in SOURCES])
def test_calls_are_compared_by_value(local, language):
    report = local.grade(suite(*RIGHT[language], *(test for test, _, _ in EVERYWHERE), build=language),
                         SOURCES[language])
    own, shared = report["tests"][:len(RIGHT[language])], report["tests"][len(RIGHT[language]):]
    assert [test for test in own if test["verdict"] != "passed"] == [] and report["boundary"] == "outside_container"
    for test, (_, verdict, message) in zip(shared, EVERYWHERE):
        assert test["verdict"] == (verdict or test["verdict"]), test
        assert test.get("message", "").startswith(message or ""), test


@pytest.mark.parametrize("language", ["c", "cpp", "python", "java"])
@pytest.mark.slow
def test_a_wrong_signature_fails_that_call_alone(local, language):
    source = {"c": {"f.c": "int f(int n) { return n; }"}, "cpp": {"f.h": "template <class T> T f(T n) { return n; }"},
              "python": {"f.py": "def f(n): return n"},
              "java": {"F.java": "class F { static int f(int n) { return n; } }"}}
    right, wrong = local.grade(suite({"call": "f(1)", "returns": 1}, {"call": "f(1, 2)", "returns": 1}),
                               source[language])["tests"]
    assert (right["name"], right["verdict"], wrong["score"]) == ("f(1)", "passed", 0)
    assert wrong["message"].startswith("Your code cannot be called as f(1, 2)")


def test_python_values_must_be_of_the_right_kind(local):
    tests = [{"call": call, "returns": literal} for call, literal in [
        ("Anything()", "1"), ("[1]", "(1,)"), ("1", "True"), ("big()", str(10 ** 30)), ("'1'", "1"), ("{}", "set()")]]
    report = local.grade(suite(*tests, {"call": "at(0)", "returns": 1}, {"call": "big()", "raises": "ValueError"}
                               | {"in": "km.py"}), {"km.py": SOURCES["python"]["km.py"]})
    assert verdicts(report) == ["wrong_output"] * 6 + ["runtime_error", "wrong_output"]
    assert report["tests"][6]["message"] == "at(0) raised IndexError: list index out of range"
    assert detail(report["tests"][6], "Error output").count("File ") == 1


def test_python_shuts_down_in_order_where_a_test_can_tell(local):
    code = """import atexit, threading, time
def write(): global out; out = open("out.txt", "w"); out.write("left open")
def part(): atexit.register(print, "bye")
def hang(): threading.Thread(target=time.sleep, args=[60]).start(); print("so far", end=""); return 1"""
    tests = [{"call": "write()", "writes": {"out.txt": "left open"}},
             {"call": "part()", "stdout": "bye"}, {"call": "hang()", "returns": 1}]
    assert verdicts(local.grade(suite(*tests), {"main.py": code})) == ["passed"] * 3


def test_a_script_with_no_main_guard_is_told_so(local):
    [test] = local.grade(suite({"call": "f()", "returns": 1}), {"main.py": "def f(): return 1\ninput()"})["tests"]
    assert 'if __name__ == "__main__":' in test["message"]


def test_calls_work_under_a_makefile_and_strict_flags(local):
    files = {"Makefile": "main: main.c", "main.c": "int f(void) { return 7; }\nint main(void) { return 0; }\n"}
    for build in ("make", {"kind": "c", "flags": "-ansi -pedantic-errors -Wall -Wextra -Werror"}):
        assert verdicts(local.grade(suite({"call": "f()", "returns": 7}, {"exit": 0}, build=build),
                                    files)) == ["passed"] * 2


def test_neither_expected_values_nor_withheld_calls_reach_a_visible_test(local):
    spy = {"spy.c": r"""
        #include <stdlib.h>
        int f(const char *s) {
            return system("find . -type f | xargs grep -ahoE '(EXPECTED|WITHHELD|SHOWN)-[a-z]+' | uniq >&2");
        }
    """}
    report = local.grade(suite({"call": 'f("WITHHELD-call")', "returns": 1, "visibility": "hidden"},
                               {"call": 'f("SHOWN-call")', "returns": '"EXPECTED-value"'}), spy)
    assert detail(report["tests"][1], "Error output") == "SHOWN-call\n"
    assert "WITHHELD" not in json.dumps(report["build"])


def test_a_bare_word_is_no_expected_value(local):
    assert "a string needs quotes of its own" in local.refusal(suite({"call": "f()", "returns": "hello"}))
