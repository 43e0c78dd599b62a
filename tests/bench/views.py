"""`make bench-views`: each page, in a course of 1,500 students with ten assignments, one of which has 300 tests."""
import statistics
import tempfile
import time
from pathlib import Path

from bench import Api, Stack
from course import Course
from helpers import suite

STUDENTS, TESTS, TRIES, ASSIGNMENTS = 1500, 300, 3, 10
# Later tests fail more often, a third in all, each in one of five ways. A fifth of the work is late.
LOAD = f"""
    SET search_path = gradespool;
    CREATE TEMP TABLE reports AS
    SELECT n, jsonb_build_object('status', 'completed', 'score', sum(passed::integer), 'max_score', {TESTS},
        'tests', jsonb_agg(jsonb_build_object('name', 'test ' || t, 'max_score', 1, 'score', passed::integer,
            'visibility', CASE WHEN t > 250 THEN 'hidden' ELSE 'visible' END, 'cpu_ms', t, 'memory_kib', 9000 + t)
            || CASE WHEN passed THEN '{{"verdict": "passed"}}' ELSE jsonb_build_object('verdict', 'wrong_output',
                'message', 'Your output differs at line 1, column 1.', 'details', jsonb_build_array(jsonb_build_object(
                    'label', 'Expected (-) and yours (+)', 'format', 'diff',
                    'text', format(E'- %%s\\n+ %%s\\n', md5(t::text), md5(t || ' ' || n %% 5))))) END)) AS report
    FROM (SELECT n, t, random() * 1.5 > t::float / {TESTS} AS passed
          FROM generate_series(0, 99) n, generate_series(1, {TESTS}) t) each GROUP BY n;
    ALTER TABLE reports ADD shown numeric[];
    UPDATE reports SET shown = shown_percents(report);
    INSERT INTO submissions (job_id, assignment_id, sender_id, key_id, upload_sha256, filename, size, mode, received_at)
    SELECT left(md5(random()::text), 22), a.id, p.id, 1, '', 'work.zip', 8, 'grade',
           a.due_at + (try - {TRIES} - 1 + 3 * (abs(hashint4(p.id * 100 + a.id)) %% 5 = 0)::integer) * interval '1 day'
    FROM assignments a JOIN students p USING (course_id), generate_series(1, {TRIES}) try
    WHERE course_id = course_named(%s) ORDER BY try, a.id, p.id;
    INSERT INTO owners SELECT assignment_id, sender_id, id FROM submissions ORDER BY id;
    INSERT INTO runs (submission_id, version_id)
    SELECT s.id, a.live_version_id FROM submissions s JOIN assignments a ON a.id = s.assignment_id ORDER BY s.id;
    INSERT INTO results (run_id, submission_id, status, score, max_score, counts, shown_percents, report)
    SELECT r.id, s.id, 'completed', (x.report -> 'score')::numeric, {TESTS}, true,
           CASE WHEN a.name = 'lab9' THEN x.shown END,
           CASE WHEN a.name = 'lab9' THEN x.report ELSE x.report || '{{"tests": []}}' END
    FROM runs r JOIN submissions s ON s.id = r.submission_id JOIN assignments a ON a.id = s.assignment_id
    JOIN reports x ON x.n = s.id %% 100 ORDER BY r.id;"""


def fill(api):
    """Returns the course, and the newest job of the student s5."""
    course = Course(api, late_days=3)
    tests = suite(*({"name": f"test {n + 1}", "stdout": "hi"} for n in range(TESTS)),
                  build={"kind": "command", "run": "cat"})
    for number in range(ASSIGNMENTS):
        course.publish(f"lab{number}", tests if number == 9 else suite({"stdout": "hi"}), due=f"2025-01-{10 + number}",
                       close="2099-01-01", late_penalty={"percent": 10}, attempts=9)
    course.roster("username,name,section\n" + "".join(f"s{n},Student {n},{n % 20}\n" for n in range(STUDENTS)))
    api.sql(LOAD, course.name)
    api.sql("VACUUM ANALYZE")
    jobs = [course.grade("lab9", "s5", {f"file{n}.c": f"int a = {n * each};\n" * 200 for n in range(10)})
            for each in (1, 2)]
    return course, jobs[-1]["id"]


def measure(api, course, job, only=""):
    staff = api.call("POST", "/staff-link", key=course.staff_key, user=None).json()["url"]
    student = api.call("POST", "/course-link", key=course.key, user="s5").json()["url"]
    views = [(student, view) for view in ("assignments", "hand-in?id=lab9", "job?job=JOB", "files?job=JOB")]
    views += [(staff, view) for view in (
        "gradebook", "gradebook?q=student+1", "people", "assignment?id=lab9", "assignment?id=lab9&sort=-grade",
        "student?name=s5", "student?name=s5&id=lab9", "job?job=JOB", "changes?job=JOB", "grades.csv")]
    for url, view in (each for each in views if each[1].startswith(only)):
        times = []
        for _ in range(7):
            started = time.perf_counter()
            reply = api.get("", url=f"{url}/{view.replace('JOB', job)}", key=None, user=None)
            times.append(1000 * (time.perf_counter() - started))
            reply.raise_for_status()
        print(f"{'staff' if url == staff else 'student':8}{view:34}{statistics.median(times):6.0f} ms"
              f"{min(times):6.0f} at best{len(reply.content) >> 10:6} KiB", flush=True)


if __name__ == "__main__":
    with Stack() as stack, tempfile.TemporaryDirectory() as scratch:
        client = Api(stack, Path(scratch))
        filled = fill(client)
        measure(client, *filled)
        print("With no late days, so that earlier assignments do not matter:")
        client.sql("UPDATE gradespool.courses SET late_days = 0")
        measure(client, *filled, only="assignment?")
