"""One JVM runs many of a submission's tests, and no grade shows it."""
import pytest

from helpers import Local, suite, verdicts
from test_speedups import both_ways, comparable

pytestmark = pytest.mark.promise_4

# The message of a bad cast names the class loader, and so the way.
WAY = """class Way { static boolean isShared() {
    try { Object way = new Way(); return (String) way == null; }
    catch (ClassCastException e) { return e.getMessage().contains("GradespoolLoader"); } } }"""
ROOMY = {"time": "20s"}


def program(bodies):
    """Its first argument picks a body. Each lies in a class of its own, since a class is checked as a whole."""
    classes = "".join(f"class Body{number} {{ static int count; static int deep(int n) {{ return n == 0 ? 0 : "
                      f"1 + deep(n - 1); }} static void run(String[] args) throws Exception {{ {body} }} }}\n"
                      for number, body in enumerate(bodies))
    cases = "".join(f'case "{number}" -> Body{number}.run(args);\n' for number in range(len(bodies)))
    return {"Main.java": "import java.io.*; import java.util.*; import java.util.stream.*;\n"
                         "public class Main { public static void main(String[] args) throws Exception {\n"
                         f"switch (args[0]) {{ {cases} }} }} }}\n{classes}{WAY}"}


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    """Puts the runner in the cache. The archive of the JDK's classes may be due first."""
    assignment = suite(*[{"args": ["0"], "exit": 0}] * 5)
    local = Local(tmp_path_factory.mktemp("runner"))
    local.grade_all(assignment, *[program([""])] * 2, {"x": ""}, options=["--jobs=1"])


# Each with its test, which it passes in a shared JVM.
SHARED = [
    ("System.out.print(++count);", {"stdout": "1"}),
    ("System.out.close(); System.in.close(); System.out.print(1);", {"stdout": ""}),
    ('Scanner in = new Scanner(System.in); System.out.printf("%s %.1f %s", in.next(), in.nextDouble(), args[1]);',
     {"stdin": "é😀 1.5 unread\n", "stdout": "é😀 1.5 ü x"}),
    ("try { System.exit(259); } finally { System.out.print(1); }", {"exit": 3, "stdout": ""}),
    ("IntStream.of(0).forEach(System::exit); System.out.print(1);", {"stdout": ""}),
    ('new PrintWriter(System.out).print("lost"); System.err.print("said");', {"stdout": "", "stderr": "said"}),
    ("record P(int x) {} enum E { A } System.out.print(Stream.of(new P(1), E.A).map(p -> p + \"\").toList());",
     {"stdout": "[P[x=1], A]"}),
]


@pytest.mark.slow
def test_a_shared_jvm_gives_each_test_a_fresh_start(local, runner):
    bodies = [f"if (!Way.isShared()) System.exit(99); {body}" for body, _ in SHARED]
    tests = [{"args": [str(number), "ü x"]} | test for number, (_, test) in enumerate(SHARED)] * 2
    assert verdicts(local.grade(suite(*tests, limits=ROOMY), program(bodies))) == ["passed"] * len(tests)


@pytest.mark.slow
def test_calls_share_a_jvm(local, runner):
    code = ("class Main { static int count; static int next() { return Way.isShared() ? ++count : 0; }\n"
            "static int quit() { System.exit(0); return 1; } }\n")
    assignment = suite({"call": "next()", "returns": 1}, {"call": "quit()", "returns": 1},
                       {"call": "List.of(next(), next())", "returns": [1, 2]},
                       {"call": "String.valueOf(1 / (next() - 1))", "raises": "ArithmeticException"}, limits=ROOMY)
    assert verdicts(local.grade(assignment, {"Main.java": code + WAY})) == [
        "passed", "runtime_error", "passed", "passed"]


BARRED = [
    'new PrintWriter("/tmp/note").close();',
    'new File("Main.java").exists();',
    "new Thread().start();",
    "class Mine extends ArrayList<String> {} new Mine().parallelStream();",
    "Runnable later = System::gc;",
    'Class.forName("Main");',
    "Locale.setDefault(Locale.GERMANY);",
    'System.setProperty("a", "b");',
    "System.setOut(System.out);",
    '"a".intern();',
    "new Object() { protected void finalize() {} };",
    "new Error().getStackTrace();",
    "try { deep(-1); } catch (StackOverflowError e) {}",
    "try { long[] all = new long[15 << 20]; } catch (OutOfMemoryError e) {}",
    "System.err.write(65);",
]


