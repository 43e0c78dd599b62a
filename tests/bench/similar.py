"""`gradectl similar --local` on generated classes: its time, its memory, and how well it ranks the copies.

SIMILAR_PEER may hold the command of another tool, which takes files and prints the same lines of JSON.
"""
import itertools
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GRADECTL = Path(__file__).resolve().parents[2] / "build/gradectl"
OURS = [str(GRADECTL), "similar", "--local", "--json"]
COPIED_SHARE = 0.1

# Everybody solves the same eight tasks, and chooses among the same ways to write each step. The first are commonest.
TASKS = ["total", "largest", "count_even", "spread", "checksum", "longest_run", "balance", "mode"]
STARTER = '#include <stdio.h>\n\nint read_all(int *values) {\nint n = 0;\nwhile (scanf("%d", &values[n]) == 1) {\n' \
          'n++;\n}\nreturn n;\n}\n'
LOOPS = ["for (int I = 0; I < N; I++) {\nBODY}\n", "int I = 0;\nwhile (I < N) {\nBODYI++;\n}\n",
         "for (int I = N - 1; I >= 0; I--) {\nBODY}\n", "int I;\nfor (I = 0; I != N; ++I) {\nBODY}\n"]
VALUES = ["A[I]", "R", "T", "I", "N", "abs(A[I])", "*(A + I)", "A[0]", "A[N - 1]", "(R + T)"]
NUMBERS = ["0", "1", "2", "10", "3", "100", "7", "255", "31", "1000"]
NAMES = {"A": ["a", "values", "arr", "data", "nums"], "N": ["n", "count", "size", "len"], "I": ["i", "j", "k", "idx"],
         "R": ["result", "res", "ans", "r", "out"], "T": ["tmp", "t", "cur", "prev", "best"]}


def choose(rng, choices):
    return rng.choices(choices, [1 / place for place in range(1, len(choices) + 1)])[0]


def expression(rng):
    return f"{choose(rng, VALUES)} {choose(rng, '+-*%/')} {choose(rng, choose(rng, [NUMBERS, VALUES]))}"


def statement(rng):
    plain = f"{choose(rng, 'RT')} {choose(rng, ['=', '+=', '-='])} {expression(rng)};\n"
    test = f"{choose(rng, VALUES)} {choose(rng, ['>', '==', '<', '!=', '>='])} {choose(rng, NUMBERS)}"
    return choose(rng, [plain, f"if ({test}) {{\n{plain}}}\n", f"if ({test}) {{\ncontinue;\n}}\n{plain}"])


def function(rng, name):
    body = "".join(statement(rng) for _ in range(rng.randint(1, 3)))
    guard = choose(rng, ["", "if (N == 0) {\nreturn 0;\n}\n", 'if (N < 1) {\nputs("empty");\nreturn -1;\n}\n'])
    loop = choose(rng, LOOPS).replace("BODY", body)
    return f"int {name}(int *A, int N) {{\n{guard}int R = 0;\nint T = {choose(rng, NUMBERS)};\n{loop}return R;\n}}\n"


def written(functions, names):
    return STARTER + re.sub(r"\b[ANIRT]\b", lambda found: names[found[0]], "\n".join(functions))


def disguised(rng, functions):
    """Renamed, and with each other disguise by the toss of a coin."""
    functions = list(functions)
    if rng.random() < 0.5:
        functions += [function(rng, f"helper{number}") for number in range(rng.randint(1, 4))]
    if rng.random() < 0.5:
        unused = (f";\nint spare{n} = {n};\n" if rng.random() < 0.4 else ";\n" for n in itertools.count())
        functions = [re.sub(";\n", lambda _: next(unused), each) for each in functions]
    if rng.random() < 0.5:
        for place in rng.sample(range(len(TASKS)), 2):
            functions[place] = function(rng, TASKS[place])
    if rng.random() < 0.5:
        rng.shuffle(functions)
    text = written(functions, {letter: f"{letter.lower()}{rng.randrange(99)}" for letter in NAMES})
    if rng.random() < 0.5:
        text = text.replace(" {\n", "\n{ /* next step */\n").replace(" = ", "=")
    return text


def write_class(folder, size, all_same=False):
    """Returns the files, and the pairs of an original and its copy."""
    rng, paths, copies = random.Random(size), [], set()
    while len(paths) < size:
        rng = random.Random(0) if all_same else rng
        functions = [function(rng, task) for task in TASKS]
        texts = [written(functions, {letter: choose(rng, names) for letter, names in NAMES.items()})]
        if not all_same and rng.random() < COPIED_SHARE and len(paths) + 1 < size:
            texts.append(disguised(rng, functions))
            copies.add(frozenset(f"{len(paths) + step}.c" for step in (0, 1)))
        for text in texts:
            paths.append(f"{len(paths)}.c")
            (folder / paths[-1]).write_text(text)
    return paths, copies


def quality(scores, copies, pairs):
    """AUC and average precision. Pairs that are not listed score 0, and equal scores share a rank."""
    ranks = {0: [0, pairs - len(scores)]}
    for pair, score in scores:
        ranks.setdefault(score, [0, 0])[pair not in copies] += 1
    missed = len(copies) - sum(hits for hits, _ in ranks.values())
    ranks[0] = [ranks[0][0] + missed, ranks[0][1] - missed]
    area = precision = found = false = 0
    for _, (hits, others) in sorted(ranks.items(), reverse=True):
        found, false = found + hits, false + others
        area += hits * (pairs - len(copies) - false + others / 2)
        precision += hits * found / (found + false)
    return area / len(copies) / (pairs - len(copies)), precision / len(copies)


def measure(title, command, folder, paths, copies):
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as usage:
        start = time.monotonic()
        # A child of this process would start with its peak of memory.
        subprocess.run(["time", "-o", usage.name, "-f", "%U %S %M", *command, *paths], cwd=folder, stdout=output,
                       check=True)
        seconds = time.monotonic() - start
        user, system, kib = map(float, usage.read().split())
        output.seek(0)
        scores = [(frozenset((line["a"], line["b"])), line["score"]) for line in map(json.loads, output)]
    figures = f"{seconds:6.2f} s, {user + system:6.2f} s of CPU, {kib / 1024:5.0f} MiB"
    if copies:
        figures += ", AUC %.4f, average precision %.3f" % quality(scores, copies, len(paths) * (len(paths) - 1) // 2)
    print(f"{len(paths):6} {title:18} {figures}", flush=True)


def main():
    for size in map(int, sys.argv[1:] or (150, 1500, 15000)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            material = write_class(folder, size)
            measure("gradectl", OURS, folder, *material)
            if size <= 1500:
                measure("gradectl --all", OURS + ["--all"], folder, *material)
            if size <= 1500 and os.environ.get("SIMILAR_PEER"):
                measure("peer", shlex.split(os.environ["SIMILAR_PEER"]), folder, *material)
            measure("all the same", OURS, folder, *write_class(folder, size, all_same=True))


if __name__ == "__main__":
    main()
