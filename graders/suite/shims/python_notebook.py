"""Runs a notebook's cells in a module's names. suite/cells.c sets the variables, and reads the journal."""
import ast
import builtins
import contextlib
import linecache
import os
import signal
import sys
from collections.abc import Iterator

CO_COROUTINE, CO_FUTURE_ANNOTATIONS = 0x80, 0x1000000


def stand_in(reason: str) -> object:
    """For a name that a failed cell did not set, so that importing it fails only the tests that use it."""
    def refuse(*arguments: object, **options: object) -> None:
        raise NameError(reason)

    def refuse_attribute(self: object, name: str) -> None:
        # Not a NameError, since frameworks ask every name in a test's module for their marks.
        raise AttributeError(reason)

    uses = "call getitem iter len contains bool eq ne lt le gt ge hash str int float round abs add sub rsub"
    members: dict[str, object] = {f"__{use}__": refuse for use in uses.split()}
    return type("Lost", (), members | {"__getattr__": refuse_attribute, "__repr__": lambda _: f"<{reason}>"})()


class IdleShell:
    """What get_ipython() gives. Its methods are magics written out, so they do nothing."""
    def __getattr__(self, name: str) -> object:
        return lambda *arguments, **options: None


def write_file(path: str, mode: str, text: str) -> None:
    with open(path, mode, encoding="utf-8") as file:
        file.write(text)


@contextlib.contextmanager
def without_streams() -> Iterator[None]:
    """What the cells read and print is no part of a test."""
    streams, saved = (sys.stdin, sys.stdout, sys.stderr), [os.dup(number) for number in range(3)]
    sys.stdout.flush()
    # These stay open, since a cell may keep them, as a logger does.
    sys.stdin = open(os.devnull)
    sys.stdout = sys.stderr = open(os.devnull, "w", errors="replace")
    for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        os.dup2(stream.fileno(), number)
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
        for number, copy in enumerate(saved):
            os.dup2(copy, number)
            os.close(copy)


def find_here(path: str) -> str | None:
    """The file in the working folder that a path on the student's machine stands for."""
    name = path.replace("\\", "/").rpartition("/")[2]
    return name if name != path and os.path.isfile(name) else None


def names_set_by(statement: ast.AST) -> Iterator[str]:
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        yield statement.name
    elif isinstance(statement, ast.alias):
        yield statement.asname or statement.name.partition(".")[0]
    elif isinstance(statement, ast.Name) and isinstance(statement.ctx, ast.Store):
        yield statement.id
    else:
        for part in ast.iter_child_nodes(statement):
            yield from names_set_by(part)


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and getattr(getattr(statement.test, "left", None), "id", "") == "__name__"


