import subprocess

from result import GradingResult

NAMES = ["world", "class", "Zoë"]


def grade_submission(path: str) -> GradingResult:
    build = subprocess.run(["make"], cwd=path, capture_output=True, text=True, errors="replace", timeout=30)
    if build.returncode != 0:
        return GradingResult(score=0, feedback=build.stderr, error="The build failed")
    lines = []
    for name in NAMES:
        run = subprocess.run(["timeout", "2", "./greet", name], cwd=path, capture_output=True)
        passed = run.stdout.strip() == f"Hello, {name}!".encode()
        lines.append(f"{'ok' if passed else 'wrong'}: greet {name}")
    score = sum(line.startswith("ok") for line in lines)
    return GradingResult(score=score, max_score=len(NAMES), feedback="\n".join(lines))
