"""One task in each grader format: build it, and run it once for each case, which has an argument and an output."""
import textwrap

from helpers import suite

# As staff write it: each case has a timeout, and nothing more.
JUDGE = """
import subprocess, tempfile
def passes(folder, argument, expected):
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run([*RUN, argument], cwd=folder, stdout=output, timeout=TIMEOUT)
        except (subprocess.TimeoutExpired, OSError):
            return False
        output.seek(0)
        return done.returncode == 0 and output.read(1000).decode(errors="replace").strip() == expected
def judge(folder):
    subprocess.run(BUILD, cwd=folder)
    return [passes(folder, *case) for case in CASES.items()]
"""
GRADER_PY = """
from result import GradingResult
def grade_submission(path):
    marks = judge(path)
    return GradingResult(sum(marks), len(marks))
"""
RUN_AUTOGRADER = """
import json
tests = [{"name": name, "score": int(mark), "max_score": 1} for name, mark in zip(CASES, judge("submission"))]
json.dump({"tests": tests}, open("results/results.json", "w"))
"""
COMMANDS = {"make": (["make", "-s"], ["./main"]), "python": (["true"], ["python3", "main.py"]),
            "cmake": (["sh", "-c", "cmake -B build && make -C build"], ["build/main"])}
FORMATS = ["suite", "grader.py", "gradescope"]


def task(form, kind, cases, seconds=5, **keys):
    if form == "suite":
        return suite(*({"name": name, "args": [name], "stdout": output} for name, output in cases.items()),
                     **{"build": kind, "limits": {"time": f"{seconds}s", "wall": f"{seconds}s"}} | keys)
    code = f"BUILD, RUN = {COMMANDS[kind]!r}\nCASES, TIMEOUT = {cases!r}, {seconds}\n" + textwrap.dedent(JUDGE)
    if form == "grader.py":
        return {"grader.py": code + GRADER_PY}
    return {"run_autograder": "#!/usr/bin/python3\n" + code + RUN_AUTOGRADER}
