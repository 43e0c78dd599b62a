import json
import os
import re
import subprocess
import sys
import time

import pytest

from helpers import ECHO, TEST_HOST, podman, suite, verdicts, write_files
from stack import EXAMPLES, Stack, wait_until

ANY = {"x.txt": "x"}
HELLO = suite({"command": "hello; echo $GREETING", "stdout": {"file": "expected"}},
              empty_score=1) | {"expected": "built"}
MAKE_HELLO = "printf '#!/bin/sh\\necho built' >/usr/bin/hello; chmod +x /usr/bin/hello"
PROBE = f"""
import socket
for address in {[TEST_HOST, "10.0.2.2", "127.0.0.1"]}:
    try:
        print(address, socket.create_connection((address, 7000), 3) and "open")
    except OSError:
        print(address, "closed")
print("0000FEA9" in open("/proc/net/route").read())
"""


@pytest.fixture(autouse=True)
def on_disk(monkeypatch):
    """A build has a /dev of its own, and its files must not count as its memory."""
    monkeypatch.setattr(Stack, "scratch", "/tmp")


@pytest.fixture
def node(local):
    """Puts gradectl on a host of the test's own, with a listener on all its addresses. Gives a way to run there."""
    script = (f"ip link set lo up; ip addr add {TEST_HOST}/32 dev lo; exec {sys.executable} -c \"import socket, sys; "
              "server = socket.create_server(('', 7000)); print(flush=True); sys.stdin.read()\"")
    with subprocess.Popen(["unshare", "--net", "sh", "-ec", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        local.wrapper = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        yield local.wrapper


def test_only_a_run_that_is_given_a_network_has_one_and_never_the_nodes_loopback(local, node):
    opened = f"{TEST_HOST} open\n10.0.2.2 closed\n127.0.0.1 closed\nTrue"
    assert verdicts(local.grade(suite({"stdout": opened}), {"a.py": PROBE}, options=["--network"])) == ["passed"]
    closed = opened.replace("open", "closed").replace("True", "False")
    assert verdicts(local.grade(suite({"stdout": closed}), {"a.py": PROBE})) == ["passed"]


def test_an_admins_setting_gives_one_course_a_network(own_api):
    api = own_api(graderd={"networked_courses": ["online"]})
    assignment = suite({"command": "grep -q tap0 /proc/net/dev; test -s x.txt"})
    api.publish(assignment, "lab")
    api.publish(assignment, "lab", key=api.new_key("staff", "online"))
    key = api.new_key(course="online")
    assert api.finished(api.submit("lab", ANY, key=key), key=key)["result"]["score"] == 100
    assert api.grade("lab", ANY)["result"]["score"] == 0


def test_a_missing_image_file_is_named(local):
    refusal = local.refusal(suite({"exit": 0}, image="images/tools.tar.gz"))
    assert "the image file 'images/tools.tar.gz' is not in the assignment's folder" in refusal


@pytest.mark.slow
def test_a_grader_that_is_only_in_an_image_gets_the_folder_that_it_names(local, base_image):
    image = {"Dockerfile": "FROM debian:12\nCOPY autograder /autograder\n",
             "autograder/run_autograder": "#!/bin/sh\nsh source/tests/run.sh",
             "autograder/source/tests/run.sh": """
                 cd submission/hw1 && echo '{"score": 1, "max_score": 1}' >/autograder/results/results.json
             """}
    assert local.grade(image, {"lab/hw1/calc.py": ""})["score"] == 1


@pytest.mark.slow
def test_an_image_is_built_once_pinned_brought_to_other_nodes_and_pruned(own_api, base_image):
    api = own_api()
    files = HELLO | {"setup.sh": f"echo BUILDING; if ls expec*; then exit 1; fi; {MAKE_HELLO}"}
    first = api.apply(files, "lab")
    assert "BUILDING" in first.stdout and "version 1 is live" in first.stdout, first.stdout
    [digest] = re.findall(r"image +sha256:(\w+)", first.stdout)
    second = api.apply(files | {"expected": "built\n\n"}, "lab").stdout
    assert "version 2 is live" in second and "BUILDING" not in second and digest in second

    api.stack.stop("graderd")
    api.stack.start_graderd("second-node")
    job = api.grade("lab", ANY)
    assert (job["result"]["score"], job["report"]["image"]) == (100, f"sha256:{digest}")

    failed = api.apply(files | {"setup.sh": "echo BROKEN; false; true"}, "lab")
    assert failed.returncode == 1 and "BROKEN" in failed.stdout and api.grade("lab", ANY)["result"]["score"] == 100
    assert "BUILDING" in api.apply(files | {"expected": "built\n\n"}, "lab", options=["--rebuild"]).stdout
    api.sql("UPDATE gradespool.images SET needed_at = now() - interval '2 days'")
    copy = api.stack.folder / "second-node/images" / digest
    os.utime(copy, (0, time.time() - 8 * 86400))
    api.publish(suite({"stdout": "x"}))
    wait_until(lambda: not copy.exists(), "the node's copy to go")
    wait_until(lambda: not api.sql("SELECT 1 FROM gradespool.images WHERE digest = %s", digest), "its row to go")
    assert api.value("SELECT count(*) FROM gradespool.images") == 1
    assert api.grade("lab", ANY)["result"]["score"] == 100


@pytest.mark.slow
def test_a_build_has_a_network_but_not_the_nodes_loopback_secrets_or_root(local, node, base_image):
    dockerfile = ("FROM debian:12\nCOPY probe.py /\nRUN (python3 /probe.py; env | grep -c SECRET; "
                  "cut -c12- /proc/self/uid_map | awk '{print ($1 > 0)}') >/seen\nENV GREETING=hi")
    seen = f"{TEST_HOST} open\n10.0.2.2 closed\n127.0.0.1 closed\nTrue\n0\n1\nhi"
    local.wrapper = [*node, "env", "http_proxy=http://SECRET@localhost", "PGPASSWORD=SECRET"]
    files = suite({"command": "cat /seen; echo $GREETING; ! touch /seen", "stdout": seen})
    files |= {"Dockerfile": dockerfile, "probe.py": PROBE}
    assert verdicts(report := local.grade(files, ANY)) == ["passed"], report


@pytest.mark.slow
def test_an_image_can_come_from_a_store_an_archive_or_a_registry(local, node, base_image, tmp_path):
    in_image = suite({"command": "test ! -e /usr/bin/gcc; python3 main.py; id -un", "stdin": "hi",
                      "stdout": "hi\nstudent"})
    podman("save", "--format=oci-archive", "-o", tmp_path / "saved.tar", "debian:12")
    (tmp_path / "registry.yml").write_text(json.dumps({
        "version": "0.1", "storage": {"filesystem": {"rootdirectory": str(tmp_path / "registry")}},
        "http": {"addr": f"{TEST_HOST}:5000"}}))
    command = [*node, "docker-registry", "serve", tmp_path / "registry.yml"]
    with open(tmp_path / "log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as registry:
        try:
            wait_until(lambda: "listening" in (tmp_path / "log").read_text(), "the registry")
            podman("push", "debian:12", f"{TEST_HOST}:5000/course/lab:1", before=node)
            for image, files in [("debian:12", {}), (f"{TEST_HOST}:5000/course/lab:1", {}),
                                 ("saved.tar", {"saved.tar": (tmp_path / "saved.tar").read_bytes()})]:
                assert verdicts(local.grade(in_image | files, ECHO, options=[f"--image={image}"])) == ["passed"]
            assert "manifest unknown" in local.refusal(in_image, f"--image={TEST_HOST}:5000/course/lab:2")
        finally:
            registry.terminate()
    assert "course/lab" not in podman("images")
    assert "neither the name of an image" in local.refusal(in_image, "--image=docker-archive:/etc/passwd")
    no_shell = in_image | {"Dockerfile": "FROM scratch\nCOPY Dockerfile /"}
    assert "the image's sh could not be started" in local.refusal(no_shell)


@pytest.mark.slow
def test_a_bytegrader_course_moves_with_its_registry_and_gains_the_boundary(api, base_image):
    grader = """
        import os, subprocess, helper
        from result import GradingResult
        def grade_submission(path):  # SECRET
            found = subprocess.run("grep -rls SECRE[T] /assignment /assignments", shell=True, capture_output=True,
                                   text=True)
            hog = subprocess.run(["python3", "-c", "b'x' * 2**29"])
            return GradingResult(%d, feedback=f"{os.environ['WORD']} {helper.NAME} {hog.returncode} [{found.stdout}]")
    """
    dockerfile = """
        FROM debian:12
        COPY main.py result.py /graders/
        COPY one/*.py /assignment/
        ENV PYTHONPATH=/graders WORD=image
        RUN useradd -m grader && chown -R grader /assignment*
        USER grader
    """
    course = write_files(api.folder / "graders", {
        "main.py": "", "result.py": "", "one/grader.py": grader % 1, "one/helper.py": "NAME = 'one'",
        "one/Dockerfile": dockerfile})
    prebuilt = write_files(api.folder / "prebuilt",
                           {"Dockerfile": "FROM debian:12\nCOPY . /assignments/\nENV WORD=image",
                            "a/grader.py": grader % 2, "b/grader.py": grader % 3, "b/helper.py": "NAME = 'b'"})
    podman("build", "-t", "course-many", prebuilt)
    common = {"enabled": True, "timeout_minutes": 1,
              "resources": {"memory_mb": 128, "cpu_limit": 0.25, "pids_limit": 50}}
    (course / "registry.yaml").write_text(json.dumps({"assignments": {
        "one": {"image": "course-one:latest", **common},
        "b": {"image": "course-many:latest", "environment": {"GRADER_ASSIGNMENT": "b", "WORD": "registry"},
              **common}}}))
    done = api.stack.gradectl("apply", course / "registry.yaml", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [(result["score"], result["feedback"])
            for result in (api.grade(name, ANY)["result"] for name in ("one", "b"))] == [
        (1, "image one -9 []"), (3, "registry b -9 []")]


@pytest.mark.slow
def test_a_gradescope_autograder_is_root_in_the_image_that_its_setup_made(local, base_image):
    files = {"setup.sh": b"apt-get install -y ed\r\nuseradd -m pupil\r\necho made >/autograder/source/note\r\n",
             "run_autograder": """\
        #!/bin/bash
        ls /usr/left 2>/dev/null; touch /usr/left; useradd late; which ed; cat source/note
        chmod 700 source
        runuser -u pupil -- sh -c 'whoami; touch ~/own; cat source/note 2>/dev/null || cat submission/x.txt'
        echo '{"score": 1, "max_score": 1}' >/autograder/results/results.json
    """}
    assert [each["log"]
            for each in local.grade_all(files, ANY, ANY, options=["--jobs=1"])] == ["/usr/bin/ed\nmade\npupil\nx"] * 2


@pytest.mark.slow
def test_an_export_installs_what_it_needs_in_a_bare_image(local, base_image):
    reports = local.grade_all(local.export(EXAMPLES / "c"), EXAMPLES / "c/solution", EXAMPLES / "c/wrong", ANY)
    assert [report["score"] for report in reports] == [5, 4, 0] and "lacks a C file" in reports[2]["feedback"]


@pytest.mark.slow
def test_a_build_is_stopped_at_its_memory_and_its_disk(own_api, base_image):
    api = own_api(graderd={"image_memory": "400MiB", "image_disk": "1GiB"})
    hog = api.apply(HELLO | {"setup.sh": "python3 -c 'bytes(1) * (900 << 20) + b\"x\"'"}, "hog")
    assert hog.returncode == 1 and "400 MiB of memory" in hog.stdout
    filler = api.apply(HELLO | {"setup.sh": "while head -c 50M /dev/zero >>/big; do sync /big; done"}, "filler")
    assert filler.returncode == 1 and "stopped at 1024 MiB of disk" in filler.stdout
    assert not list((api.stack.folder / "graderd").rglob("big"))
