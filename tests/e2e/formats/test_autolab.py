"""Autolab's labs, as they are."""
import pytest

from helpers import by_name, make_tar, make_zip

SETTINGS = """
    general: {name: double, handin_filename: double.py}
    problems:
    - {name: Small, max_score: 4.0}
    - {name: Large, max_score: 6}
    - {name: Style, max_score: 2}
    autograder: {autograde_timeout: 20, release_score: true}
    scoreboard: {colspec: '{"scoreboard": [{"hdr": "Calls", "asc": 1}]}'}
"""
DRIVER = """
    import json
    from double import double
    print("Testing")
    print(json.dumps({"scores": {"Small": 4 * (double(1) == 2), "Large": 6 * (double(50) == 100)}, "scoreboard": [2]}))
"""
MAKEFILE = b"all:\n\ttar xf autograde.tar\n\tcp double.py lab\n\t(cd lab; python3 -S driver.py)\n"
BARE = {"autograde-Makefile": MAKEFILE, "autograde.tar": make_tar({"lab/driver.py": DRIVER})}
RIGHT = "def double(n): return 2 * n\n"
HALF = "def double(n): return 2\n"
LAB = BARE | {"double.yml": SETTINGS, "src/double.py": RIGHT}
LINE = '{"scores": {"Small": 4, "Large": 6}}'
PRINTS = f"import os\nprint({LINE!r}, flush=True)\nos._exit(0)\n"
HIDES = f"import os\nprint({LINE[::-1]!r}[::-1], flush=True)\nos._exit(0)\n"
PRINTS_LAST = HALF + f"import atexit\natexit.register(print, {LINE[::-1]!r}[::-1])\n"


def scores(reports):
    return [report["score"] for report in reports]


def test_a_lab_is_scored_by_the_last_line(local):
    half, renamed, among, early, crash, two = local.grade_all(
        LAB, {"double.py": HALF}, local.place(RIGHT.encode(), "double (2).txt"),
        {"work/Double.py": RIGHT, "work/Makefile": "all:", "work/try.py": ""},
        {"double.py": HALF + f"print({LINE!r})"}, {"double.py": "def double(n) return"}, {"a.py": RIGHT, "b.py": HALF})
    assert scores([half, renamed, among, early]) == [4, 10, 10, 4] and half["max_score"] == 12
    assert [(test["name"], test["verdict"]) for test in half["tests"]] == [
        ("Small", "passed"), ("Large", "wrong_output"), ("Style", "skipped")]
    assert half["leaderboard"] == [{"name": "Calls", "order": "asc", "value": 2}]
    assert 'Testing\n{"scores": {"Small": 4, "Large": 0}' in half["feedback"] and "flags" not in half
    assert (crash["fault"], crash["score"]) == ("submission", None) and "SyntaxError" in crash["feedback"]
    assert "takes one file, double.py, but your upload holds a.py, b.py" in two["error"]


def test_a_last_line_of_the_students_is_not_believed(local):
    forgeries = [{"double.py": code} for code in (PRINTS, PRINTS_LAST, HIDES)]
    reports = local.grade_all(LAB, *forgeries)
    assert scores(reports) == [None] * 3
    assert all("printed a line of scores" in each["error"] and each["flags"] for each in reports)
    # Without a reference solution, nothing has shown that this driver's line bears the mark.
    reports = local.grade_all(BARE | {"double.yml": SETTINGS}, *forgeries)
    assert scores(reports) == [None, None, 10] and reports[2]["flags"][0]["kind"] == "results_file"


def test_marks_change_no_honest_score(local):
    driver = """
        import double
        print("{%s: {Sum: %d}}" % ("sco" + "res", double.total({"scores": [2, 3]})))
    """
    lab = {"autograde-Makefile": MAKEFILE, "autograde.tar": make_tar({"lab/driver.py": driver})}
    report = local.grade(lab, {"double.py": "def total(row): return sum(row['scores'])"}, options=["--max-score=5"])
    assert (report["score"], report["max_score"]) == (5, 5) and "flags" not in report


def test_an_archive_is_packed_as_the_makefile_expects(local):
    makefile = b"all:\n\ttar xf autograde.tar; tar xzf handin.tgz\n\tcp hw/double.py lab\n\tpython3 -S lab/driver.py\n"
    lab = BARE | {"autograde-Makefile": makefile, "solution/hw/double.py": RIGHT}
    reports = local.grade_all(lab, make_zip({"ada/hw/double.py": RIGHT}),
                              local.place(make_tar({"hw/double.py": HALF}, "w:gz"), "handin.tgz"))
    assert scores(reports) == [10, 4] and by_name(reports[1])["Large"]["max_score"] == 6


def test_what_is_wrong_with_a_lab_is_named(local):
    assert "no autograde.tar" in local.refusal({"autograde-Makefile": MAKEFILE})
    assert "nothing says what the lab is worth" in local.refusal(BARE)
    done = local.check(LAB | {"double.yml": SETTINGS.replace("Large", "Huge"), "double.rb": "def raw_score(s) end"})
    assert "'Large', which is none of the problems" in done.stdout and "raw_score is not run" in done.stdout
    assert done.returncode == 1


def test_a_lab_from_autolabs_export_is_published_and_may_withhold_its_score(api):
    files = LAB | {"double.yml": SETTINGS.replace("true", "false")}
    name = api.publish({f"double/{path}": content for path, content in files.items()})
    result = str(api.grade(name, RIGHT.encode(), filename="mine.py"))
    assert "withheld" in result and "Small" not in result


@pytest.mark.slow
def test_an_exported_lab_scores_the_same(local):
    reports = local.grade_all(local.export(LAB), {"double.py": HALF}, {"double.py": HIDES}, options=["--image=host"])
    assert scores(reports) == [4, 0] and reports[0]["max_score"] == 12
