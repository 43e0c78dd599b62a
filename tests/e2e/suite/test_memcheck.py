"""Memory that a check must not put on the student."""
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
