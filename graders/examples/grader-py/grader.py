import os
import subprocess

from result import GradingResult

NAMES = ["world", "class", "Zoë"]
MIB = 1024 * 1024


def run(command: "list[str]", seconds: int, processes: int) -> "tuple[bool, str]":
    """Whether it succeeded, and the start of its output.

    A program shares the grader's limits, and a grader that passes one gives no score. So each program gets lower
    limits of its own, and writes to a file, whose size can be limited, rather than to a pipe.
    """
    limits = ["prlimit", f"--as={256 * MIB}", f"--fsize={MIB}", "--nofile=32", f"--nproc={processes}"]
    with open(os.memfd_create("output"), "w+b") as output:
        try:
            done = subprocess.run(limits + command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                  timeout=seconds)
        except subprocess.TimeoutExpired:
            return False, f"It did not end within {seconds} seconds."
        return done.returncode == 0, os.pread(output.fileno(), 4096, 0).decode(errors="replace")


def grade_submission(path: str) -> GradingResult:
    built, log = run(["gcc", "-o", "greet", "greet.c"], seconds=30, processes=16)
    if not built:
        return GradingResult(score=0, feedback=log, error="The build failed")
    lines = []
    for name in NAMES:
        ended_well, output = run(["./greet", name], seconds=2, processes=1)
        passed = ended_well and output.strip() == f"Hello, {name}!"
        lines.append(f"{'ok' if passed else 'wrong'}: greet {name}")
    score = sum(line.startswith("ok") for line in lines)
    return GradingResult(score=score, max_score=len(NAMES), feedback="\n".join(lines))