def split_imports(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """So that a missing module does not take those on its line with it."""
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (ast.copy_location(ast.Import([name]), statement) for name in statement.names)
        else:
            yield statement


def names_in_broken(source: str) -> list[str]:
    import re
    return [defined or assigned for defined, assigned in re.findall(r"(?m)^(?:(?:def|class) +(\w+)|(\w+) *=)", source)]


class Notebook:
    def __init__(self, names: dict[str, object], path: str, cells: list[tuple[int, str]]) -> None:
        self.names, self.path, self.cells = names, path, cells
        self.seconds = float(os.environ.pop("GRADESPOOL_CELL_SECONDS", 0))
        self.is_program = names["__name__"] == "__main__" and not self.seconds
        self.journal = os.dup(1) if self.seconds else None
        # By a cell's number, the line at which it stops. No cell runs after the one that is "last".
        self.stops = ast.literal_eval(os.environ.get("GRADESPOOL_CELL_STOPS", "{}")).get(path, {})
        self.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self.lost: dict[str, int] = {}
        self.not_imported: set[str] = set()
        self.guarded: set[str] = set()

    def note(self, event: str, number: int, line: int = 0, text: str = "") -> None:
        if self.journal is not None:
            os.write(self.journal, f"{event} {number} {line} {' '.join(text[:500].split())}\n".encode(errors="replace"))

    def note_failure(self, number: int, line: int, error: BaseException) -> None:
        text = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}".rstrip(": ")
        if isinstance(error, FileNotFoundError) and (name := find_here(str(error.filename))):
            text += f". Here that file lies beside the notebook, so write only {name!r}"
        self.note("raised", number, line, text)
        print(f"{self.path}, cell {number}, line {line}: {text}", file=sys.stderr)

    def execute(self, statement: ast.stmt, label: str) -> None:
        code = compile(ast.Module([statement], []), label, "exec", self.flags, dont_inherit=True)
        self.flags |= code.co_flags & CO_FUTURE_ANNOTATIONS
        result = eval(code, self.names)
        if code.co_flags & CO_COROUTINE:
            import asyncio
            asyncio.run(result)

    def lose(self, number: int, statements: list[ast.stmt]) -> None:
        self.lost.update((name, number) for statement in statements for name in names_set_by(statement))

    def lacks_module(self, statement: ast.stmt, error: BaseException) -> bool:
        """What only the student's machine has, such as google.colab, must not cost the rest of its cell."""
        if isinstance(error, NameError):
            return getattr(error, "name", None) in self.not_imported
        return isinstance(error, ImportError) and isinstance(statement, (ast.Import, ast.ImportFrom))

    def run_cell(self, number: int, source: str) -> None:
        label = f"{self.path}, cell {number}"
        linecache.cache[label] = (len(source), None, source.splitlines(True), label)
        self.note("at", number, 1)
        try:
            statements = list(split_imports(ast.parse(source).body))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.note_failure(number, getattr(error, "lineno", None) or 1, error)
            self.lost.update(dict.fromkeys(names_in_broken(source), number))
            return
        for index, statement in enumerate(statements):
            if statement.lineno >= self.stops.get(str(number), sys.maxsize):
                return self.lose(number, statements[index:])
            self.note("at", number, statement.lineno)
            if is_main_guard(statement):
                self.guarded.update(names_set_by(statement))
            try:
                self.execute(statement, label)
            except BaseException as error:
                if isinstance(error, SystemExit) and self.is_program:
                    raise
                self.note_failure(number, statement.lineno, error)
                if not self.lacks_module(statement, error):
                    return self.lose(number, statements[index:])
                # What it would have set is missing for the same reason.
                self.not_imported.update(names_set_by(statement))
                self.lose(number, [statement])
        self.note("ended", number)

    def run_cells(self) -> None:
        for number, source in self.cells:
            # The signal ends the process, so no `except` and no loop in a library can outlast it.
            if self.seconds:
                signal.setitimer(signal.ITIMER_PROF, self.seconds)
            self.run_cell(number, source)
            if number == self.stops.get("last"):
                break

    def why_lost(self, name: str) -> str | None:
        if name in self.guarded and name not in self.lost:
            return f'{name} is set under if __name__ == "__main__", which tests do not run. Set it outside that block'
        if name not in self.lost:
            return None
        return f"{name} is not defined, because cell {self.lost[name]} of {self.path} failed"

    def find_lost(self, name: str) -> object:
        """The module's __getattr__."""
        reason = self.why_lost(name)
        if not reason:
            raise AttributeError(f"{self.path} does not define {name}")
        import opcode
        asker = sys._getframe(1)
        if asker.f_code.co_code[asker.f_lasti] != opcode.opmap["IMPORT_FROM"]:
            raise AttributeError(reason)
        return stand_in(reason)

    def run(self) -> None:
        os.environ.setdefault("MPLBACKEND", "Agg")
        vars(builtins).update(display=lambda *values, **options: print(*values, sep="\n"), _write_file=write_file,
                              get_ipython=IdleShell)
        if self.is_program:
            return self.run_cells()
        if self.seconds:
            self.names["__name__"] = os.path.splitext(os.path.basename(self.path))[0]
            sys.modules.setdefault(str(self.names["__name__"]), sys.modules["__main__"])
            sys.path.append(os.getcwd())
        with without_streams():
            self.run_cells()
        self.names.setdefault("__getattr__", self.find_lost)
        # A thread that a cell left running must not keep the trial waiting.
        if self.seconds:
            self.note("done", 0)
            os._exit(0)
