"""Arguments: `compile SOURCE...`, or `test` or `cover` and then the student's test files."""
import sys

# The framework is imported before the student's folder can offer a module of its name.
sys.path[:] = [folder for folder in sys.path if folder]

import glob  # noqa: E402
import importlib  # noqa: E402
import json  # noqa: E402
import marshal  # noqa: E402
import os  # noqa: E402
import threading  # noqa: E402
from inspect import CO_OPTIMIZED  # noqa: E402
from types import CodeType, FrameType  # noqa: E402
from typing import Any, Iterator  # noqa: E402

OUTPUT = "/work/.gradespool"
VERSION = f"{OUTPUT}/version"
# In the place of a path, so that no file of the student's is taken for one of these.
MARK = "<version>/"
reached: set[tuple[str, int]] = set()


def compile_version(paths: list[str]) -> None:
    import py_compile
    for path in paths:
        py_compile.compile(path, f"{VERSION}/{path}c", MARK + path, doraise=True)


def trace(frame: FrameType, event: str, argument: object) -> Any:
    code = frame.f_code
    if not code.co_filename.startswith(MARK):
        return None
    if event == "line" and code.co_flags & CO_OPTIMIZED:
        reached.add((code.co_filename, frame.f_lineno))
    return trace


def function_lines(code: CodeType) -> Iterator[tuple[int, str]]:
    """What runs on import needs no test, so it does not count."""
    is_function = code.co_flags & CO_OPTIMIZED and not code.co_name.startswith("<")
    if is_function and code.co_name != "main":
        lines = {line for _, _, line in code.co_lines() if line} - {code.co_firstlineno} or {code.co_firstlineno}
        yield from ((line, code.co_name) for line in lines)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from function_lines(constant)


def write_coverage() -> None:
    files = []
    for path in sorted(glob.glob(f"{VERSION}/**/*.pyc", recursive=True)):
        with open(path, "rb") as file:
            code = marshal.loads(file.read()[16:])
        lines = [{"line_number": line, "count": int((code.co_filename, line) in reached), "function_name": name}
                 for line, name in function_lines(code)]
        files.append({"file": code.co_filename, "lines": lines})
    with open(f"{OUTPUT}/coverage", "w") as report:
        json.dump({"files": files}, report)


def test(paths: list[str], covers: bool) -> int:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest = importlib.import_module("pytest")
    # A file that starts its own tests with no guard would do so on import, and then exit.
    setattr(importlib.import_module("unittest"), "main", lambda *arguments, **options: None)
    sys.path[:0] = [VERSION, f"{VERSION}/src", "/work"]
    if covers:
        threading.settrace(trace)
        sys.settrace(trace)
    status = pytest.main(["-c", "/dev/null", "--rootdir=/work", "-p", "no:cacheprovider", "-q", "--tb=short",
                          "--import-mode=append", f"--junitxml={OUTPUT}/report.xml", *paths])
    sys.settrace(None)
    if covers:
        write_coverage()
    return int(status)


if sys.argv[1] == "compile":
    compile_version(sys.argv[2:])
else:
    os._exit(test(sys.argv[2:], sys.argv[1] == "cover"))
