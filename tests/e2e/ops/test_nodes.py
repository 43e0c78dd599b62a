import json
import os
import re
import shutil
import stat
import subprocess

import pytest

from helpers import ANSWER_GRADER, ECHO, suite
from stack import ROOT, wait_until

PAUSED = {"answer.txt": "1", "pause.txt": "0.5"}
FULL_MARKS = {"answer.txt": "1000"}


def ctl(api, *arguments, status=0):
    done = api.stack.gradectl(*arguments, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def states(api):
    return dict(re.findall(r"^(\S+) +([a-z]+) ", ctl(api, "nodes"), re.M))


def node_of(api, job_id):
    return api.value("SELECT node FROM gradespool.run_history WHERE job_id = %s", job_id)


@pytest.mark.slow
def test_work_goes_to_a_node_with_its_labels_and_a_device_to_that_work_alone(own_api):
    api = own_api()
    os.mknod(board := api.stack.folder / "ttyBOARD", stat.S_IFCHR | 0o600, os.stat("/dev/zero").st_rdev)
    api.stack.start_graderd("bench", labels=["stm32"], devices=[str(board)])
    reads_board = suite({"command": "test -s main.py && head -c 3 /dev/ttyBOARD | wc -c", "stdout": "3"})
    on_board, anywhere = api.publish(reads_board, requires=["stm32", os.uname().machine]), api.publish(reads_board)
    for assignment, node, score in ((on_board, "bench", 100), (anywhere, "graderd", 0)) * 3:
        job = api.grade(assignment, ECHO)
        assert (node_of(api, job["id"]), job["result"]["score"]) == (node, score)

    assert ctl(api, "drain", "bench") == "bench: drained\n"
    waiting = api.submit(on_board, ECHO)
    assert api.grade(anywhere, ECHO)["status"] == "completed" and api.job(waiting)["status"] == "queued"
    assert re.search(r"no ready node takes what requires \[stm32,\w+\]", ctl(api, "doctor", status=1))
    assert [api.value("SELECT gradespool.backlog(%s)", labels)
            for labels in ([], ["stm32", os.uname().machine])] == [0, 1]
    api.stack.stop("bench")
    api.stack.start_graderd("bench", labels=["stm32"], devices=[str(board)])
    assert states(api) == {"bench": "drained", "graderd": "ready"}
    ctl(api, "drain", "bench", "--resume")
    assert api.finished(waiting)["result"]["score"] == 100
    api.stack.stop("bench")
    assert states(api) == {"graderd": "ready"} and "no such node" in ctl(api, "drain", "bench", status=1)


@pytest.mark.slow
@pytest.mark.alone
def test_runs_are_admitted_by_free_cores_and_memory(own_api):
    api = own_api(graderd={"workers": 3, "memory": "1GiB", "jobe_workers": 0})
    for resources, at_once in (({"memory_mb": 100}, 3), ({"memory_mb": 400}, 2),
                               ({"memory_mb": 100, "cpu_limit": 1.5}, 1),
                               ({"memory_mb": 2000}, 1)):
        assignment = api.publish(ANSWER_GRADER, resources=resources)
        # So that all three are there when the workers look.
        api.sql("SELECT gradespool.node_drain('graderd')")
        jobs = {user: api.submit(assignment, PAUSED, user=user) for user in "abc"}
        api.sql("SELECT gradespool.node_drain('graderd', false)")
        for user, job_id in jobs.items():
            assert api.finished(job_id, user=user)["status"] == "completed"
        assert api.value("SELECT max((SELECT count(*) FROM gradespool.run_history b WHERE a.started_at + '0.2 s' "
                         "BETWEEN "
                         "b.started_at AND b.finished_at)) FROM gradespool.run_history a WHERE assignment = %s",
                         assignment) == at_once


def test_draining_waits_for_the_runs_under_way(own_api):
    api = own_api()
    job_id = api.submit(api.publish(ANSWER_GRADER), PAUSED)
    api.await_claim(job_id)
    assert ctl(api, "drain", "graderd") == "graderd: drained\n" and api.job(job_id)["status"] == "completed"
    assert not api.get("/queue").json()["worker_running"] and "no node is ready" in ctl(api, "doctor", status=1)


@pytest.mark.slow
def test_a_node_with_a_full_disk_or_a_broken_runtime_stops_claiming_and_says_why(own_api):
    api = own_api()
    stack, assignment = api.stack, api.publish(ANSWER_GRADER)
    stack.stop("graderd")
    (disk := stack.folder / "disk").mkdir()
    runtime = shutil.copy(shutil.which("crun"), stack.folder)
    own_mounts = ["unshare", "--mount", "sh", "-ec",
                  f'mount -t tmpfs -o size=8m none {disk}; mount --bind {runtime} {shutil.which("crun")}; exec "$@"',
                  "sh"]
    stack.start_graderd(wrapper=own_mounts, state=str(disk), min_free_disk="4MiB")
    inside = ["nsenter", "--mount", f"--target={stack.processes['graderd'][0]}", "sh", "-c"]
    for damage, repair, cause in ((f"head -c 6000000 /dev/zero >{disk}/x", f"rm {disk}/x", "has less than 4 MiB free"),
                                  (f"chmod -x {runtime}", f"chmod +x {runtime}", "cannot run crun: Permission denied")):
        subprocess.run([*inside, damage], check=True)
        # Containers that were started before the damage still work, and a grader.py uses them up.
        for number in range(2):
            api.submit(assignment, FULL_MARKS, user=f"{cause} {number}")
        wait_until(lambda: api.value("SELECT count(trouble) FROM gradespool.workers") == os.cpu_count()
                   or api.submit(assignment, FULL_MARKS, user=os.urandom(8).hex()) is None, "the trouble")
        job_id = api.submit(assignment, FULL_MARKS)
        assert api.job(job_id, "?wait=0.5")["status"] == "queued" and states(api) == {"graderd": "trouble"}
        assert cause in ctl(api, "nodes") and cause in ctl(api, "doctor", status=1) and cause in stack.log("graderd")
        subprocess.run([*inside, repair], check=True)
        assert api.finished(job_id)["result"]["score"] == 100
        wait_until(lambda: api.value("SELECT count(trouble) FROM gradespool.workers") == 0, "the recovery")
    assert api.value("SELECT count(*) FROM gradespool.audit_log WHERE action = 'claim_lost'") == 0


@pytest.mark.slow
def test_the_doctor_names_each_part_that_is_wrong_and_its_remedy(own_api):
    api = own_api()
    stack = api.stack

    def findings(status=1):
        text = ctl(api, "doctor", "--config", stack.folder / "graderd.json", status=status)
        assert text.count("FAIL") == text.count("To mend it")
        return re.findall(r"^(?:FAIL|skip) +(\w+(?: server)?)  +(.*)", text, re.M)
    wait_until(lambda: states(api), "the node")
    assert findings(0) == []
    api.sql("REVOKE gradespool_worker FROM worker")
    assert "no login is a member of gradespool_worker" in findings()[0][1]
    api.sql("GRANT gradespool_worker TO worker")
    key, stack.key = stack.key, "wrong"
    stack.own("graderd.json", "root", json.dumps({"database": "", "runtime": "kata"}))
    api.sql("ALTER SYSTEM SET fsync = off")
    api.sql("SELECT pg_reload_conf()")
    assert [(part, cause[:22]) for part, cause in findings()] == [
        ("host", "the runtime 'kata' is "), ("database", "fsync is off, and the "),
        ("web server", "the server answered 40")]
    stack.key = key
    api.sql("DELETE FROM gradespool.migrations")
    assert [part for part, _ in findings()] == ["host", "schema", "web server"]
    stack.stop("web")
    stack.stop("postgres")
    assert [part for part, _ in findings()] == ["host", "database", "web server"]


def scrape(api):
    api.sql("SELECT gradespool.audit_seal()")
    return api.get("/metrics", key=api.new_key("monitor"), user=None).text


def test_metrics_count_what_happened(own_api):
    api = own_api()
    assignment = api.publish(ANSWER_GRADER)
    for upload in (PAUSED, {"answer.txt": "no number"}, b"PK\3\4"):
        api.grade(assignment, upload)
    api.stack.stop("graderd")
    api.submit(assignment, PAUSED)
    values = dict(re.findall(r"^gradespool_(\S+) (\S+)$", scrape(api), re.M))
    expected = {"submissions_total": 4, 'results_total{fault="none"}': 1, 'results_total{fault="grader"}': 1,
                'results_total{fault="submission"}': 1, 'results_total{fault="service"}': 0, "wait_seconds_count": 3,
                'grading_seconds_bucket{le="+Inf"}': 3, 'queue_waiting{kind="submission"}': 1, "queue_stranded": 1,
                'nodes{state="ready"}': 0, "ready_cores": 0}
    assert {name: int(values[name]) for name in expected} == expected
    assert int(values['grading_seconds_bucket{le="0.5"}']) < 3 and float(values["grading_seconds_sum"]) > 0.5


@pytest.mark.slow
def test_promtool_accepts_the_metrics_and_the_alerts_fire(api, tmp_path):
    metrics, rules = scrape(api), ROOT / "config/alerts.yaml"
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert [name for name in re.findall(r"gradespool_\w+", rules.read_text()) if f"\n{name}" not in metrics] == []
    trouble = {'up{job="gradespool"}': "0x90", "gradespool_ready_cores": "0x20 1x70",
               "gradespool_queue_stranded": "1x90",
               "gradespool_queue_oldest_seconds": "601x90", 'gradespool_nodes{state="silent"}': "1x90",
               'gradespool_results_total{fault="grader"}': "0+1x90", "gradespool_webhooks_failing": "1x90",
               "gradespool_audit_unsealed_seconds": "601x90"}
    firing = 'count(count by (alertname) (last_over_time(ALERTS{alertstate="firing"}[2h]))) or vector(0)'
    calm = {name: "1x90" if name.startswith("up") or "cores" in name else "0x90" for name in trouble}
    (tmp_path / "test.json").write_text(json.dumps({"rule_files": [str(rules)], "tests": [
        {"interval": "1m", "input_series": [{"series": name, "values": values} for name, values in series.items()],
         "promql_expr_test": [{"expr": firing, "eval_time": "80m", "exp_samples": [{"labels": "{}", "value": count}]}]}
        for series, count in ((trouble, rules.read_text().count("- alert:")), (calm, 0))]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.json"], check=True)
