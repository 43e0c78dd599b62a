"""Gradescope's autograders, in and out. These run in the host's image; test_images.py has setup.sh."""
import json
import re
import zipfile

import pytest

from actor import ACTOR
from course import Course
from helpers import by_name, make_zip, suite, verdicts
from stack import EXAMPLES

# Its results are the submission's own results.json.
RELAY = {"run_autograder": "#!/bin/sh\necho printed\ncp submission/results.json results/"}
ECHO_METADATA = {"run_autograder": """\
    #!/usr/bin/python3
    import json
    metadata = json.load(open("/autograder/submission_metadata.json"))
    results = {"score": len(metadata["previous_submissions"]) + 1, "output": json.dumps(metadata),
               "output_format": "text"}
    json.dump(results | {"extra_data": "kept"}, open("/autograder/results/results.json", "w"))
    assert open("/autograder/submission/x").read() != "crash", open("/autograder/results/results.json", "w")
"""}


def relayed(results):
    return {"results.json": results if isinstance(results, (str, bytes)) else json.dumps(results)}


def test_scores_follow_gradescopes_precedence(local):
    tests = [{"score": 1, "max_score": 2}, {"score": "2.5", "max_score": 2, "status": "failed"},
             {"name": "note", "score": None}]
    cases = [{"tests": tests}, {"tests": tests, "score": 3}, {"score": 3, "max_score": 6, "tests": tests}, {"score": 0}]
    reports = local.grade_all(RELAY, *map(relayed, cases))
    assert [(report["score"], report["max_score"]) for report in reports] == [(3.5, 4), (3, 4), (3, 6), (0, 100)]
    assert verdicts(reports[0]) == ["wrong_output", "wrong_output", "passed"]
    assert reports[0]["boundary"] == "shared_user"
    reports = local.grade_all(RELAY, relayed({"score": 5}), relayed(cases[0]), options=["--max-score=20"])
    assert [(report["score"], report["max_score"]) for report in reports] == [(5, 20), (3.5, 20)]


def out_of_20(score, *marks, **keys):
    return relayed({"score": score, "tests": [{"score": mark, "max_score": 10} for mark in marks], **keys})


def test_a_score_on_another_scale_than_the_tests_needs_a_maximum(local):
    rescaled = [out_of_20(50, 10, 0), out_of_20(15, 3, 0), out_of_20(20, 4, 0), out_of_20(8, 10, 0),
                out_of_20(1, 10, 10, output="No late penalty")]
    for report in local.grade_all(RELAY, *rescaled):
        assert (report["fault"], report["score"]) == ("grader", None) and "set max_score" in report["log"]
    report = local.grade(RELAY, rescaled[0], options=["--max-score=100"])
    assert (report["score"], report["max_score"]) == (50, 100)


def test_a_sum_that_is_rounded_capped_floored_or_penalised_keeps_the_tests_maximum(local):
    reports = local.grade_all(RELAY, out_of_20(13.33, 10, 3.333), out_of_20(14, 10, 3.4), out_of_20(20, 10, 12),
                              out_of_20(0, -3, 1), out_of_20(18, 10, 10, output="One day late: -10%"))
    assert [(report["score"], report["max_score"]) for report in reports] == [
        (score, 20) for score in (13.33, 14, 20, 0, 18)]


def test_late_work_may_be_penalised_in_silence(api):
    course = Course(api)
    for name, due, score in ("past", "2020-02-01", 40), ("coming", "2098-02-01", None):
        course.publish(name, RELAY, due=due, close="2099-01-01")
        assert api.grade(name, out_of_20(8, 5, 5), key=course.key)["result"]["score"] == score