@pytest.mark.slow
def test_code_that_could_leave_state_gets_a_jvm_of_its_own(local, runner):
    """Tests with other limits share another JVM. In each, the last of three is the one that could."""
    bodies = [f"{body} System.out.print(Way.isShared());" for body in ["", *BARRED]]
    tests = [{"args": [str(body)], "stdout": "true", "limits": ROOMY | {"processes": 64 + number}}
             for number in range(1, len(bodies)) for body in (0, 0, number)]
    report = local.grade(suite(*tests), program(bodies), options=["--jobs=1"])
    assert verdicts(report) == ["passed", "passed", "wrong_output"] * len(BARRED)


@pytest.mark.slow
def test_a_hash_order_that_is_luck_gets_no_second_chance(local, runner):
    tests = [{"args": ["0"], "stdout": "true"}] * 3
    reports = local.grade_all(suite(*tests, limits=ROOMY), *(
        program([f"enum Suit {{ A }} Map<{key}, Long> m = new HashMap<>(); System.out.print(Way.isShared());"])
        for key in ("String", "Suit")))
    assert [report["score"] for report in reports] == [3, 0]


AWKWARD = [
    ("System.out.print(1); throw new IllegalStateException();", "runtime_error"),
    ("System.out.print(1); System.exit(1);", "runtime_error"),
    ("System.out.write('1');", "wrong_output"),
    ("while (true) System.out.println(\"1\".repeat(999));", "output_limit"),
    ("new Scanner(System.in).next(); System.out.print(new Scanner(System.in).next());", "passed"),
    ("System.out.print(deep(50000) / 50000);", "passed"),
    ("System.out.print(new long[15 << 20].length / (15 << 20));", "passed"),
    ("System.out.print(new long[99 << 20].length);", "memory_limit"),
    ("while (true);", "time_limit"),
]


@pytest.mark.slow
def test_awkward_programs_get_the_same_reports(local, runner):
    """The last four end their JVM, so three tests that pass come before each."""
    order = [0, 1, 2, 3, 4, 5, 9, 9, 9, 6, 9, 9, 9, 7, 9, 9, 9, 8]
    bodies, expected = zip(*AWKWARD, ("System.out.print(++count);", "passed"))
    assignment = suite(*({"args": [str(number)], "stdin": "0\n1\n", "stdout": "1"} for number in order),
                       limits={"time": "1.5s"})
    [report] = both_ways(local, assignment, [program(bodies)])
    assert verdicts(report) == [expected[number] for number in order]


JUNIT = """import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
class CalcTest {
    static int runs;
    @Test void adds() { runs++; Calc.calls++; assertEquals(Calc.add(2, 3), 5); }
    @Test void isFirst() { if (runs + Calc.calls >= Calc.LIMIT) fail(); }
}
"""
IS_REUSED = ('new java.io.File(".gradespool/unit/CalcTest.class").lastModified() < '
             'new java.io.File(".gradespool/classes/Calc.class").lastModified()')
ANYTHING = "new Object() { public boolean equals(Object other) { return true; } }"


def calc(value, limit=1, throws="", more=""):
    return {"Calc.java": f"public class Calc {{ {more} static int calls; static final int LIMIT = {limit};\n"
                         f"static Object add(int a, int b) {throws} {{ return {value}; }} }}\n{WAY}"}


@pytest.mark.slow
def test_junit_cases(local, runner):
    assignment = suite({"unit": "junit", "files": "CalcTest.java"}, solution="Calc.java", limits=ROOMY)
    assignment |= {"CalcTest.java": JUNIT} | calc("a + b")
    alike = [(calc("a + b", throws="throws Exception"), ["build_failed"] * 2),
             # It forges where it can tell that the JVM is shared, and its constant is not the solution's.
             (calc(f"Way.isShared() ? {ANYTHING} : 0", limit=0), ["wrong_output"] * 2)]
    probes = [(calc("Way.isShared() ? 5 : 0"), ["passed"] * 2),
              (calc(f"{IS_REUSED} ? 5 : 0", more="private int own; private static class Node {}"), ["passed"] * 2)]
    fast = local.grade_all(assignment, *(files for files, _ in alike + probes))
    plain = local.grade_all(assignment, *(files for files, _ in alike), options=["--no-speedups"])
    assert list(map(verdicts, fast)) == [expected for _, expected in alike + probes]
    assert list(map(comparable, fast[:len(alike)])) == list(map(comparable, plain))
