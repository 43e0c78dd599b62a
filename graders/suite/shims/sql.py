"""Arguments: ENGINE, then `cluster`, `load FILE...` or `query THEN`. A query comes on standard input.

The rows go to standard output: a line of names, then a line for each row, with tabs between SQL literals.
"""
import glob
import math
import os
import re
import shutil
import subprocess
import sys
import time
from typing import Any, Iterator, NoReturn

# kinds/sql.c knows these statuses.
REFUSED, NO_ROWS, THEN_REFUSED = 10, 11, 12
FOLDER = "/work/.gradespool"
DATABASE = f"{FOLDER}/database"
# What people put in a file for the sqlite3 and psql shells. It changes no data, and no query's rows.
SQLITE_COMMANDS = "mode|headers?|width|nullvalue|separator|timer|echo|bail|print|tables|schema|open|quit|exit"
PSQL_COMMANDS = r"x|a|t|pset|timing|q?echo|set +(ON_ERROR_STOP|ECHO|QUIET)|d[tv]?|c|connect|q|quit"
COMMENT_OR_QUOTED = r"""--.*|/\*[\s\S]*?\*/|'[^']*'|"[^"]*\""""
SHELL_LINE = re.compile(rf"({COMMENT_OR_QUOTED})|^[ \t]*(\.({SQLITE_COMMANDS})|\\({PSQL_COMMANDS}))\b.*", re.M)
ESCAPES = str.maketrans({"'": "''", "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Refusal(Exception):
    """The engine's complaint about a statement."""


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def read_script(data: bytes) -> str:
    return SHELL_LINE.sub(r"\1", decode(data))


def stop(status: int, message: object) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    os._exit(status)


class Sqlite:
    def __init__(self) -> None:
        import sqlite3
        self.module = sqlite3

    def connect(self) -> Any:
        connection = self.module.connect(DATABASE, isolation_level=None)
        connection.text_factory = decode
        return connection

    def load(self, paths: list[str]) -> None:
        for path in paths:
            with open(path, "rb") as file:
                if file.read(16) == b"SQLite format 3\0":
                    shutil.move(path, DATABASE)
        connection = self.connect()
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA journal_mode = MEMORY")
        for path in paths:
            if path.lower().endswith(".sql"):
                try:
                    with open(path, "rb") as file:
                        connection.executescript(read_script(file.read()))
                except self.module.Error as error:
                    stop(REFUSED, f"{path}: {error}")
                os.remove(path)
        connection.commit()

    def statements(self, script: str) -> Iterator[tuple[int, str]]:
        """Each with the place of its first word."""
        gap = re.compile(r"(?:[\s;]|--.*|/\*[\s\S]*?(?:\*/|\Z))*")
        end = 0
        while (match := gap.match(script, end)) and (start := match.end()) < len(script):
            end = script.find(";", start) + 1 or len(script)
            while end < len(script) and not self.module.complete_statement(script[start:end]):
                end = script.find(";", end) + 1 or len(script)
            yield start, script[start:end]

    def open(self) -> None:
        self.cursor = self.connect().cursor()

    def run(self, script: str) -> Iterator[Any]:
        """The names, or None; and then the rows of the last statement."""
        start = 0
        try:
            for start, statement in self.statements(script):
                self.cursor.execute(statement)
            yield self.cursor.description
            yield from self.cursor
        except (self.module.Error, self.module.Warning, ValueError) as error:
            line = script.count("\n", 0, start) + 1
            raise Refusal(f"In the statement that starts on line {line}: {error}") from None


class Postgresql:
    SETTINGS = ["listen_addresses=", f"unix_socket_directories={FOLDER}", "fsync=off", "shared_buffers=16MB",
                "max_connections=8", "autovacuum=off", "jit=off", "max_parallel_workers=0", "timezone=UTC",
                "wal_level=minimal", "max_wal_senders=0", "max_wal_size=32MB", "max_logical_replication_workers=0"]

    def __init__(self) -> None:
        folders = glob.glob("/usr/lib/postgresql/*/bin/initdb")
        newest = max(folders, key=lambda path: float(path.split("/")[4]), default="")
        os.environ["PATH"] += ":" + os.path.dirname(newest)

    def tool(self, name: str) -> str:
        """From the server's own folder, where Debian's wrappers are not in the way."""
        server = shutil.which("postgres") or stop(1, "PostgreSQL is not installed in the image")
        return os.path.join(os.path.dirname(os.path.realpath(server)), name)

    def open(self) -> None:
        options = [f"--{setting}" for setting in self.SETTINGS]
        with open(f"{FOLDER}/log", "w") as log:
            self.server = subprocess.Popen([self.tool("postgres"), "-D", DATABASE, *options],
                                           stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.module = __import__("psycopg2")
        while self.server.poll() is None:
            try:
                connection = self.module.connect(host=FOLDER, user="postgres")
            except self.module.OperationalError:
                time.sleep(0.005)
                continue
            connection.autocommit = True
            self.cursor = connection.cursor()
            return
        with open(f"{FOLDER}/log") as log:
            stop(1, log.read())

    def write_cluster(self) -> None:
        subprocess.run([self.tool("initdb"), "--no-sync", "--auth=trust", "--username=postgres", "--locale=C.UTF-8",
                        "--wal-segsize=1", "database"], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["tar", "-cz", "database"], check=True)

    def load(self, paths: list[str]) -> None:
        subprocess.run(["tar", "-xzf", "cluster.tar.gz"], cwd=FOLDER, check=True)
        self.open()
        scripts = [f"--file={path}" for path in paths if path.lower().endswith(".sql")]
        client = [self.tool("psql"), "-qX", "-h", FOLDER, "-U", "postgres", "--set=ON_ERROR_STOP=1"]
        if subprocess.run([*client, *scripts, "--command=VACUUM ANALYZE"], stdout=subprocess.DEVNULL).returncode:
            stop(REFUSED, "")
        self.cursor.connection.close()
        self.server.terminate()
        self.server.wait()

    def run(self, script: str) -> Iterator[Any]:
        try:
            self.cursor.execute(script)
            yield self.cursor.description
            yield from self.cursor if self.cursor.description else ()
        except (self.module.Error, ValueError) as error:
            if "empty query" not in str(error):
                raise Refusal(str(error).strip()) from None
            yield None


def literal(value: Any) -> str:
    """Equal numbers are written alike, whatever their type, and also if they are held as text."""
    if isinstance(value, str):
        return value if WHOLE_NUMBER.fullmatch(value) else f"'{value.translate(ESCAPES)}'"
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(value).upper()
    if isinstance(value, (bytes, memoryview)):
        return f"X'{value.hex()}'"
    if hasattr(value, "as_integer_ratio") and math.isfinite(value):
        return str(int(value)) if value == int(value) and abs(value) < 1e18 else repr(float(value))
    return literal(str(value))


def write_rows(rows: Iterator[Any]) -> None:
    description = next(rows) or stop(NO_ROWS, "")
    print("\t".join(" ".join(column[0].split()) or "?" for column in description))
    sys.stdout.writelines("\t".join(map(literal, row)) + "\n" for row in rows)


def name_pasted_character(script: str) -> str:
    """Slides and word processors put these in, and an engine's complaint does not show them."""
    for match in re.finditer(rf"{COMMENT_OR_QUOTED}|([\xa0\u200b])|([‘’“”])", script):
        if match.lastindex:
            line = script.count("\n", 0, match.start()) + 1
            what = "an invisible character that is no plain space" if match[1] else f"the curly quote {match[2]}"
            return f"\nLine {line} has {what}, as pasted text often does. Type that line again."
    return ""


def query(engine: Sqlite | Postgresql, then: str) -> None:
    script = read_script(sys.stdin.buffer.read())
    status = REFUSED
    engine.open()
    try:
        rows = engine.run(script)
        if then:
            for _ in rows:
                pass
            status = THEN_REFUSED
            rows = engine.run(then)
        write_rows(rows)
    except Refusal as refusal:
        stop(status, f"{refusal}{name_pasted_character(script) if status == REFUSED else ''}")


chosen: Sqlite | Postgresql = Sqlite() if sys.argv[1] == "sqlite" else Postgresql()
if sys.argv[2] == "cluster":
    Postgresql().write_cluster()
elif sys.argv[2] == "load":
    chosen.load(sys.argv[3:])
else:
    query(chosen, sys.argv[3])
