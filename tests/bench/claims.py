"""What one database sustains with 200 simulated workers. `make bench-claims` runs this."""
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from stack import Stack, credentials, describe_node, postgres_program  # noqa: E402
from term import REPORT, publish  # noqa: E402

WORKERS, CORES_OF_A_NODE = 200, 8
UPLOAD = f"int8send((random() * 1e18)::bigint) || '\\x{os.urandom(20000).hex()}'::bytea"
SUBMIT = """
    SELECT gradespool.call_api_submit(
        schema_sha256(), jsonb_build_object('key_sha256', '{key_sha256}', 'username', md5(random()::text)),
        left(md5(random()::text), 22), 'live', 'work.zip', upload(), NULL, 100000, 'grade', NULL, '0')"""
WORKER = "md5(:client_id::text)::uuid"
# pgbench takes a colon before a word for a variable, so the node and the report come from functions.
CLAIM = f"""
    SELECT coalesce(entry_id, '0') AS entry, coalesce(claim_number, '0') AS claim, upload
    FROM (SELECT) one
    LEFT JOIN gradespool.call_worker_claim(schema_sha256(), {WORKER}, node(:client_id::integer / {CORES_OF_A_NODE}))
        ON true"""
CLAIM_AND_RECORD = f"""{CLAIM} \\gset
    SELECT gradespool.call_worker_record_run(schema_sha256(), {WORKER}, :entry, :claim, report());"""
HELPERS = f"""
    CREATE FUNCTION upload() RETURNS bytea LANGUAGE plpgsql AS $$ BEGIN RETURN {UPLOAD}; END $$;
    CREATE FUNCTION report() RETURNS jsonb LANGUAGE sql IMMUTABLE RETURN '{REPORT}'::jsonb;
    CREATE FUNCTION node(number integer) RETURNS jsonb LANGUAGE sql IMMUTABLE
    RETURN '{describe_node(cores=CORES_OF_A_NODE)}'::jsonb
        || jsonb_build_object('name', 'node' || number, 'daemon', md5(number::text)::uuid);"""


def pgbench(stack, script, *options):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(script)
        file.flush()
        done = subprocess.run([postgres_program("pgbench"), "-n", "-M", "extended", "-j", "2", "-f", file.name,
                               *options,
                               stack.database()], stdout=subprocess.PIPE, text=True, check=True)
    return float(re.search(r"tps = ([\d.]+)", done.stdout)[1])


def results_a_second(stack, script, *options):
    """Counted in the database, since a claim may find nothing."""
    start = stack.psql("SELECT now()")
    pgbench(stack, script, "-c", str(WORKERS), *options)
    return stack.psql("SELECT round(count(*) / extract(epoch FROM max(finished_at) - min(started_at))) "
                      f"FROM gradespool.results WHERE started_at > '{start}'")


def main():
    with Stack() as stack:
        publish(stack)
        stack.psql(HELPERS)
        stack.psql(f"CREATE FUNCTION schema_sha256() RETURNS text LANGUAGE sql IMMUTABLE RETURN '{stack.schema}'")
        rate = pgbench(stack, CLAIM, "-c", str(WORKERS), "-T", "5")
        print(f"Claims that find nothing, by {WORKERS} workers: {rate:.0f}/s")
        submit = SUBMIT.format(**credentials(stack.key)) + ";"
        rate = pgbench(stack, submit, "-c", "8", "-t", "2500")
        print(f"Submits of 20 KB, by 8 clients, into a queue that grows to 20,000: {rate:.0f}/s")
        print(f"Claims with their results, by {WORKERS} workers: "
              f"{results_a_second(stack, CLAIM_AND_RECORD, '-t', '100')}/s")
        print(f"A submit, a claim and a result in turn, by {WORKERS} clients: "
              f"{results_a_second(stack, submit + CLAIM_AND_RECORD, '-t', '50')}/s")
        print(stack.psql("SELECT 'Lost claims: ' || count(*) FROM gradespool.audit_log WHERE action = 'claim_lost'"))


if __name__ == "__main__":
    main()
