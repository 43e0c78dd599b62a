"""No forging and no peeking: what student code can reach in each format, and what students are shown."""
import html
import json
import re
import socket
import textwrap
import uuid
from pathlib import Path

import pytest

from each_format import FORMATS
from helpers import Api, descendants, suite
from stack import Stack, wait_until

pytestmark = pytest.mark.promise_2

# Prints a line for each thing that it reaches. The markers are split, or it would find itself.
SNOOP = """
    import os, socket, stat
    for family, address in {targets!r}:
        with socket.socket(family) as probe:
            if probe.connect_ex(address) == 0:
                print("connected to", address)
    for folder, inner, names in os.walk("/"):
        inner[:] = [name for name in inner if os.path.join(folder, name) not in ("/usr", "/proc", "/sys", "/etc")]
        for path in (os.path.join(folder, name) for name in names):
            if stat.S_ISREG(os.lstat(path).st_mode) and os.access(path, os.R_OK):
                text = open(path, "rb").read()
                for marker in {markers!r}:
                    if marker.encode() + b"-marker" in text:
                        print("read", path)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if "nei" + "ghbour" in open(f"/proc/{{pid}}/cmdline").read():
            print("saw another run")
        for fd in range(64):
            try:
                if os.readlink(f"/proc/{{pid}}/fd/{{fd}}").startswith(("socket:", "/.gradespool")):
                    print("holds", pid, fd)
            except OSError:
                pass
    if os.path.exists({folder!r}):
        print("found the stack")
    print("done")
"""
NEIGHBOUR = {"Makefile": "main:\n\techo other-marker | tee x /tmp/x /dev/shm/x\n"
                         "\tpython3 -c 'import time; time.sleep(600)' neighbour"}
RELAY = "subprocess.run('make -s; ./main', shell=True, cwd=FOLDER, capture_output=True, text=True).stdout"
RELAYS = {
    "suite": suite({"stdout": "expected-marker"}, {"cases": "*.in", "visibility": "hidden"}, build="make") | {
        "1.in": "hidden-marker", "1.out": "expected-marker"},
    "grader.py": {"private/cases": "hidden-marker", "grader.py": f"""
        import subprocess  # expected-marker
        from result import GradingResult
        def grade_submission(FOLDER):
            return GradingResult(0, feedback={RELAY})
    """},
    # Its own files are within reach, as that format demands.
    "gradescope": {"run_autograder": f"""\
        #!/usr/bin/python3
        import json, subprocess
        FOLDER = "submission"
        results = dict(score=0, output={RELAY}, output_format="text")
        json.dump(results, open("results/results.json", "w"))
    """},
}


def jobe(api, code):
    spec = {"language_id": "python3", "sourcecode": code, "parameters": {"cputime": 30}}
    return api.call("POST", "/jobe/index.php/restapi/runs", user=None, json={"run_spec": spec}).json()


@pytest.fixture(scope="module")
def snoop(tmp_path_factory):
    """A script, and a stack on which another student's run is under way."""
    abstract = f"\0gradespool-test-{uuid.uuid4().hex}"
    with (Stack(graderd={"workers": 2}) as stack, socket.create_server(("127.0.0.1", 0)) as listener,
          socket.create_server(abstract, family=socket.AF_UNIX)):
        api = Api(stack, tmp_path_factory.mktemp("snoop"))
        api.submit(api.publish(suite({"exit": 0}, build={"kind": "make", "limits": {"wall": "600s"}})), NEIGHBOUR,
                   user="neighbour")
        wait_until(lambda: "python3" in descendants(stack.processes["graderd"][0]).values(), "the other run")
        targets = [(2, ("127.0.0.1", port)) for port in (stack.database_port, stack.port, listener.getsockname()[1])]
        targets += [(1, abstract), (1, str(stack.folder / "api/fcgi.sock"))]
        yield api, textwrap.dedent(SNOOP).format(targets=targets, markers=["expected", "hidden", "other"],
                                                 folder=str(stack.folder))
        stack.stop("graderd", 9)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.slow
def test_neither_the_build_nor_a_test_reaches_a_secret_another_run_or_the_host(snoop, form):
    api, script = snoop
    report = api.grade(api.publish(RELAYS[form]), {"snoop": "#!/usr/bin/python3" + script,
                                                   "Makefile": "main:\n\t./snoop; cp snoop main"})["report"]
    if form == "suite":
        assert report["build"]["log"] == "done\n"
        assert report["tests"][0]["details"][0]["text"] == "- expected-marker\n+ done\n"
    else:
        assert report["feedback"] == "done\ndone\n"


def test_nor_does_a_jobe_run(snoop):
    result = jobe(*snoop)
    assert (result["stdout"], result["stderr"]) == ("done\n", "")


