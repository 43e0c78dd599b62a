"""A deadline's last minute, in which some programs never end. `make bench-deadline` runs this."""
import statistics
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "e2e/lib")]

from helpers import Api, suite  # noqa: E402
from stack import Stack, wait_until  # noqa: E402

SUBMISSIONS, SECONDS, TESTS_EACH = 300, 60, 20
ENDLESS = {"spins": "for (;;);", "sleeps": "for (;;) sleep(1);"}
PROGRAM = """#include <stdio.h>
#include <unistd.h>
int main(void) {{ int n; scanf("%d", &n); {endless} printf("%d\\n", 2 * n); return 0; }} /* {number} */
"""
TIMES = """SELECT extract(epoch FROM started_at - received_at)::float,
                  extract(epoch FROM finished_at - received_at)::float
           FROM gradespool.run_history WHERE username LIKE 'right-%' AND score = max_score"""


def rush(api, endless):
    name = api.publish(suite(*({"stdin": f"{n}\n", "stdout": f"{2 * n}\n"} for n in range(TESTS_EACH))))
    start = time.monotonic()
    for number in range(SUBMISSIONS):
        time.sleep(max(start + number * SECONDS / SUBMISSIONS - time.monotonic(), 0))
        never_ends = number % 10 == 0
        source = PROGRAM.format(endless=endless * never_ends, number=number)
        api.submit(name, {"main.c": source}, user=f"{'endless' if never_ends else 'right'}-{number}")
    wait_until(lambda: len(api.sql(TIMES)) == SUBMISSIONS * 9 // 10, "the right programs", 3600)
    return api.sql(TIMES)


def main():
    print("One in ten | Others wait: median | 95th percentile | Until their result: 95th percentile | most")
    for habit, endless in ENDLESS.items():
        with Stack() as stack, tempfile.TemporaryDirectory() as folder:
            waits, totals = zip(*rush(Api(stack, Path(folder)), endless))
            stack.stop("graderd", 9)
        figures = [statistics.median(waits), *(statistics.quantiles(each, n=20)[-1] for each in (waits, totals)),
                   max(totals)]
        print(" | ".join([habit, *(f"{figure:.1f} s" for figure in figures)]), flush=True)


if __name__ == "__main__":
    main()
