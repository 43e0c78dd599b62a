"""Thousands of submissions, while processes are killed, the database restarts and the disk fills."""
import concurrent.futures
import contextlib
import glob
import http.client
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from helpers import ANSWER_GRADER, IS_FULL_SIZE, cap, descendants, kill_postgres, make_zip, processes_named, suite
from stack import start_time, wait_until

pytestmark = pytest.mark.promise_1

COUNT = 10000 if IS_FULL_SIZE else 2000
# Those that go before the processes' use of memory and descriptors is taken, and in which they are killed.
STORMY = COUNT * 7 // 10
ASSIGNMENTS = {
    "suite": suite(*({"command": f"sh ./act; test $(cat answer.txt) -gt {bar}"} for bar in (333, 666)),
                   build="command", limits={"disk": "1MiB"}),
    "grader": ANSWER_GRADER,
    "gradescope": {"run_autograder": '#!/bin/sh\nsh submission/act\necho "{\\"score\\": $(cat submission/answer.txt), '
                                     '\\"max_score\\": 1000}" >results/results.json'},
}
ACTS = ["", "sleep 99 >/dev/null 2>&1 &", "head -c 2000000 /dev/zero >/tmp/x; true", "ipcmk -M 4096 >/dev/null"]


def plan(number):
    """An assignment, an upload and the score that it should get."""
    chance = random.Random(number)
    [name], answer = chance.choices(list(ASSIGNMENTS), [6, 2, 2]), chance.randrange(1000)
    upload = make_zip({"answer.txt": str(answer), "act": chance.choice(ACTS)})
    if chance.random() < 0.02:
        return name, upload[:-30], None
    return name, upload, (answer > 333) + (answer > 666) if name == "suite" else answer


def submit(stack, number):
    """As a careful client does it: the same request until it is acknowledged."""
    name, upload, _ = plan(number)
    body = b'---b\r\nContent-Disposition: form-data; name="file"; filename="a.zip"\r\n\r\n' + upload + b"\r\n---b--\r\n"
    headers = {"X-API-Key": stack.key, "X-Username": f"s{number}", "Idempotency-Key": "only",
               "Content-Type": "multipart/form-data; boundary=-b"}
    for _ in range(200):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", stack.port)) as connection:
            connection.request("POST", f"/submit?assignment={name}", body, headers)
            reply = connection.getresponse()
            if reply.status == 200:
                return json.load(reply)["job_id"]
            assert reply.status in (429, 503), reply.read()
        time.sleep(1)
    pytest.fail("a submission was never taken")


def holdings(stack):
    """For each name of a process: how many there are, and their descriptors, mounts and private megabytes."""
    roots = [stack.processes[name][0] for name in ("graderd", "api")]
    family = {roots[0]: "graderd", roots[1]: "api"} | descendants(roots[0])
    totals = {}
    for pid, name in family.items():
        folder = Path(f"/proc/{pid}")
        figures = (1, len(os.listdir(folder / "fd")), (folder / "mountinfo").read_text().count("\n"),
                   int((folder / "status").read_text().split("RssAnon:")[1].split()[0]) / 1024)
        totals[name] = [a + b for a, b in zip(totals.get(name, [0] * 4), figures)]
    return totals


def cgroups():
    return set(glob.glob("/sys/fs/cgroup/**/gradespool-[0-9]*/**/", recursive=True))


