"""Jupyter notebooks as Python source, and pandas' and NumPy's values in calls."""
import json

import pytest

from helpers import by_name, detail, suite, verdicts
from stack import EXAMPLES


def notebook(*sources, outputs=(), language="python", joined=False):
    """Its first cell is text, so its code starts at cell 2."""
    cells = [{"cell_type": "code", "metadata": {}, "outputs": outputs,
              "source": source if joined else source.splitlines(True)} for source in sources]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["for x in sorted(y)"]}, *cells],
                       "metadata": {"kernelspec": {"language": language}}, "nbformat": 4}, indent=1).encode()


TWICE = "def twice(n):\n    return 2 * n"
CALLS = [{"call": "twice(4)", "returns": 8, "stdout": ""}, {"call": "answer", "returns": 42}]
MAGIC_CELLS = [
    "%matplotlib inline\n!pip install numpy \\\n  it's\npip install pandas\nfiles = !ls\nlen?",
    "from google.colab import drive\ndisk = drive.mount('/content')\ndisk.flush()\n"
    "get_ipython().run_line_magic('matplotlib', 'inline')\nimport no_such_plots, math",
    "%%bash\nfor i in *; do echo $i; done",
    "%%writefile extra.py\nBASE = 40",
    "  %time rest = (7\n   % 5)\n  text = '''\n  !kept\n  '''",
    "%%time\nimport asyncio, extra\nawait asyncio.sleep(0)\n" + TWICE + "\ndisplay(twice(1))",
    "answer = extra.BASE + math.floor(rest) if '!kept' in text else 0",
]


def test_a_notebook_is_graded_as_each_tool_saves_it(local):
    clean = (TWICE, "answer = 42")
    picture = [{"data": {"image/png": "A" * 6_000_000, "text/plain": ["42", '"]}\\'], "plot": [float("nan")]}}]
    right = [
        {"hw.ipynb": notebook(*MAGIC_CELLS)},
        {"hw.ipynb": b"\xef\xbb\xbf" + notebook(TWICE.replace("\n", "\r\n"), "answer = 42").replace(b"\n", b"\r\n")},
        {"lab/Copy of hw.ipynb": notebook(*clean, joined=True), "lab/notes.txt": ""},
        {"hw.ipynb": notebook(*clean, outputs=picture), "hw.py": "answer = 0", "Untitled.ipynb": notebook("answer = 1"),
         ".ipynb_checkpoints/hw-checkpoint.ipynb": notebook("")},
    ]
    wrong = [{"hw.ipynb": notebook(TWICE, "answer = 41", outputs=picture)},
             {"hw.ipynb": notebook(*clean)[:-40]}, {"hw.ipynb": notebook("x <- 1", language="R")},
             {f"{name}.ipynb": notebook("#" * 3_000_000) for name in ("hw", "a", "b")}]
    *reports, stale, cut, other, huge = local.grade_all(suite(*CALLS, require="hw.ipynb"), *right, *wrong)
    assert [verdicts(report) for report in reports] == [["passed"] * 2] * len(right)
    assert reports[-1]["files"]["graded"] == ["hw.ipynb"]
    assert verdicts(stale) == ["passed", "wrong_output"]
    assert "hw.ipynb is damaged" in json.dumps(cut) and "a notebook in R" in json.dumps(other)
    assert "hold over 8 MiB" in json.dumps(huge)
    assert cut["status"] == other["status"] == "failed"


def test_a_script_is_graded_before_a_notebook_that_nobody_asked_for(local):
    script = TWICE + "\nanswer = 42\nif __name__ == '__main__':\n    print(twice(int(input())))"
    tried = notebook("def twice(n): pass", "answer = 0\nprint(answer)")
    reports = local.grade_all(suite(*CALLS, {"stdin": "3\n", "stdout": "6"}), {"hw.py": script, "hw.ipynb": tried},
                              {"hw.py": script, "tries.ipynb": tried, "broken.ipynb": "{"},
                              {"Lab 1.ipynb": notebook(TWICE, "answer = 42", "print(twice(int(input())))")})
    assert [verdicts(report) for report in reports] == [["passed"] * 3] * 3


def test_what_works_only_in_the_students_session_is_explained(local):
    cells = ["open('/content/drive/data.csv')", "if __name__ == '__main__':\n    answer = 42"]
    test, = local.grade(suite(CALLS[1], provide="data.csv") | {"data.csv": ""}, {"hw.ipynb": notebook(*cells)})["tests"]
    assert test["message"].endswith("Set it outside that block.")
    assert "write only 'data.csv'" in detail(test, "Cells that failed")


