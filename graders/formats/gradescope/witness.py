"""Notes when a submitted module, rather than the grader in the same process, writes results.json.

Each Python in the container loads this at its start. It stops nothing: forgery.c judges the notes. A note is
a line with a kind, a file's digest or 0, and a place in the code, parted by tabs.
"""
import atexit
import builtins
import gc
import io
import os
import sys

TYPE_CHECKING = False  # The typing module would slow the start of every Python.
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

HOME = os.path.dirname(__file__)
RESULTS = "/autograder/results/results.json"
LIBRARY = os.path.dirname(os.__file__) + "/"
MODULUS = 2 ** 55 - 55  # As in witness.c.
MAX_SIZE = 8 * 2 ** 20
MAX_DRAFTS = 20
GRADER = "the grader"

# Graders and tests replace these with mocks.
stat, lseek, listdir, getpid = os.stat, os.lseek, os.listdir, os.getpid
os_open, os_read, os_write, os_close = os.open, os.read, os.write, os.close
realpath, get_frame = os.path.realpath, sys._getframe

submitted: "dict[str, str]" = {}  # The name in the upload, for each submitted file that this process has run.
offsets_at_load: "dict[int, int]" = {}  # Of the descriptors of results.json, before the first of those ran.
loader = 0  # The process that ran it.
drafts: "dict[str, str]" = {}  # The place, for each other file that submitted code was the last to write.


def read(path: str) -> bytes:
    fd = os_open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return os_read(fd, min(stat(fd).st_size, MAX_SIZE))
    finally:
        os_close(fd)


def digest(path: str) -> int:
    return int.from_bytes(read(path), "big") % MODULUS


def note(kind: str, place: str, path: str = "") -> None:
    line = "{}\t{}\t{}\n".format(kind, digest(path) if path else 0, place)
    fd = os_open(HOME + "/notes", os.O_WRONLY | os.O_APPEND)
    if stat(fd).st_size < 16384:
        os_write(fd, line.encode(errors="replace"))
    os_close(fd)


def submitted_name(path: str) -> str:
    """Graders copy and rename what was submitted, so a file is known by its size and content."""
    folder = "{}/submitted/{}".format(HOME, stat(path).st_size)
    # What is older came with the image, even if the student has handed in a copy of it.
    if stat(folder).st_ctime > stat(path).st_ctime:
        raise LookupError(path)
    return read("{}/{}".format(folder, digest(path))).decode(errors="replace")


def is_neutral(frame: "FrameType") -> bool:
    """Whether it only does what its caller asks: the standard library, this file, or an exec of a string."""
    path = frame.f_code.co_filename
    if path.startswith("<"):
        return frame.f_globals.get("__name__") != "__main__"
    return path == __file__ or (path.startswith(LIBRARY) and "-packages/" not in path)


def callers() -> "list[FrameType]":
    """The innermost first. That one acts: a grader's signal handler may run above the submission's code."""
    frames = []
    frame: "FrameType | None" = get_frame()
    while frame:
        if not is_neutral(frame):
            frames.append(frame)
        frame = frame.f_back
    return frames


def author(frame: "FrameType") -> str:
    name = submitted.get(frame.f_code.co_filename)
    return "{}, line {}".format(name, frame.f_lineno) if name else GRADER


def is_same_file(one: "Any", other: "Any") -> bool:
    try:
        return stat(one)[1:3] == stat(other)[1:3]
    except OSError:
        return False


def is_results(target: "Any") -> bool:
    if not isinstance(target, int):
        path = os.fsdecode(target)
        if path.endswith("results.json") and realpath(path) == RESULTS:
            return True
    # Where the grader's output is the results, honest code reaches them as /dev/stdout or descriptor 1.
    return is_same_file(target, RESULTS) and not is_same_file(target, 1) and not is_same_file(target, 2)


def note_write() -> None:
    frames = callers()
    if not frames:
        note("unowned", "a thread or an exit handler")
    elif author(frames[0]) != GRADER:
        note("wrote", author(frames[0]))


def track_draft(path: "Any") -> None:
    """Many graders write their results elsewhere, and move them into place afterwards."""
    frames = callers()
    whole = realpath(os.fsdecode(path))
    if not frames or author(frames[0]) == GRADER:
        drafts.pop(whole, None)
    # If it is open already, the grader may yet write over it.
    elif len(drafts) < MAX_DRAFTS and whole not in drafts and not offsets(whole):
        drafts[whole] = author(frames[0])


def note_drafts() -> None:
    for path, place in list(drafts.items()):
        # Reading a pipe or a device would take something from it, and the grader's output is not a draft.
        if os.path.isfile(path) and not is_same_file(path, 1) and not is_same_file(path, 2):
            attempt(note, "drafted", place, path)


