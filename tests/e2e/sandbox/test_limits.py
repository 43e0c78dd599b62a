"""Past each limit of docs/security.md, the refusal is clear and comes within a cap on memory and CPU time."""
import gzip
import json
import tarfile

import pytest

from helpers import ECHO, ECHO_SUITE, cap, make_tar, make_zip, suite

# Not with sanitizers, which cannot start under a cap on memory.
pytestmark = [pytest.mark.slow, pytest.mark.promise_3]

CAP = ["prlimit", f"--data={700 << 20}", "--cpu=5"]


def tar_of_zeros(size):
    header = tarfile.TarInfo("zeros")
    header.size = size
    return gzip.compress(header.tobuf()) + gzip.compress(bytes(1 << 24)) * (size >> 24)


UPLOADS = {
    "unpacked size": (lambda: tar_of_zeros(1 << 32), "unpacks to more than 256 MiB"),
    "unpacked size, in many files": (lambda: make_zip({str(n): bytes(1 << 20) for n in range(300)}), "than 256 MiB"),
    "unpacked size, by hard links": (lambda: make_tar({"a": bytes(1 << 24)}, "w:gz", {str(n): "a" for n in range(999)},
                                                      tarfile.LNKTYPE), "than 256 MiB"),
    "entries": (lambda: make_zip({str(n): "" for n in range(20001)}), "more than 20000 files"),
    "entries of litter": (lambda: make_zip({f".git/{n}": "" for n in range(200002)}), "holds too much"),
    "depth": (lambda: make_zip({"d/" * 30000 + "x": ""}), "too many folders deep"),
    "name": (lambda: make_zip({"n" * 256: ""}), "too long"),
    "archives": (lambda: make_zip({"a.zip": make_zip({"a.zip": make_zip({"a.zip": make_zip(ECHO)})})}), "just once"),
}
LAUGHS = "".join(f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 40))
ASSIGNMENTS = {
    "nesting": ("tests: " + "[" * 1000000, "64"),
    "aliases": ("l0: &l0 x\n" + LAUGHS, "aliases"),
    "merges": ("l0: &l0 {a: b}\n" + "".join(f"l{n}: &l{n} {{<<: *l{n - 1}, k{n}: [*l{n - 1}, *l{n - 1}]}}\n"
                                            for n in range(1, 60)), "aliases"),
    "tests": (json.dumps({"tests": [{"exit": 0}] * 10001}), "10000"),
    "tests by each": ("tests: [" + f"{{each: {list(range(99))}, tests: [" * 8 + "{exit: 0}" + "]}" * 8 + "]", "10000"),
    "groups": ("tests: [" + "{tests: [" * 20 + "{exit: 0}" + "]}" * 20 + "]", "16"),
}


@pytest.mark.parametrize("limit", UPLOADS)
def test_an_upload_past_a_limit(local, limit):
    make, message = UPLOADS[limit]
    local.wrapper = CAP
    report = local.grade(ECHO_SUITE, make())
    assert (report["fault"], report["score"]) == ("submission", None) and message in report["error"]


@pytest.mark.parametrize("limit", ASSIGNMENTS)
def test_an_assignment_past_a_limit(local, limit):
    text, message = ASSIGNMENTS[limit]
    local.wrapper = CAP
    refusal = local.refusal({"assignment.yaml": text})
    assert "assignment.yaml:" in refusal and message in refusal


def test_more_sources_than_one_command_can_name(local):
    report = local.grade(suite({"exit": 0}, build="c"),
                         {"main.c": "int main() {}"} | {f"{number:0200}.c": "" for number in range(1400)})
    assert (report["fault"], report["score"]) == ("submission", None) and "too many source files" in report["error"]


def test_a_request_past_a_limit(own_api):
    api = own_api()
    name, program = api.publish(ECHO_SUITE), api.stack.processes["api"][0]
    cap(program, *CAP[1:])

    def form(body):
        return {"data": body, "headers": {"Content-Type": "multipart/form-data; boundary=b"}}
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n\r\n'
    for options, status, message in (
            ({"files": {"file": bytes((50 << 20) + 1)}}, 400, "50 MB"),
            (form(part * 700000 + b"--b--"), 400, "more than 1000 parts"),
            (form(b"--b\r\n" + b"X: y\r\n" * 8000000 + part[5:] + b"--b--"), 400, "first 8 KiB"),
            (form(b"\r\n--bb" * 8000000), 400, "closing boundary"),
            ({"user": "u" * 256, "files": {"file": "x"}}, 400, "255"),
            ({"headers": {"X-Padding": "x" * 9000}}, 400, "headers are too large")):
        reply = api.call("POST", f"/submit?assignment={name}", **options)
        assert (reply.status_code, message in reply.json()["error"]) == (status, True), reply.text
    for body in (b"[" * (15 << 20), b'{"run_spec": "' + b"x" * (40 << 20) + b'"}'):
        assert api.call("POST", "/jobe/index.php/restapi/runs", user=None, data=body).status_code == 400
    assert api.grade(name, ECHO)["result"]["score"] == 100


@pytest.mark.parametrize("assignment, most", [
    (suite({"each": list(range(1000)), "name": "{0}", "command": "head -c 99999 /dev/urandom | tee /dev/stderr",
            "stdout": "x"}, build="command"), 600_000),
    ({"grader.py": "from result import GradingResult\n"
                   "def grade_submission(path):\n print('x' * 10**8)\n return GradingResult(1, 2, 'y' * 10**7)"},
     300_000),
    ({"run_autograder": "#!/usr/bin/python3\nimport json\nprint('x' * 10**8)\n"
                        "json.dump({'score': 0, 'output': 'y' * 10**6}, open('results/results.json', 'w'))"},
     1_400_000),
], ids=["suite", "grader.py", "gradescope"])
def test_a_report_stays_small_whatever_was_printed(local, assignment, most):
    report = local.grade(assignment, {"x": "x"})
    assert report["status"] == "completed" and len(json.dumps(report, ensure_ascii=False)) < most
