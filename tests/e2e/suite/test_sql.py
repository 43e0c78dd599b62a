import pytest

from helpers import by_name, suite, verdicts

DATA = "CREATE TABLE t (n int, word text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'å'), (3, NULL);"
ALL = "SELECT n, word FROM t"
# The solution, the student's file, the test's other keys, and what the student reads.
CASES = {
    "as saved": (ALL, f".mode column\r\n-- å;\r\n{ALL} WHERE ';' = ';' ORDER BY n; -- end".encode("utf-16"), {}, ""),
    "for a shell": (ALL, f".print Q1\n\\set ON_ERROR_STOP on\n\\echo Q1\n{ALL};\n.quit\n\\q\n", {}, ""),
    "quoted": ("SELECT 6", "SELECT length('\n.quit')", {}, ""),
    "numbers": ("SELECT 3, 0.3, 7", "SELECT 3.0, CAST(0.1 AS float) + 0.2, '7'", {}, ""),
    "single": ("SELECT 10.0 / 3", "SELECT CAST(10 AS real) / CAST(3 AS real)", {}, ""),
    "rounded": ("SELECT 10.0 / 3", "SELECT 3.3333", {}, "1 missing"),
    "ties": (f"{ALL} ORDER BY n, word", f"{ALL} ORDER BY n, word DESC", {"ordered": "N"}, ""),
    "changes": ("DELETE FROM t WHERE n = 2", "DELETE FROM t WHERE n < 3 AND n > 1;", {"then": ALL}, ""),
    "order": (f"{ALL} ORDER BY n, word", f"{ALL} ORDER BY n, word DESC", {"ordered": True}, "from row 2 on"),
    "rows": (ALL, "SELECT n, coalesce(word, 'NULL') AS w FROM t WHERE n > 1", {}, "3 rows, with 2 missing and 1 extra"),
    "large": ("SELECT 9007199254740992", "SELECT 9007199254740993", {}, "1 missing"),
    "repeats": ("SELECT DISTINCT n FROM t", "SELECT n FROM t", {}, "DISTINCT"),
    "columns": (ALL, "SELECT n FROM t", {}, "1 column instead of 2"),
    "shuffled": (ALL, "SELECT word, n FROM t", {}, "another order"),
    "misspelt": (ALL, "\nSELECT wrod FROM t", {}, "wrod"),
    "pasted": (ALL, "-- it’s mine\nSELECT\xa0n, word FROM t", {}, "Line 2 has an invisible character"),
    "blank": (ALL, "-- to do", {}, "must end with a query"),
    "dropped": (ALL, "DROP TABLE t", {"then": ALL}, "the query that checks them"),
    "absent": (ALL, None, {}, "lacks absent.sql"),
}


def assignment(engine, **keys):
    tests = [{"name": name, "sql": f"{name}.sql"} | case[2] for name, case in CASES.items()]
    solution = {f"solution/{name}.sql": case[0] for name, case in CASES.items()}
    return suite({"database": "data.sql", "engine": engine, "tests": tests}, solution="solution", **keys) | solution | {
        "data.sql": DATA}


WORK = {f"{name}.sql": case[1] for name, case in CASES.items() if case[1]}


@pytest.mark.parametrize("engine", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_rows_are_compared_with_the_solutions(local, engine):
    report = local.grade(assignment(engine, build="c"), WORK)
    tests = by_name(report)
    assert [verdict == "passed" for verdict in verdicts(report)] == [not case[3] for case in CASES.values()], report
    assert [name for name, case in CASES.items() if case[3] not in tests[name].get("message", "")] == [], report
    assert [detail["text"] for detail in tests["rows"]["details"]] == [
        "n | word\n--+-----\n1 | 'a'\n3 | NULL\n", "n | w\n--+-------\n3 | 'NULL'\n"]


def test_the_staffs_mistakes_are_named_and_an_endless_query_is_not_theirs(local):
    def lab(data=DATA, **keys):
        return suite({"sql": "q.sql", "database": "d.sql"} | keys, solution="q.sql") | {"q.sql": ALL, "d.sql": data}
    assert "d.sql: near \"CRATE\"" in local.refusal(lab("CRATE TABLE t"))
    assert "no column 'm'" in local.refusal(lab(ordered="m"))
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT n, hex(zeroblob(999)) FROM r"
    assert verdicts(local.grade(lab(), {"q.sql": endless})) == ["output_limit"]
