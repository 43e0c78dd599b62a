"""Prints what a generator function yields, as JSON. Arguments: FILE FUNCTION."""
import contextlib
import json
import os
import runpy
import sys

path, function = sys.argv[1:]
sys.path[0] = os.path.dirname(os.path.abspath(path))
with contextlib.redirect_stdout(sys.stderr):
    tests = list(runpy.run_path(path)[function]())
print("[" + ",\n".join(map(json.dumps, tests)) + "]")
