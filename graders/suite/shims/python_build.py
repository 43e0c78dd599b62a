"""Checks the syntax of a script."""
import os
import sys


def check_syntax(path: str) -> None:
    with open(path, "rb") as file:
        source = file.read()
    try:
        compile(source, path, "exec")
    except (SyntaxError, ValueError) as error:
        sys.path[:] = [folder for folder in sys.path if folder.startswith("/") and not folder.startswith("/work")]
        import traceback
        sys.exit("".join(traceback.format_exception_only(type(error), error)))


check_syntax(sys.argv[1])
# Shutting down would take longer than the check.
os._exit(0)
