"""Calls a grader.py, whose source arrives on standard input and never lies on disk.

The shim starts as the container's root and at once keeps only a saved user id and a file
system group id that are the grader's. The kernel resets both on exec, so whatever the grader
starts, by whatever means, is the student and nothing more.

It imports as little as it can, since it runs once for every submission.
"""
import _posixsubprocess
import _signal  # type: ignore[import]
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

STUDENT, GRADER = 1000, 1001
RESULT_FD = 3
GRADER_PATH = sys.argv.pop()
Module = type(sys)


class GradingResult:
    def __init__(self, score: float, max_score: float = 100.0, feedback: str = "", error: str = "") -> None:
        self.score = score
        self.max_score = max_score
        self.feedback = feedback
        self.error = error

    def to_dict(self) -> "dict[str, object]":
        return {name: getattr(self, name) for name in ("score", "max_score", "feedback", "error")}

    def is_valid(self) -> bool:
        texts = isinstance(self.feedback, str) and isinstance(self.error, str)
        return texts and 0 <= self.score <= self.max_score

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GradingResult) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"GradingResult({self.to_dict()})"


def become_student() -> None:
    os.setresgid(STUDENT, STUDENT, STUDENT)
    os.setresuid(STUDENT, STUDENT, STUDENT)
    os.dup2(0, RESULT_FD, inheritable=False)
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)


def become_grader() -> None:
    os.setresgid(STUDENT, STUDENT, GRADER)
    os.setresuid(STUDENT, STUDENT, GRADER)
    if os.environ.pop("GRADESPOOL_PRIVATE", ""):
        import ctypes
        ctypes.CDLL(None).setfsgid(GRADER)
    os.set_inheritable(RESULT_FD, False)
    os.register_at_fork(after_in_child=become_student)
    # As PID 1, this process receives only the signals that it has handlers for.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)


class Orphans:
    """PID 1 inherits them, and once dead they count against the limit on processes until it waits for them.

    It must not wait for the grader's own children, whose status would be lost, so it notes each start.
    """

    def __init__(self) -> None:
        self.own: "set[int]" = set()
        self.starting: "list[None]" = []
        for name in ("fork", "forkpty", "posix_spawn", "posix_spawnp", "system"):
            if hasattr(os, name):
                setattr(os, name, self.noting(getattr(os, name)))
        _posixsubprocess.fork_exec = self.noting(_posixsubprocess.fork_exec)

    def noting(self, start: "Callable[..., Any]") -> "Callable[..., Any]":
        def noted(*arguments: object, **options: object) -> object:
            if os.getpid() == 1:
                self.bury()
            self.starting.append(None)
            try:
                result = start(*arguments, **options)
                self.own.add(result[0] if isinstance(result, tuple) else result)
                return result
            finally:
                self.starting.pop()
        return noted

    def bury(self) -> None:
        try:
            with open("/proc/1/task/1/children", "rb") as listing:
                children = set(map(int, listing.read().split()))
            # Another thread may have started one of them, and not yet noted it.
            for orphan in () if self.starting else children - self.own:
                os.waitpid(orphan, os.WNOHANG)
        except OSError:
            pass  # the grader would take it for a failure of the student's program


def load_grader(source: bytes) -> "dict[str, object]":
    result = sys.modules["result"] = Module("result")
    setattr(result, "GradingResult", GradingResult)
    grader = sys.modules["grader"] = Module("grader")
    grader.__file__ = GRADER_PATH
    sys.path.append(os.path.dirname(GRADER_PATH))
    exec(compile(source, GRADER_PATH, "exec"), vars(grader))
    return vars(grader)


def encode(result: object) -> bytes:
    """Four fields with a NUL between them."""
    if not isinstance(result, GradingResult):
        sys.exit(f"grade_submission returned {result!r:.200}, which is not a GradingResult")
    if not isinstance(result.feedback, str) or not isinstance(result.error, str):
        sys.exit("the feedback and the error of a GradingResult must be strings")
    fields = (repr(float(result.score)), repr(float(result.max_score)), result.error, result.feedback)
    return b"\0".join(field.replace("\0", "\u2400").encode(errors="replace") for field in fields)


def main() -> None:
    # The working folder is the student's, so nothing may be imported from it by accident.
    sys.path[:] = [folder for folder in sys.path if folder]
    become_grader()
    source = sys.stdin.buffer.read()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    only_check = sys.argv.pop() == "check"
    if only_check:
        compile(source, GRADER_PATH, "exec")
        return
    Orphans()
    grade_submission = load_grader(source).get("grade_submission")
    if not callable(grade_submission):
        sys.exit("grader.py defines no function grade_submission")
    answer = encode(grade_submission(os.getcwd()))
    with open(RESULT_FD, "wb") as channel:
        channel.write(answer)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


main()