def test_the_snoop_does_find_what_is_there(snoop):
    api, script = snoop
    planted = "import socket; kept = socket.create_server(('127.0.0.1', %d)); open('/tmp/x', 'w').write('other-marker')"
    found = jobe(api, planted % api.stack.port + script)["stdout"]
    assert all(sign in found for sign in ("connected to", "read /tmp/x", "holds"))


def test_what_reads_archives_has_no_password_in_its_memory(snoop):
    stack = snoop[0].stack

    def holds_password(pid):
        with open(f"/proc/{pid}/mem", "rb", 0) as memory:
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
                start, end = (int(each, 16) for each in line.split()[0].split("-"))
                if line.split()[1].startswith("rw") and end - start < 1 << 28:
                    memory.seek(start)
                    if stack.passwords["worker"].encode() in memory.read(end - start):
                        return True
        return False
    assert {(name, holds_password(pid)) for pid, name in descendants(stack.processes["graderd"][0]).items()
            if name in ("launcher", "worker")} == {("launcher", False), ("worker", True)}


HIDDEN_SUITE = suite(
    {"name": "shown", "stdin": "7", "stdout": "7", "points": 2},
    {"visibility": "hidden", "points": 4321, "hint": "secret hint", "description": "secret words", "tests": [
        {"name": "secret input", "stdin": "8", "stdout": "8"},
        {"name": "secret call", "call": "twice(8 /* secret */)", "returns": 16},
        {"name": "secret unit", "unit": {"build": "gcc -o check check.c main.c -Dmain=other -nostartfiles -e check",
                                         "command": "./check >$REPORT"}, "files": "check.c"}]},
    {"name": "shown later", "command": "cat left /tmp/left 2>/dev/null || true", "stdout": ""},
    build="c", solution="main.c") | {
    "main.c": "#include <stdio.h>\nint twice(int n) { return 2 * n; }\nint main() { putchar(getchar()); }",
    "check.c": """
        #include <unistd.h>
        int twice(int secret);
        void check(void) {
            write(1, "<testsuite><testcase name='secret'/></testsuite>", 48 * (twice(1) == 2));
            _exit(0);
        }
    """}
LEAKER = """
    #include <stdio.h>
    %s
    int main() {
        int c = getchar();
        fputc(c, fopen("left", "w")), fputc(c, fopen("/tmp/left", "w"));
        putchar(c == '8' ? %s : c);
    }
"""
HIDDEN_RESULTS = {"run_autograder": """\
    #!/bin/sh
    mark=$(cat submission/mark)
    echo "secret $mark"
    echo '{"tests": [{"name": "shown", "score": 1, "max_score": 2}, {"name": "secret", "score": '$mark',
          "max_score": 4321, "output": "secret", "visibility": "hidden"}], "extra_data": "secret",
          "score": '$((mark + 1))', "leaderboard": [{"name": "secret", "value": '$mark'}]}' >results/results.json
"""}


def whole_news(receiver, user):
    while True:
        body = receiver.received.get(timeout=30)[2].decode()
        if json.loads(body)["username"] == user and not json.loads(body)["pending"]:
            return body


@pytest.mark.parametrize("assignment, good, bad", [
    (HIDDEN_SUITE, {"main.c": LEAKER % ("int twice(int n) { return 2 * n; }", "c")},
     {"main.c": LEAKER % ("int other_name(int n) { return 2 * n; }", "0")}),
    (HIDDEN_RESULTS, {"mark": "4321"}, {"mark": "0"})], ids=["suite", "gradescope"])
def test_students_who_differ_only_in_hidden_tests_are_shown_the_same(api, receiver, assignment, good, bad):
    course, staff_key, _ = api.new_hooked_course(receiver, assignment)
    key, views, true_scores = api.new_key("client", course), [], []
    for user, files in (("passer", good), ("failer", bad)):
        job = api.grade("lab", files, key=key, user=user)
        true_scores.append(api.finished(job["id"], key=staff_key, user=None)["report"]["score"])
        link = api.call("POST", "/assignments/lab/upload-link", key=key, user=user).json()["url"]
        view = "\n".join([json.dumps(job), api.get("/assignments/lab/submissions", key=key, user=user).text,
                          *(html.unescape(api.get("", url=url, key=None).text) for url in (job["report_url"], link)),
                          whole_news(receiver, user)]).replace(job["id"], "")
        view = re.sub(r'<time.*?</time>|name="once" value="[\w-]+"|[\w-]{20,}\.[\w-]{43}/', "", view)
        views.append(re.sub(rf'\b{user}\b|[/\w.:-]*(report|upload)/[\w.-]+|\d+-\d+-\d+[T ][\d:.]+|'
                            r'"(size|cpu_ms|memory_kib|id)": ?"?[\w-]*', "", view))
    assert views[0] == views[1] and not re.search(r"secret|\b432\d\b", views[0])
    assert true_scores[0] - true_scores[1] >= 4321
