"""nbgrader's source notebooks, as they are."""
import json

import pytest

from helpers import by_name, detail, verdicts
from stack import wait_until


def cell(source, grade_id=None, **marks):
    return {"cell_type": "code", "source": source,
            "metadata": {"nbgrader": {"grade_id": grade_id, **marks}} if grade_id else {}}


def notebook(*cells):
    return json.dumps({"cells": cells, "nbformat": 4}).encode()


def answer(body):
    return cell(f"def double(n):\n    {body}", "double", solution=True)


SETUP = cell("FACTOR = int(open('factor.txt').read())", "setup", locked=True)
SMALL = cell("if __name__ == '__main__':\n    assert double(1) == 2", "small", grade=True, points=1)
HIDDEN = "\n### BEGIN HIDDEN TESTS\nassert double(4321) == 8642\n### END HIDDEN TESTS"
LARGE = cell("assert double(0) == 0" + HIDDEN, "large", grade=True, points=4)
SHARE = cell("tries = [1, 2]\nsum(double(n) == 2 * n\n    for n in tries)  # a point each", "share",
             grade=True, points=2)
ESSAY = cell("", "essay", grade=True, solution=True, points=3)
SOURCE = {"hw.ipynb": notebook(SETUP, answer("return FACTOR * n"), SMALL, LARGE, SHARE, ESSAY), "factor.txt": "2"}
RIGHT, WRONG = answer("return FACTOR * n"), answer("return 2 * min(n, 1)")


def test_the_staffs_cells_judge_whatever_became_of_the_copy(local):
    edited = [cell("pass", name, grade=True, points=99) for name in ("small", "large", "share")]
    right, bare, wrong, broken, two, other = local.grade_all(
        SOURCE, {"hw.ipynb": notebook(SETUP, RIGHT, SMALL, SHARE), "factor.txt": "3"},
        {"Untitled.ipynb": notebook(cell("def double(n): return FACTOR * n"))},
        {"hw (1).ipynb": notebook(SETUP, WRONG, *edited)},
        {"hw.ipynb": notebook(cell("import os\nos._exit(0)"), answer("return ("), SMALL)},
        {"a.ipynb": SOURCE["hw.ipynb"], "b.ipynb": SOURCE["hw.ipynb"]}, {"hw.py": "pass"})
    assert [report["score"] for report in (right, bare, wrong, broken)] == [7, 7, 2, 0] and right["max_score"] == 10
    assert list(by_name(wrong)) == ["small", "large", "large (hidden tests)", "share", "essay"]
    assert verdicts(wrong) == ["passed", "passed", "wrong_output", "wrong_output", "skipped"]
    assert "Cell 2 raised SyntaxError" in detail(by_name(broken)["small"], "Earlier cells")
    assert "Both a.ipynb and b.ipynb" in two["error"] and "takes your notebook hw.ipynb" in other["error"]


def test_of_a_copied_test_the_last_counts(local):
    assert local.grade(SOURCE, {"hw.ipynb": notebook(SETUP, SMALL, RIGHT, SMALL)})["score"] == 7


def test_no_copy_of_the_source_lies_beside_the_notebook(local):
    files = SOURCE | {"hw.ipynb.bak": SOURCE["hw.ipynb"], "export/hw.py": "### BEGIN SOLUTION", "empty.txt": ""}
    lists = answer("import glob\n    raise OSError(*sorted(glob.glob('**/[ehf]*.*', recursive=True)))")
    report = local.grade(files, {"hw.ipynb": notebook(lists)})
    assert "hw.ipynb.bak" not in str(report) and "hw.py" not in str(report) and "factor.txt" in str(report)
    assert "note    hw.ipynb.bak has solutions or hidden tests" in local.check(files).stdout


def test_hidden_tests_reach_no_student_and_count_in_the_end(api):
    spy = answer("raise OSError('432' + '1' in open(__file__).read())")
    name = api.publish(SOURCE)
    seen = str(api.grade(name, {"hw.ipynb": notebook(spy)}))
    assert "OSError: False" in seen and "hidden tests" not in seen
    job = api.submit(name, {"hw.ipynb": notebook(RIGHT)})
    query = "SELECT x.score FROM gradespool.results x JOIN gradespool.runs r ON r.id = x.run_id " \
            "JOIN gradespool.submissions s ON s.id = r.submission_id WHERE s.job_id = %s"
    assert wait_until(lambda: api.sql(query, job), "the hidden tests") == [(7,)]


def test_a_lone_notebook_is_checked_and_its_mistakes_named(local):
    def check(*cells):
        done = local.check(local.place(notebook(*cells), "hw.ipynb"))
        return done.stdout + done.stderr

    assert "WRONG   solution: 0/1" in check(answer("return 0"), SMALL)
    assert "cell 2 has an AUTOTEST" in check(RIGHT, cell("### AUTOTEST double(1)", "a", grade=True, points=1))
    assert "cell 1 has hidden tests, but is not marked" in check(cell(HIDDEN), SMALL)
    for source in ("%%ipytest\ndef test(): assert double(1) == 2", "n = 1\n%run -i tests/double.py"):
        assert "cell 2 is a test with a %magic" in check(RIGHT, cell(source, "a", grade=True, points=1))
    harmless = "%%time\n%matplotlib inline\nassert (7\n%len('ab'))\n%time assert True"
    assert "ok      solution: 1/1" in check(cell(harmless, "a", grade=True, points=1))


@pytest.mark.slow
def test_an_exported_notebook_scores_the_same(local):
    report = local.grade(local.export(SOURCE), {"hw.ipynb": notebook(WRONG)}, options=["--image=host"])
    assert (report["score"], report["max_score"]) == (2, 10)