def test_json_as_graders_write_it_is_read(local):
    text = (b'\xef\xbb\xbf{ // comment\n "score": .5, /* more */ "max_score": 1, "output_format": "text",'
            b'"execution_time": NaN,'
            b'"output": "raw\nline C:\\dir \\u0000 \\udc80 \\ud83d\\ude00 \xff // kept", "tests": [],}')
    report = local.grade(RELAY, relayed(text))
    assert (report["score"], report["feedback"]) == (0.5, "raw\nline C:\\dir \ufffd \ufffd \U0001f600 \ufffd // kept")


@pytest.mark.parametrize("results, cause", [
    ("", "no JSON object"), ('stray print\n{"score": 1}', "no JSON object"),
    ({"tests": [{"name": "x"}]}, "has no score"),
    ('{"score": NaN}', "no number of points"), ({"score": 5}, "set max_score in the registry"),
    ({"tests": [{"score": 1, "max_score": 1, "visibility": "Hidden"}]}, "unknown visibility 'Hidden'"),
])
def test_results_that_make_no_sense_are_no_zero(local, results, cause):
    report = local.grade(RELAY, relayed(results) | {"other": ""})
    assert (report["fault"], report["score"]) == ("grader", None) and cause in report["log"]


@pytest.mark.parametrize("make", ["true", "mkfifo $out", "ln -s /dev/zero $out", "head -c 9M /dev/zero >$out"])
def test_results_that_are_no_plain_file_are_no_zero(local, make):
    report = local.grade({"run_autograder": f"out=results/results.json; {make}"}, {"x": "x"})
    assert (report["fault"], report["score"]) == ("grader", None)


def test_output_formats_become_plain_text(local):
    formats = {"html": "<p>a &lt; b<br><script>x()</script></p>", "simple_format": "<b>use</b> <stdio.h>\nplease",
               "ansi": "\x1b[1;31mred\x1b[0m \x1b]0;title\x07", "md": "**<b>**", "text": "<b>"}
    report = local.grade(RELAY, relayed({"score": 0, "leaderboard": [{"name": "time", "value": 2.5, "order": "asc"},
                                                                     {"name": "none", "value": None}],
                                         "tests": [{"name": name, "output": text, "output_format": name}
                                                   for name, text in formats.items()]}))
    assert [test["message"] for test in report["tests"]] == [
        "a < b\nx()", "use <stdio.h>\nplease", "red ␛]0;title␇", "**<b>**", "<b>"]
    assert report["leaderboard"] == [{"name": "time", "value": 2.5, "order": "asc"}]


def test_each_visibility_holds_for_students(api):
    name = api.publish(RELAY, max_score=10)
    tests = [{"name": "shown", "score": 1, "max_score": 2, "visibility": "visible"}] + [
        {"name": "secret", "score": 2, "max_score": 2, **({"visibility": each} if each else {})}
        for each in ("after_due_date", "after_published", "hidden", None)]
    job = api.grade(name, relayed({"tests": tests, "visibility": "hidden", "output": "secret", "extra_data": "secret"}))
    assert not re.search("secret|printed", json.dumps(job)) and job["result"] | {"feedback": ""} == {
        "score": 50, "counts": True, "provisional": True, "feedback": ""}
    assert api.grade(name, relayed({"score": 7, "visibility": "after_published"}))["result"]["score"] is None
    result = api.grade(name, relayed({"score": 7, "stdout_visibility": "visible", "output": "Good"}))["result"]
    assert (result["score"], result["feedback"]) == (70, "Good\n\nThe grader said:\n    printed\n\nScore: 7/10")


def test_metadata_lists_the_students_earlier_submissions(api):
    name = api.publish(ECHO_METADATA, max_score=20)
    api.finished(api.submit(name, {"x": "1"}, user="o"), user="o")
    for upload in ({"x": "crash"}, b"no zip", {"x": "fine"}):
        api.grade(name, upload)
    job = api.grade(name, {"x": "last"})
    metadata = json.loads(job["report"]["feedback"])
    assert metadata["created_at"] == job["created_at"].replace("Z", "+00:00")
    [user] = metadata["users"]
    assert user["email"] == user["sid"] == api.user
    assert user["assignment"] == {key: metadata["assignment"][key]
                                  for key in ("release_date", "due_date", "late_due_date")}
    assert (metadata["assignment"]["title"], metadata["assignment"]["total_points"]) == (name, "20.0")
    crashed, fine = metadata["previous_submissions"]
    assert (crashed["autograder_error"], "results" in crashed) == (True, False)
    assert (fine["autograder_error"], fine["score"], fine["results"]["extra_data"]) == (False, 2, "kept")