@pytest.mark.slow
@pytest.mark.alone
def test_nothing_is_lost_doubled_misgraded_or_left_behind(own_api):
    cgroups_before, mounts_before = cgroups(), Path("/proc/self/mountinfo").read_text()
    api = own_api(graderd={"lease": "3s"}, api={"max_queue": COUNT})
    stack, chance, ever_seen, faults = api.stack, random.Random(1), {}, []
    for name, files in ASSIGNMENTS.items():
        api.publish(files, name)
    (disk := stack.folder / "disk").mkdir()

    def restart_graderd():
        stack.stop("graderd", signal.SIGKILL)
        stack.start_graderd(state=str(disk), min_free_disk="4MiB", wrapper=[
            "unshare", "--mount", "sh", "-ec", f'mount -t tmpfs -o size=8m none {disk}; exec "$@"', "sh"])

    def restart_api():
        stack.stop("api", signal.SIGKILL)
        stack.start_api()

    def restart_postgres():
        kill_postgres(stack) if chance.random() < 0.5 else stack.stop("postgres")
        stack.start_postgres()

    def kill_one():
        victims = processes_named(stack, name := chance.choice(["worker", "agent", "crun", "clerk", "launcher"]))
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(victims), signal.SIGKILL)
        if name == "launcher":  # as systemd would, since graderd then ends
            restart_graderd()

    def fill_disk():
        subprocess.run(["nsenter", "--mount", f"--target={stack.processes['graderd'][0]}", "sh", "-c",
                        f"cat /dev/zero >{disk}/x 2>/dev/null; sleep 1; rm {disk}/x"], check=True)

    def results():
        return api.value("SELECT count(*) FROM gradespool.results")

    def run(numbers, troubles):
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            jobs = []
            for start in range(numbers.start, numbers.stop, 100):
                jobs += [pool.submit(submit, stack, number) for number in range(start, start + 100)]
                ever_seen.update((pid, start_time(pid)) for pid in descendants(stack.processes["graderd"][0]))
                faults.append(trouble := chance.choice(troubles))
                trouble()
                wait_until(lambda: time.sleep(0.2) or results() >= start + 40, "progress", 300)
        wait_until(lambda: time.sleep(0.2) or results() >= numbers.stop, "the queue to empty", 300)
        return [job.result() for job in jobs]

    def at_rest():
        for number in range(20):  # so that all wait with the same kind of container
            api.submit("suite", {"answer.txt": "1", "act": "sleep 0.05"}, user=f"rest-{len(faults)}-{number}")
        wait_until(lambda: api.value("SELECT count(*) FROM gradespool.queue") == 0, "the queue to empty")
        time.sleep(4)
        return holdings(stack)
    restart_graderd()
    jobs = run(range(STORMY), [restart_graderd, restart_api, restart_postgres, fill_disk, *[kill_one] * 4])
    jobs += run(range(STORMY, STORMY + 500), [results])
    before = at_rest()
    jobs += run(range(STORMY + 500, COUNT), [restart_postgres, fill_disk, results, results])
    after = at_rest()

    recorded = api.sql("SELECT job_id, score FROM gradespool.run_history WHERE username LIKE 's%'")
    assert len(recorded) == COUNT and dict(recorded) == {job: plan(number)[2] for number, job in enumerate(jobs)}
    assert api.sql("SELECT DISTINCT count(*) FROM gradespool.audit_trail WHERE action = 'result_recorded' "
                   "GROUP BY job_id") == [(1,)]
    lost_claims = api.value("SELECT count(*) FROM gradespool.audit_log WHERE action = 'claim_lost'")
    assert lost_claims > COUNT // 1000 and api.value("SELECT intact FROM gradespool.audit_verify()")
    print(f"{sum(each != results for each in faults)} faults, {lost_claims} lost claims\n{before}\n{after}")
    assert after.keys() == before.keys()
    for name, (count, descriptors, mounts, megabytes) in after.items():
        # The API opens connections to the database as it needs them.
        assert (count, mounts) == (before[name][0], before[name][2]), name
        assert descriptors <= before[name][1] + 8 * (name == "api") and megabytes <= before[name][3] + 1.5, name
    stack.stop("graderd")
    assert [pid for pid, started in ever_seen.items() if started and start_time(pid) == started] == []
    assert cgroups() <= cgroups_before and Path("/proc/self/mountinfo").read_text() == mounts_before


@pytest.mark.slow
def test_a_submission_that_crashes_its_worker_fails_alone(own_api):
    api = own_api()
    name = api.publish(ANSWER_GRADER, attempts=1)
    for pid in (api.stack.processes["graderd"][0], *processes_named(api.stack, "worker")):
        cap(pid, f"--data={100 << 20}")
    poison = api.submit(name, {"answer.txt": "1", "more than a worker can hold": bytes(200 << 20)})
    others = {number: api.submit(name, {"answer.txt": str(10 * number)}, user=f"s{number}") for number in range(30)}
    assert all(api.finished(job, user=f"s{number}")["result"]["score"] == number for number, job in others.items())
    assert {tuple(api.actions(job)) for job in others.values()} == {("submitted", "claimed", "result_recorded")}
    assert (report := api.finished(poison)["report"])["fault"] == "service" and report["score"] is None
    assert api.actions(poison).count("claimed") == 3
    assert api.grade(name, {"answer.txt": "500"})["result"]["score"] == 50