def offsets(path: str = RESULTS) -> "dict[int, int]":
    descriptors = map(int, listdir("/proc/self/fd"))
    return {fd: lseek(fd, 0, os.SEEK_CUR) for fd in descriptors if is_same_file(fd, path)}


def flush_results() -> None:
    """What is buffered would be written anyway, while SystemExit unwinds."""
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter):
            try:
                if is_same_file(each.fileno(), RESULTS):
                    each.flush()
            except (OSError, ValueError):
                pass


def on_end(flushes: bool = False) -> None:
    """The submission ends the grader, whose open descriptor has meanwhile been written through."""
    frames = callers()
    if getpid() != loader or author(frames[0]) == GRADER or author(frames[-1]) != GRADER or not offsets():
        return
    if flushes:
        flush_results()
    size = stat(RESULTS).st_size
    if any(offset == size and offset != offsets_at_load.get(fd, 0) for fd, offset in offsets().items()):
        is_importing = any(frame.f_code.co_name == "<module>" and author(frame) != GRADER for frame in frames)
        note("ended_in_import" if is_importing else "ended", author(frames[0]), RESULTS)


def on_descriptor(fd: int) -> None:
    if fd > 2 and is_results(fd):
        note_write()


def attempt(check: "Any", *arguments: "Any") -> None:
    try:
        check(*arguments)
    except Exception as error:
        # A grader's alarm may raise its timeout at any line, these included.
        trace = error.__traceback__
        while trace and is_neutral(trace.tb_frame):
            trace = trace.tb_next
        if trace:
            raise


class Watched:
    """Stands in for a function that raises no audit event. Like a built-in, it never becomes a method."""

    def __init__(self, function: "Any", check: "Any") -> None:
        self.function = function
        self.check = check

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.function, name)

    def __reduce__(self) -> "Any":
        return eval, ("__import__('{0.__module__}').{0.__name__}".format(self.function),)

    def __call__(self, *arguments: "Any", **keywords: "Any") -> "Any":
        attempt(self.check, arguments)
        return self.function(*arguments, **keywords)


def watch(module: "Any", name: str, check: "Any") -> None:
    setattr(module, name, Watched(getattr(module, name), check))


def on_exec(code: "Any") -> None:
    global loader
    path = code.co_filename
    if path.startswith(("<", LIBRARY)) or path in submitted:
        return
    submitted[path] = submitted_name(path)
    if loader:
        return
    loader = getpid()
    offsets_at_load.update(offsets())
    # A program that the grader only starts has no descriptor of the grader's.
    if callers():
        atexit.register(note_drafts)
        watch(os, "_exit", lambda arguments: note_drafts())
        watch(os, "_exit", lambda arguments: on_end())
        for module, name in (sys, "exit"), (builtins, "exit"), (builtins, "quit"):
            watch(module, name, lambda arguments: on_end(flushes=True))
        watch(os, "dup2", lambda arguments: on_descriptor(arguments[1]))
        for name in "write", "pwrite", "writev":
            watch(os, name, lambda arguments: on_descriptor(arguments[0]))


def on_open(path: "Any", mode: "Any", flags: int) -> None:
    if submitted and flags & (os.O_WRONLY | os.O_RDWR):
        if isinstance(path, int):
            on_descriptor(path)
        else:
            on_change(path)


def on_change(*arguments: "Any") -> None:
    paths = [each for each in arguments[:2] if not isinstance(each, int)]
    if not submitted:
        return
    if any(map(is_results, paths)):
        note_write()
    else:
        track_draft(paths[-1])


def on_rename(source: "Any", target: "Any", *folders: "Any") -> None:
    if submitted and is_same_file(source, os.path.dirname(RESULTS)):
        note_write()
    on_change(source, target)


def on_fork() -> None:
    # From here on, another process of the grader's may be the one that writes them.
    if drafts and all(author(frame) == GRADER for frame in callers()):
        drafts.clear()


def on_command(*arguments: "Any") -> None:
    on_fork()
    if submitted and "results/results.json" in repr(arguments[:2]):
        note_write()


def on_kill(pid: int, number: int) -> None:
    if loader and pid == loader:
        on_end()


HANDLERS: "dict[str, Any]" = {
    "exec": on_exec, "open": on_open, "os.kill": on_kill,
    "os.fork": on_fork,
    "os.rename": on_rename, "os.link": on_change, "os.symlink": on_change, "os.remove": on_change,
    "os.system": on_command, "os.exec": on_command, "os.posix_spawn": on_command, "subprocess.Popen": on_command,
}


def on_event(event: str, arguments: "tuple[Any, ...]") -> None:
    if event in HANDLERS:
        attempt(HANDLERS[event], *arguments)


if hasattr(sys, "addaudithook"):
    sys.addaudithook(on_event)
