"""Processes die, and no acknowledged submission is lost."""
import concurrent.futures
import contextlib
import glob
import os
import signal
import subprocess
import time

import psycopg2
import pytest

from helpers import ANSWER_GRADER, descendants, kill_postgres, processes_named, suite, verdicts
from stack import PROGRAMS, start_time, wait_until

pytestmark = pytest.mark.promise_1

SLOW_ANSWER = {"answer.txt": "500", "pause.txt": "2"}


@pytest.mark.slow
def test_every_acknowledged_submission_ends_with_one_right_result(own_api):
    api = own_api(graderd={"lease": "2s"})
    stack, assignment, acknowledged = api.stack, api.publish(ANSWER_GRADER), {}

    def submit(number):
        for attempt in range(600):
            time.sleep(0.1)
            reply = api.post(assignment, {"answer.txt": str(number), "pause.txt": "0.03"}, user=f"s{number}-{attempt}")
            if reply.status_code == 200:
                acknowledged[reply.json()["job_id"]] = number
                return
            assert reply.status_code == 503 and reply.json()["error"]

    def restart(name, start):
        kill_postgres(stack) if name == "postgres" else stack.stop(name, signal.SIGKILL)
        start()

    victims = [("graderd", stack.start_graderd), ("api", stack.start_api), ("postgres", stack.start_postgres)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        submits = [pool.submit(submit, number) for number in range(200)]
        for turn, victim in enumerate(victims * 2):
            wait_until(lambda: len(acknowledged) >= 25 * (turn + 1), "more submissions")
            restart(*victim)
        for each in submits:
            each.result()
    wait_until(lambda: api.value("SELECT count(*) FROM gradespool.queue") == 0, "the queue to empty", 200)
    results = api.sql("SELECT job_id, score FROM gradespool.run_history WHERE job_id = ANY(%s)", list(acknowledged))
    assert len(results) == 200 and dict(results) == acknowledged
    assert api.sql("SELECT DISTINCT count(*) FROM gradespool.audit_trail WHERE action = 'result_recorded' "
                   "GROUP BY job_id") == [(1,)]


@pytest.mark.slow
def test_both_programs_ride_out_a_database_restart(own_api):
    api = own_api()
    job = api.submit(api.publish(ANSWER_GRADER), SLOW_ANSWER)
    api.await_claim(job)
    api.stack.stop("postgres")
    down = api.get("/health")
    assert down.status_code == 503 and "cannot be reached" in down.json()["error"]
    with pytest.raises(psycopg2.OperationalError):
        api.sql("SELECT 1")
    wait_until(lambda: "database:" in api.stack.log("graderd"), "graderd to notice")
    api.stack.start_postgres()
    assert api.get("/health").ok
    assert api.finished(job)["result"]["score"] == 50
    assert api.actions(job) == ["submitted", "claimed", "result_recorded"]


@pytest.mark.slow
def test_sigterm_finishes_the_run_under_way_and_claims_no_more(own_api):
    api = own_api(graderd={"workers": 1})
    assignment = api.publish(ANSWER_GRADER)
    running, waiting = api.submit(assignment, SLOW_ANSWER), api.submit(assignment, SLOW_ANSWER, user="next")
    api.await_claim(running)
    assert api.stack.stop("graderd") == 0
    assert (api.job(running)["result"]["score"], api.job(waiting, user="next")["status"]) == (50, "queued")


@pytest.mark.slow
def test_heartbeats_hold_a_claim_for_longer_than_its_lease(own_api):
    api = own_api(graderd={"lease": "2s", "workers": 2})
    job = api.grade(api.publish(ANSWER_GRADER), {"answer.txt": "1", "pause.txt": "4"})
    assert api.actions(job["id"]) == ["submitted", "claimed", "result_recorded"]


@pytest.mark.parametrize("victim", ["worker", "agent"])
@pytest.mark.slow
def test_a_run_that_loses_its_worker_or_container_is_repeated(own_api, victim):
    api = own_api(graderd={"workers": 1})
    job = api.submit(api.publish(ANSWER_GRADER), SLOW_ANSWER)
    wait_until(lambda: processes_named(api.stack, "python3"), "the grader to start")
    for pid in processes_named(api.stack, victim):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    assert api.finished(job)["result"]["score"] == 50
    assert api.actions(job) == ["submitted", "claimed", "claim_lost", "claimed", "result_recorded"]


def kill_once_started(stack, name, how):
    wait_until(lambda: processes_named(stack, name), f"{name} to start")
    os.kill(processes_named(stack, name)[0], how)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_program_that_is_killed_from_outside_loses_nothing(api, how):
    result = """echo '{"score": 1, "max_score": 1}' >results/results.json"""
    commands = ["exec sh ./wait", "sh ./wait && true"]
    for assignment in [*(suite({"command": command}, build="command") for command in commands),
                       {"run_autograder": f"#!/bin/sh\nsh submission/wait && {result}"}]:
        job = api.submit(api.publish(assignment), {"wait": "exec sleep 0.5"})
        kill_once_started(api.stack, "sleep", how)
        assert (report := api.finished(job)["report"])["score"] == 1, report
    spec = {"language_id": "python3", "sourcecode": "import os; os.execlp('sleep', 'sleep', '0.5')"}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        run = pool.submit(api.call, "POST", "/jobe/index.php/restapi/runs", user=None, json={"run_spec": spec})
        kill_once_started(api.stack, "sleep", how)
        assert run.result().json()["outcome"] == 15


@pytest.mark.parametrize("victim", ["jobe-worker", "agent"])
@pytest.mark.slow
def test_a_jobe_run_that_is_lost_is_never_marked_wrong(own_api, victim):
    api = own_api(graderd={"jobe_workers": 1})
    spec = {"language_id": "python3", "sourcecode": "import os; os.execlp('sleep', 'sleep', '8')"}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        run = pool.submit(api.call, "POST", "/jobe/index.php/restapi/runs", user=None, json={"run_spec": spec})
        wait_until(lambda: processes_named(api.stack, "sleep"), "the run to start")
        for pid in processes_named(api.stack, victim):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert run.result().json()["outcome"] == 21


def test_a_program_that_kills_itself_loses_that_test(local):
    report = local.grade(suite({"command": "kill -KILL $$"}, {"command": "true"}, build="command"), {"x": ""})
    assert verdicts(report) == ["runtime_error", "passed"]


@pytest.mark.slow
@pytest.mark.alone
def test_only_launchers_are_root_and_nothing_outlives_graderd(own_api):
    cgroups = set(glob.glob("/sys/fs/cgroup/**/gradespool-[0-9]*", recursive=True))
    api = own_api()
    api.submit(api.publish(ANSWER_GRADER), {"answer.txt": "1", "pause.txt": "100"})
    wait_until(lambda: processes_named(api.stack, "python3"), "the grader to start")
    daemon = api.stack.processes["graderd"][0]
    family = descendants(daemon) | {daemon: "graderd"}
    as_root = {name for pid, name in family.items() if "\nUid:\t0\t" in open(f"/proc/{pid}/status").read()}
    assert as_root <= {"launcher", "crun"} and "launcher" in as_root
    assert set(glob.glob("/sys/fs/cgroup/**/gradespool-[0-9]*", recursive=True)) > cgroups
    api.stack.stop("graderd", signal.SIGKILL)
    wait_until(lambda: not any(map(start_time, family)), "graderd's processes to end")
    assert set(glob.glob("/sys/fs/cgroup/**/gradespool-[0-9]*", recursive=True)) <= cgroups


def test_it_grades_where_only_its_own_branch_of_the_cgroups_is_mounted(local):
    local.wrapper = ["unshare", "--mount", "sh", "-ec", """
        top=/sys/fs/cgroup own=$(sed -n 's/^0:://p' /proc/self/cgroup)
        [ ! -d $top/memory ] || top=$top/memory own=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
        mount --bind $top${own%/gradespool-residents} $top
        exec "$@" """, "sh"]
    assert local.grade(ANSWER_GRADER, {"answer.txt": "7"})["score"] == 7


@pytest.mark.parametrize("wrapper, setting, message", [
    (["setpriv", "--bounding-set=-sys_admin"], "", "cannot make a mount namespace, which takes CAP_SYS_ADMIN"),
    (["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/fs/cgroup -o ro && exec "$@"', "sh"], "",
     "cannot create the cgroup"),
    ([], "runtime: kata", "the runtime 'kata' is not installed"),
    ([], "user: root", "workers need an account other than root"),
    ([], "wrokers: 2", "graderd.yaml:2: unknown key 'wrokers'; did you mean 'workers'?"),
])
def test_graderd_says_what_it_lacks_and_does_not_start(stack, tmp_path, wrapper, setting, message):
    (tmp_path / "graderd.yaml").write_text(f"database: {stack.database('worker')}\n{setting}")
    done = subprocess.run([*wrapper, PROGRAMS / "graderd", "--config", tmp_path / "graderd.yaml"], capture_output=True,
                          text=True, timeout=60)
    assert done.returncode == 1 and message in done.stderr
