"""`make bench`: Gradespool with its default settings beside the bare commands, in interleaved rounds."""
import argparse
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
from workloads import CASES, PLAIN_CPP, WORKLOADS  # noqa: E402

ROUNDS = 3
WARMING_ROUNDS = 4
AT_A_TIME = 2
JOBE = dataclasses.replace(PLAIN_CPP, name="Jobe, C++, a run for each test", count=4, target=None)
numbers = itertools.count()


def shell(script, folder, root):
    """With a root, the folder lies in it."""
    enter = ["/usr/sbin/chroot", root, "env", "-C", "/" / folder.relative_to(root)] if root else []
    subprocess.run([*enter, "/bin/sh", "-ec", script], cwd=folder, check=True,
                   env={"PATH": "/usr/local/bin:/usr/bin:/bin"})


def bare_job(workload, scratch, root):
    folder = write_files(scratch / f"bare-{(number := next(numbers))}",
                         workload.files(number) | (workload.staff_files or {}))
    return lambda: shell(workload.bare, folder, root)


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


def maker_of_served_jobs(workload, api, options):
    if workload is JOBE:
        return lambda: jobe_job(api.stack, "cpp", workload.files(next(numbers))["main.cpp"], CASES)
    entry = {"image": options.image} if options.image else {}
    assignment = api.publish(workload.assignment, **entry, environment={"SEED": "7"} if options.environment else {})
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


def measure(workload, api, options):
    """The rate of the first round, with empty caches; then the latencies and rates of bare and warm rounds."""
    shell(workload.once, api.folder, options.root)
    makers = (lambda: bare_job(workload, api.folder, options.root), maker_of_served_jobs(workload, api, options))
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


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the workloads whose names have one of these")
    parser.add_argument("--environment", action="store_true", help="give each assignment a variable")
    parser.add_argument("--image", help="grade in this image of the node's")
    parser.add_argument("--root", type=Path, help="run the bare commands in this folder with the image's files")
    return parser.parse_args()


def main():
    options = read_options()
    print(f"Latency of one submission, and submissions a second {AT_A_TIME} at a time. Medians of {ROUNDS} rounds.\n")
    print(f"{'':36}{'bare':>19}{'Gradespool':>20}{'cold':>8}{'warm':>7}{'target':>8}")
    for workload in [*WORKLOADS, JOBE]:
        if options.words and not any(word in workload.name for word in options.words):
            continue
        with Stack() as stack, tempfile.TemporaryDirectory(dir=options.root) as scratch:
            cold, bare_ms, bare_rate, our_ms, our_rate = measure(workload, Api(stack, Path(scratch)), options)
            print(f"{workload.name:36}{bare_ms:7.1f} ms {bare_rate:6.2f}/s {our_ms:7.1f} ms {our_rate:6.2f}/s"
                  f"{cold / bare_rate:8.3f}{our_rate / bare_rate:7.3f}{workload.target or '':8}", flush=True)
    if options.words:
        return
    with Stack() as stack:
        fresh, trivial = idle_memory(stack), jobe_job(stack, "python3", "print(1)", [("", "1\n")])
        jobe_ms = statistics.median(latency_ms(trivial) for _ in range(21))
        print(f"\nA trivial Jobe run: {jobe_ms:.1f} ms, {rate([trivial] * 200):.1f}/s.")
        print(f"Idle PSS of gradespool.fcgi and graderd, with its launchers and waiting containers: {fresh:.1f} MB "
              f"at the start, {idle_memory(stack):.1f} MB after those runs.")


if __name__ == "__main__":
    main()
