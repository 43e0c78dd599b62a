"""`make bench`: Gradespool with its default settings beside the bare commands, in interleaved rounds."""
import concurrent.futures
import dataclasses
import http.client
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "e2e/lib")]

from helpers import Api, descendants, make_zip, write_files  # noqa: E402
from stack import Stack  # noqa: E402
from workloads import PAIRS, SIX_HEADERS, WORKLOADS  # noqa: E402

ROUNDS = 5
WARMING_ROUNDS = 6
AT_A_TIME = 2
JOBE = dataclasses.replace(SIX_HEADERS, name="Jobe, C++, a run for each test", count=4, target=0.5)
numbers = itertools.count()


def bare_job(workload, scratch):
    folder = write_files(scratch / f"bare-{(number := next(numbers))}",
                         workload.files(number) | (workload.staff_files or {}))
    return lambda: subprocess.run(["/bin/sh", "-ec", workload.bare], cwd=folder, check=True,
                                  env={"PATH": "/usr/local/bin:/usr/bin:/bin"})


def served_job(workload, stack, assignment):
    number = next(numbers)
    headers = {"X-API-Key": stack.key, "X-Username": f"s{number}", "Content-Type": "multipart/form-data; boundary=-b-"}
    body = (b'---b-\r\nContent-Disposition: form-data; name="file"; filename="work.zip"\r\n\r\n' +
            make_zip(workload.files(number)) + b"\r\n---b---\r\n")

    def job():
        connection = http.client.HTTPConnection("127.0.0.1", stack.port)
        connection.request("POST", f"/submit?assignment={assignment}", body, headers)
        connection.request("GET", f"/status/{json.load(connection.getresponse())['job_id']}?wait=30", headers=headers)
        result = json.load(connection.getresponse())["job"]
        connection.close()
        assert result["result"]["score"] == 100, result
    return job


def jobe_job(stack, language, source, cases):
    """One run for each case, as CodeRunner sends them."""
    def job():
        for given, expected in cases:
            spec = {"language_id": language, "sourcecode": source, "input": given}
            result = stack.request("/jobe/index.php/restapi/runs", data=json.dumps({"run_spec": spec}).encode(),
                                   headers={"X-API-Key": stack.key})
            assert result["stdout"] == expected, result
    return job


def maker_of_served_jobs(workload, api):
    if workload is JOBE:
        return lambda: jobe_job(api.stack, "cpp", workload.files(next(numbers))["main.cpp"],
                                [(f"{a} {b}\n", f"{a + b}\n") for a, b in PAIRS])
    assignment = api.publish(workload.assignment)
    return lambda: served_job(workload, api.stack, assignment)


def latency_ms(job):
    time.sleep(0.1)  # for the last job's clean-up to end
    started = time.perf_counter()
    job()
    return (time.perf_counter() - started) * 1000


def rate(jobs):
    with concurrent.futures.ThreadPoolExecutor(AT_A_TIME) as pool:
        started = time.perf_counter()
        list(pool.map(lambda job: job(), jobs))
        return len(jobs) / (time.perf_counter() - started)


def measure(workload, api):
    """The rate of the first round, with empty caches; then the latencies and rates of bare and warm rounds."""
    makers = (lambda: bare_job(workload, api.folder), maker_of_served_jobs(workload, api))
    cold, *_ = [rate([makers[1]() for _ in range(workload.count)]) for _ in range(WARMING_ROUNDS)]
    rounds = [[figure for make in makers
               for figure in (latency_ms(make()), rate([make() for _ in range(workload.count)]))]
              for _ in range(ROUNDS)]
    return [cold, *(statistics.median(column) for column in zip(*rounds))]


def pss_mb(pids):
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(text.split("\nPss:")[1].split()[0]) for text in rollups) * 1024 / 1e6


def idle_memory(stack):
    time.sleep(2)
    daemon = stack.processes["graderd"][0]
    return pss_mb([stack.processes["api"][0], daemon, *descendants(daemon)])


def main():
    print(f"Latency of one submission, and submissions a second {AT_A_TIME} at a time. Medians of {ROUNDS} rounds.\n")
    print(f"{'':36}{'bare':>19}{'Gradespool':>20}{'cold':>8}{'warm':>7}{'target':>8}")
    for workload in [*WORKLOADS, JOBE]:
        if sys.argv[1:] and not any(word in workload.name for word in sys.argv[1:]):
            continue
        with Stack() as stack, tempfile.TemporaryDirectory() as scratch:
            cold, bare_ms, bare_rate, our_ms, our_rate = measure(workload, Api(stack, Path(scratch)))
            print(f"{workload.name:36}{bare_ms:7.1f} ms {bare_rate:6.2f}/s {our_ms:7.1f} ms {our_rate:6.2f}/s"
                  f"{cold / bare_rate:8.3f}{our_rate / bare_rate:7.3f}{workload.target:8}", flush=True)
    if sys.argv[1:]:
        return
    with Stack() as stack:
        fresh, trivial = idle_memory(stack), jobe_job(stack, "python3", "print(1)", [("", "1\n")])
        jobe_ms = statistics.median(latency_ms(trivial) for _ in range(21))
        print(f"\nA trivial Jobe run: {jobe_ms:.1f} ms, {rate([trivial] * 200):.1f}/s.")
        print(f"Idle PSS of gradespool.fcgi and graderd, with its launchers and waiting containers: {fresh:.1f} MB "
              f"at the start, {idle_memory(stack):.1f} MB after those runs.")


if __name__ == "__main__":
    main()
