"""A node that can start no more processes blames itself, wherever that happens."""
import json
import re
import uuid
from pathlib import Path

import pytest

from helpers import ECHO, ECHO_SUITE, make_zip, suite
from stack import wait_until

pytestmark = [pytest.mark.promise_3, pytest.mark.slow]


@pytest.fixture
def cgroup(local):
    """A pids cgroup below the test's own, in which gradectl runs."""
    own = re.search(r"^\d+:pids:/(.*)$", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if not own:
        pytest.skip("this takes the pids controller on cgroup v1")
    folder = Path("/sys/fs/cgroup/pids", own[1], f"test-{uuid.uuid4().hex[:8]}")
    folder.mkdir()
    local.wrapper = ["sh", "-c", f'echo $$ >{folder}/cgroup.procs && exec "$@"', "sh"]
    yield folder
    await_empty(folder)
    for each in sorted(folder.glob("**/"), reverse=True):
        each.rmdir()


def await_empty(cgroup):
    wait_until(lambda: int((cgroup / "pids.current").read_text()) == 0, "the last run's processes to end")


def allow(cgroup, processes):
    await_empty(cgroup)
    (cgroup / "pids.max").write_text(str(processes))


def test_a_run_that_cannot_fork_gets_no_score(local, cgroup):
    assignment, upload = local.place(ECHO_SUITE), local.place(make_zip(ECHO))
    reports = []
    for processes in range(1, 20):
        allow(cgroup, processes)
        done = local.run("grade", "--json", assignment, upload, timeout=60)
        # With very few, gradectl stops before it has a report.
        if done.stdout:
            reports.append(json.loads(done.stdout))
        if done.returncode == 0:
            break
    *failed, last = reports
    assert {(report["fault"], report["score"]) for report in failed} == {("service", None)}
    assert last["score"] == 1


def test_a_build_of_an_image_that_cannot_fork_is_not_blamed_on_the_assignment(local, cgroup):
    assignment = local.place(suite({"exit": 0}) | {"Dockerfile": "FROM scratch\nCOPY Dockerfile /\n"})
    # With one more, Podman starts, and what then goes wrong inside it cannot be told from a bad Dockerfile.
    for processes in range(3, 8):
        allow(cgroup, processes)
        refusal = local.refusal(assignment)
        # The message of a grader's fault starts with its folder.
        assert f"{assignment}: " not in refusal, processes
        assert re.search("Resource temporarily unavailable|slirp4netns ended", refusal), processes
