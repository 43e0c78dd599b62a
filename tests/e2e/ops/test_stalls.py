"""A database that stalls, instead of refusing."""
import contextlib
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest

from helpers import ECHO, ECHO_SUITE, descendants, make_zip
from stack import wait_until

pytestmark = pytest.mark.promise_1


def set_standby(api, name):
    api.sql("ALTER SYSTEM SET synchronous_standby_names = %s", name)
    api.sql("SELECT pg_reload_conf()")
    wait_until(lambda: api.get("/health").ok != bool(name), "the setting to take hold")


def count_waiting(api, *events):
    return api.value("SELECT count(*) FROM pg_stat_activity WHERE usename = 'api' AND wait_event IN %s", events)


@pytest.mark.slow
def test_nothing_is_acknowledged_while_the_standby_is_absent(own_api):
    api = own_api()
    name, once = api.publish(ECHO_SUITE), {"Idempotency-Key": "once"}
    uploads = {f"s{n}": make_zip(ECHO | {"note.txt": str(n)}) for n in range(50)}
    api.stack.stop("graderd")
    set_standby(api, "absent")
    started = time.monotonic()
    with ThreadPoolExecutor(60) as pool:
        submits = [pool.submit(api.post, name, upload, user=user, headers=once) for user, upload in uploads.items()]
        # Those that notify wait for the first, which holds the lock of NOTIFY.
        wait_until(lambda: count_waiting(api, "SyncRep", "object") >= 8, "every connection to stall")
        health = api.get("/health")
        assert health.status_code == 503 and health.elapsed.total_seconds() < 10
        assert {each.result().status_code for each in submits} == {503} and time.monotonic() - started < 30
        # Those that were cancelled are stored on the primary alone, which a repeat must not vouch for.
        stored = api.value("SELECT min(username) FROM gradespool.students")
        repeat = pool.submit(api.post, name, uploads[stored], user=stored, headers=once)
        while not repeat.done():
            api.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
        assert repeat.result().status_code == 503
    wait_until(lambda: count_waiting(api, "SyncRep") == 0, "the abandoned statements to end")
    set_standby(api, "")
    assert api.post(name, uploads[stored], user=stored, headers=once).ok


def test_health_answers_while_the_server_is_frozen(own_api):
    api = own_api()
    server = api.stack.processes["postgres"][0]
    frozen = [server, *descendants(server)]
    try:
        signal_all(frozen, signal.SIGSTOP)
        assert api.get("/health").status_code == 503
    finally:
        signal_all(frozen, signal.SIGCONT)
    assert api.get("/health").ok


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def test_a_flood_of_slow_reads_leaves_connections_to_submits(own_api):
    api = own_api()
    name = api.publish(ECHO_SUITE)
    with contextlib.closing(psycopg2.connect(api.stack.database())) as blocker, ThreadPoolExecutor(50) as pool:
        blocker.cursor().execute("LOCK gradespool.jobe_languages")
        reads = [pool.submit(api.get, "/jobe/index.php/restapi/languages", user=None) for _ in range(50)]
        wait_until(lambda: count_waiting(api, "relation") >= 4, "the reads to stall")
        assert api.post(name, ECHO).ok and api.get("/health").ok and not any(each.done() for each in reads)
        blocker.rollback()
        assert all(each.result().ok for each in reads)
