"""`make bench-api`: the API through nginx, beside what does nothing; a deadline's rush; and large uploads."""
import asyncio
import concurrent.futures
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench import Api, Stack, make_zip
from stack import BUILD, postgres_program
from workloads import WORKLOADS

SECONDS = 5
ROUNDS = 3
STUDENTS = 1500
WORKLOAD = WORKLOADS[1]
FORM = {"Content-Type": "multipart/form-data; boundary=-b-"}
HEAD = '---b-\r\nContent-Disposition: form-data; name="file"; filename="work.zip"\r\n\r\n'
TAIL = "\r\n---b---\r\n"
PLAIN_INSERT = """
    \\set n random(1, 1e12)
    WITH s AS (INSERT INTO uploads (name, content) SELECT :n, content FROM sample RETURNING id)
    INSERT INTO trail (upload) SELECT id FROM s;
"""


def wrk(stack, folder, script):
    """Requests a second. `script` is the body of wrk's `request`, in which `n` counts up."""
    (folder / "wrk.lua").write_text(f"local n = 0\nfunction request()\nn = n + 1\n{script}\nend")
    said = subprocess.check_output(["wrk", "-t1", "-c16", f"-d{SECONDS}s", "-s", folder / "wrk.lua", stack.url],
                                   text=True, stderr=subprocess.STDOUT)
    assert "Non-2xx" not in said and "wrk.lua" not in said, said
    return float(re.search(r"Requests/sec: *(\S+)", said)[1])


def poll_rate(stack, folder, jobs, user="job[2]"):
    table = ",".join(f'{{"/status/{job}", "{name}"}}' for name, job in jobs.items())
    return wrk(stack, folder, f'jobs = jobs or {{{table}}}; local job = jobs[n % #jobs + 1]\n'
                              f'return wrk.format("GET", job[1], {{["X-API-Key"] = "{stack.key}", '
                              f'["X-Username"] = {user}}})')


def submit_rate(stack, folder, assignment):
    (folder / "upload").write_bytes(os.urandom(20000))
    return wrk(stack, folder, f'upload = upload or io.open("{folder}/upload"):read("*a")\n'
                              f'local user = "{os.urandom(4).hex()}" .. n\n'
                              f'return wrk.format("POST", "/submit?assignment={assignment}", {{["X-Username"] = user, '
                              f'["X-API-Key"] = "{stack.key}", ["Content-Type"] = "{FORM["Content-Type"]}"}}, '
                              f'{json.dumps(HEAD)} .. user .. upload .. {json.dumps(TAIL)})')


def pgbench_rate(stack, folder):
    (folder / "insert.sql").write_text(PLAIN_INSERT)
    said = subprocess.check_output([postgres_program("pgbench"), "-n", "-c8", f"-T{SECONDS}", "-f",
                                    folder / "insert.sql", stack.database()], text=True)
    return float(re.search(r"tps = (\S+)", said)[1])


def nothing_rate(stack, folder, jobs):
    stack.stop("api")
    (address := stack.folder / "api/fcgi.sock").unlink()
    stack.spawn("api", [BUILD / "nothing", address])
    stack.await_service("api", address.exists)
    found = poll_rate(stack, folder, jobs, "job[2] .. n % 49")  # or nginx would limit each student
    stack.stop("api")
    stack.start_api()
    return found


async def call(stack, latencies, method, path, user, body=b""):
    started = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", stack.port)
    headers = FORM | {"X-API-Key": stack.key, "X-Username": user, "Content-Length": len(body)}
    lines = [f"{method} {path} HTTP/1.0", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    writer.write("\r\n".join(lines).encode() + body)
    head, _, reply = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    latencies.append(time.perf_counter() - started)
    assert head.split()[1] == b"200", reply
    return json.loads(reply)


async def rush(stack, assignment):
    """Each student submits once within a minute, and polls every 5 s until all have a result."""
    latencies, jobs, done = [], {}, set()

    async def student(number):
        await asyncio.sleep(60 * number / STUDENTS)
        body = HEAD.encode() + make_zip(WORKLOAD.files(number)) + TAIL.encode()
        receipt = await call(stack, latencies, "POST", f"/submit?assignment={assignment}", user := f"s{number}", body)
        jobs[user] = receipt["job_id"]
        while len(done) < STUDENTS:
            await asyncio.sleep(5)
            if "result" in (job := (await call(stack, latencies, "GET", f"/status/{jobs[user]}", user))["job"]):
                assert job["result"]["score"] == 100
                done.add(number)
    await asyncio.gather(*map(student, range(STUDENTS)))
    print(f"A rush of {STUDENTS} submissions in a minute: {len(latencies)} requests, none failed; median "
          f"{statistics.median(latencies) * 1000:.1f} ms, 99th percentile "
          f"{statistics.quantiles(latencies, n=100)[98] * 1000:.1f} ms.", flush=True)
    return jobs


def peak_under_large_uploads(api, assignment):
    with concurrent.futures.ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda n: api.submit(assignment, os.urandom(50_000_000), user=f"large{n}"), range(20)))
    status = Path(f"/proc/{api.stack.processes['api'][0]}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def compare(what, ours, other, theirs):
    found, baseline = (statistics.median(each) for each in zip(*((ours(), theirs()) for _ in range(ROUNDS))))
    print(f"{what}: {found:.0f}/s; {other}: {baseline:.0f}/s; ratio {found / baseline:.2f}.", flush=True)


def main():
    with Stack(api={"max_queue": 10 ** 6}) as stack, tempfile.TemporaryDirectory() as scratch:
        api = Api(stack, folder := Path(scratch))
        assignment = api.publish(WORKLOAD.assignment)
        jobs = asyncio.run(rush(stack, assignment))
        stack.stop("graderd")
        compare("/status of a graded job", lambda: poll_rate(stack, folder, jobs), "a program that does nothing",
                lambda: nothing_rate(stack, folder, jobs))
        api.sql("CREATE TABLE sample AS SELECT %s::bytea AS content; CREATE TABLE trail (id serial PRIMARY KEY, "
                "upload integer, at timestamptz DEFAULT now()); CREATE TABLE uploads (id serial PRIMARY KEY, "
                "name bigint, content bytea)", os.urandom(20000))
        compare("Submits of 20 KB", lambda: submit_rate(stack, folder, assignment), "pgbench",
                lambda: pgbench_rate(stack, folder))
        print(f"Peak memory of gradespool.fcgi under 20 uploads of 50 MB at once: "
              f"{peak_under_large_uploads(api, assignment):.0f} MB.")


if __name__ == "__main__":
    main()