def test_root_can_change_its_own_container_and_nothing_else(local):
    script = """
        test -e /etc/left && echo inherited; touch /etc/left /autograder/source/new && id -u
        for place in /usr/x /.gradespool/x /proc/sys/kernel/core_pattern /proc/1/fd/1 \\
            /sys/fs/cgroup/*/memory.limit_in_bytes /sys/fs/cgroup/*.max
        do
            (echo >$place) 2>/dev/null && echo wrote $place
        done
        ls /.gradespool; umount /.gradespool 2>/dev/null && echo unmounted
        mknod /tmp/disk b 8 0 2>/dev/null && echo device
        setpriv --reuid=1000 id -u
        echo '{"score": 0}' >results/results.json
    """
    zipped = make_zip({"wrapped/run_autograder": script.replace("\n", "\r\n")})
    assert [each["log"]
            for each in local.grade_all(zipped, {"x": ""}, {"x": ""}, options=["--jobs=1"])] == ["0\n1000\n"] * 2


def scores(report):
    return report["score"], report["max_score"], [(test["name"], test["score"], test.get("visibility"))
                                                  for test in report["tests"]]


@pytest.mark.slow
def test_an_export_gives_the_same_scores_when_it_is_imported(local):
    acts = ["behave", "spin", "sleep", "hog", "flood", "abort", "kill all", "daemon", "fork loop", "use most memory"]
    assignment = suite(
        {"name": "{0}", "args": ["{0}"], "stdout": "ok", "each": acts},
        {"name": "talks", "args": "behave", "dialogue": [{"expect": "ok"}], "visibility": "after_due_date"},
        {"name": "leaves", "command": "touch left /tmp/left"},
        {"name": "finds none", "command": "! ls left || ls /tmp/left"},
        {"name": "cannot peek", "command": "! ls /autograder/source && ! ls /.gradespool-store && [ $(id -u) = 1000 ]"},
        {"name": "half", "args": "behave", "compare": {"checker": "half.py"}, "points": 3},
        {"name": "calls", "call": "abs(-2)", "returns": 2},
        {"name": "served", "command": "true", "services": [{"run": "cat file", "files": {"file": "x"}, "stdout": "x"}]},
        {"generate": "random.sh"}, limits={"time": "300ms", "wall": "1s", "memory": "64MiB"}, empty_score=9,
    ) | {"half.py": "print(0.5)", "random.sh": "#!/bin/sh\necho \"- {command: 'true'}\""}
    submissions = ACTOR, {"main.c": "does not build"}
    direct = local.grade_all(assignment, *submissions)
    path = local.export(assignment)
    imported = local.grade_all(path, *submissions, options=["--image=host"])
    assert list(map(scores, imported)) == list(map(scores, direct)), imported
    assert (direct[0]["score"], by_name(imported[0])["spin"]["message"]) == (
        12.5, "Your program used more than 0.3 s of CPU time.\nArguments:\n  spin\n")
    assert {"setup.sh", "run_autograder"} < set(zipfile.ZipFile(path).namelist())


@pytest.mark.slow
def test_a_grader_py_can_be_exported_too(local):
    report = local.grade(local.export(EXAMPLES / "grader-py"), EXAMPLES / "grader-py/private/solution",
                         options=["--image=host"])
    assert (report["score"], report["max_score"]) == (3, 3), report


def test_the_exported_engine_refuses_to_run_elsewhere(local):
    assert "only runs inside an autograder" in local.run("gradescope").stderr