def test_a_cell_that_fails_costs_only_what_depends_on_it(local):
    cells = ["def broken(:\n    '''", TWICE + "\nwhile True:\n    try: pass\n    except: pass\nlate = 1",
             "answer = 1 / 0", "import os\nos._exit(3)", "input()", "last = sorted([twice(1)])"]
    tests = "from hw import twice, answer\nimport unittest\nclass T(unittest.TestCase):\n" \
            "    def test_answer(self): self.assertEqual(answer, 42)\n" \
            "    def test_twice(self): self.assertEqual(twice(2), 4)"
    assignment = suite(*CALLS, {"call": "last", "returns": [2]}, {"call": "late", "returns": 1},
                       {"unit": "unittest", "files": "test_hw.py"},
                       {"name": "rules", "source": {"forbid": {"calls": "sorted", "loops": "for"}}},
                       solution="hw.ipynb", build={"kind": "python", "limits": {"time": "2s", "wall": "60s"}})
    report = local.grade(assignment | {"test_hw.py": tests, "hw.ipynb": notebook(TWICE, "answer = 42")},
                         {"hw.ipynb": notebook(*cells)})
    assert [verdict == "passed" for verdict in verdicts(report)] == [True, False, True, False, False, True, False]
    answer, late, case = (by_name(report)[name] for name in ("answer", "late", "test_hw.T.test_answer"))
    assert answer["message"] == "answer is not defined, because cell 4 of hw.ipynb failed."
    assert "because cell 3" in late["message"] and "because cell 4" in detail(case, "It said")
    for trouble in ("Cell 2 of hw.ipynb raised SyntaxError", "endless loop\n  at line 3: while True:",
                    "Cell 4 of hw.ipynb raised ZeroDivisionError", "Cell 5 of hw.ipynb exited with status 3",
                    "Cell 6 of hw.ipynb raised EOFError"):
        assert trouble in detail(answer, "Cells that failed")
    assert report["tests"][-1]["message"] == "Your code must not call sorted, but does at hw.ipynb, cell 7, line 1."


TABLES = """
    import numpy as np, pandas as pd
    def frame(x=0.5): return pd.DataFrame({"n": [1, 2], "x": [x, np.nan], "on": pd.to_datetime(["2020-01-02", None])})
"""
COLUMNS = {"on": ["2020-01-02 00:00:00", None], "x": [0.5, None], "n": [1, 2]}
CONTRASTS = [
    ("frame(0.5000001)", COLUMNS, None),
    ("frame().set_index(['n', 'on']), frame().groupby('n').x.sum(), frame().n.values", {"from": "solution"}, None),
    ("frame().n[::-1]", [2, 1], None),
    ("frame(0.6)", COLUMNS, "a DataFrame that differs in 1 of its 2 rows"),
    ("frame().drop(columns='x')", COLUMNS, "a DataFrame that lacks the column 'x'"),
    ("frame().assign(y=0)", COLUMNS, "with the column 'y', which it should not have"),
    ("frame().head(1)", COLUMNS, "a DataFrame of 1 row, but it should have 2"),
    ("frame().n", {"a": 1, "b": 2}, "a Series that differs in 2 of its 2 rows"),
    ("frame()[['n']]", [1, 2], "a DataFrame, but should return a list or an array"),
    ("pd.Series(range(300_000))", [1], "a table with far more data than it should have"),
    ("pd.Series(['x' * 9_000_000])", [1], "too large to compare"),
    ("np.eye(12)", [[int(i == j < 11) for i in range(12)] for j in range(12)], "differs in 1 of its 12 rows"),
]


@pytest.mark.slow
def test_frames_series_and_arrays_are_compared_by_their_rows(local):
    tests = [{"call": call, "returns": returns, "limits": {"time": "10s"}} for call, returns, _ in CONTRASTS]
    report = local.grade(suite(*tests, solution="t.py") | {"t.py": TABLES}, {"t.py": TABLES})
    for test, (_, _, message) in zip(report["tests"], CONTRASTS, strict=True):
        assert message in test["message"] if message else test["verdict"] == "passed", test
    assert detail(report["tests"][3], "The first rows") == "Row 0:\n  expected 'x': 0.5\n  returned 'x': 0.6\n"
    assert detail(report["tests"][-1], "The first rows").startswith("Row 11:")


@pytest.mark.slow
def test_the_example_passes_its_check(local):
    done = local.check(EXAMPLES / "notebook", "--image", "host")
    assert done.returncode == 0 and "wrong: 2/4" in done.stdout, done.stdout + done.stderr
