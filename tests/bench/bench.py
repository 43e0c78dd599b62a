"""`make bench`: Gradespool with its default settings beside the bare commands, in interleaved rounds."""
import concurrent.futures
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
sys.path[:0] = [str(TESTS), str(TESTS / "e2e")]

from helpers import Api, descendants, make_zip, write_files  # noqa: E402
from stack import Stack  # noqa: E402
from workloads import WORKLOADS  # noqa: E402

ROUNDS = 7
AT_A_TIME = 2
numbers = itertools.count()


def bare_job(workload, scratch):
    folder = write_files(scratch / f"bare-{(number := next(numbers))}", workload.files(number))
    return lambda: subprocess.run(["/bin/sh", "-ec", workload.bare], cwd=folder, env={"PATH": "/usr/bin:/bin"},
                                  check=True)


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


def jobe_job(stack):
    spec = {"language_id": "python3", "sourcecode": f"print({(number := next(numbers))})"}

    def job():
        result = stack.request("/jobe/index.php/restapi/runs", data=json.dumps({"run_spec": spec}).encode(),
                               headers={"X-API-Key": stack.key})
        assert result["stdout"] == f"{number}\n", result
    return job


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
    assignment = api.publish(workload.assignment)
    makers = (lambda: bare_job(workload, api.folder), lambda: served_job(workload, api.stack, assignment))
    rounds = [[figure for make in makers
               for figure in (latency_ms(make()), rate([make() for _ in range(workload.count)]))]
              for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds)]


def pss_mb(pids):
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
    return sum(int(text.split("\nPss:")[1].split()[0]) for text in rollups) * 1024 / 1e6


def idle_memory(stack):
    time.sleep(2)
    daemon = stack.processes["graderd"][0]
    return pss_mb([stack.processes["api"][0], daemon, *descendants(daemon)])


def main():
    chosen = [each for each in WORKLOADS if not sys.argv[1:] or any(word in each.name for word in sys.argv[1:])]
    with Stack() as stack, tempfile.TemporaryDirectory() as scratch:
        fresh = idle_memory(stack)
        print(
            f"Latency of one submission, and submissions a second {AT_A_TIME} at a time. Medians of {ROUNDS} rounds.\n")
        print(f"{'':30}{'bare':>18}{'Gradespool':>19}{'ratio':>8}{'ByteGrader':>12}")
        for workload in chosen:
            bare_ms, bare_rate, our_ms, our_rate = measure(workload, Api(stack, Path(scratch)))
            print(f"{workload.name:30}{bare_ms:6.1f} ms {bare_rate:6.1f}/s {our_ms:6.1f} ms {our_rate:6.1f}/s"
                  f"{our_rate / bare_rate:8.3f}{workload.bytegrader:12.3f}", flush=True)
        jobe_ms = statistics.median(latency_ms(jobe_job(stack)) for _ in range(3 * ROUNDS))
        print(f"\nA trivial Jobe run: {jobe_ms:.1f} ms, {rate([jobe_job(stack) for _ in range(200)]):.1f}/s.")
        print(f"\nIdle PSS of gradespool.fcgi and graderd, with its launchers and waiting containers: {fresh:.1f} MB "
              f"at the start, {idle_memory(stack):.1f} MB now.")


if __name__ == "__main__":
    main()
