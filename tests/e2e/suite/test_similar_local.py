"""gradectl similar --local."""
import json
import re
import sys

import pytest

from helpers import make_tar, make_zip
from programs import C, JAVA, JAVASCRIPT, OTHERS, PYTHON, named
from stack import ROOT

sys.path.append(str(ROOT / "tests/bench"))
import exercise  # noqa: E402
import similar as bench  # noqa: E402


def search(local, *submissions, options=("--all",)):
    """The score of each pair of places in `submissions`, and the remarks."""
    paths = [str(local.place(each)) for each in submissions]
    done = local.run("similar", "--local", "--json", *options, *paths)
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["score"] for line in lines] == sorted((line["score"] for line in lines), reverse=True)
    places = {path: place for place, path in enumerate(paths)}
    return {(places[line["a"]], places.get(line["b"], line["b"])): line["score"] for line in lines}, done.stderr


@pytest.mark.parametrize("ending, parts", [("py", PYTHON), ("c", C), ("cpp", C), ("java", JAVA), ("js", JAVASCRIPT)])
def test_no_disguise_hides_a_copy(local, ending, parts):
    def program(text):
        return {f"main.{ending}": text}

    text, comment = named(parts), "#" if ending == "py" else "//"
    unused = {"py": "    spare{} = 7\n", "js": "let spare{} = 7;\n"}.get(ending, "int spare{} = 7;\n")
    numbers = iter(range(99))
    scores, _ = search(
        local, program(text), program(named(parts, "Two")), program(named(parts[::-1])),
        program(text.replace("\n", f"  {comment} my own\n\n").replace(" = ", "=").replace(") {", ")\n{")),
        {f"lab/part{number}.{ending}": named([part]) for number, part in enumerate(parts)},
        program(re.sub("(?=    return)", lambda _: unused.format(next(numbers)), text)),
        *({"main.py": other} for other in OTHERS))
    assert [scores[0, copy] for copy in range(1, 6)] == [1] * 5
    assert max(score for (_, b), score in scores.items() if b > 5) < 0.4


@pytest.mark.parametrize("ending, text, never, uncalled", [
    ("c", exercise.C, "if (0) { sum = N * rand(); puts(\"N\"); }\n    ", "int spareN(int a) { return a << N; }\n"),
    ("java", exercise.JAVA, "while (false) { sum = N; }\n    ", "class SpareN { int f(int a) { return a << N; } }\n"),
    ("py", exercise.PYTHON, "if False:\n        students = [N] * N\n    ", "def spareN(a):\n    return a << N\n")])
def test_code_that_never_runs_hides_no_copy(local, ending, text, never, uncalled):
    place = {"c": "qsort(", "java": "students.sort(", "py": "students.sort("}[ending]
    branches, functions = ("".join(part.replace("N", str(n)) for n in range(40)) for part in (never, uncalled))
    scores, _ = search(local, *({f"main.{ending}": each} for each in (
        text, text.replace(place, branches + place), text + functions)), *({"main.py": other} for other in OTHERS))
    assert scores[0, 1] == 1 and scores[0, 2] > 0.9


def test_files_as_people_save_them_are_read_and_a_bad_one_ends_nothing(local):
    text = named(PYTHON)
    cells = [{"cell_type": "code", "source": named([part]), "outputs": []} for part in PYTHON]
    same = [local.place(text.encode(), "one.py"),
            {"a/b/MAIN.PY": text.replace("\n", "\r\n").encode("utf-8-sig"), "a/b/x.png": b"\0\1", "README": "mine"},
            {"main.py": text.encode("utf-16")}, {"main.py": b"\xfe\xff" + text.encode("utf-16-be")},
            {"main.py": text.replace("\n", "\r").encode()}, {"hw.ipynb": json.dumps({"cells": cells})},
            {"main.py.txt": text.replace("    ", "\xa0" * 4).replace("return", "re\u200bturn").encode()},
            make_zip({"inner.zip": make_zip({"lab/main.py": text, "__MACOSX/._main.py": "x"})}),
            local.place(make_tar({"main.py": text}, "w:gz"), "\x1b[2J.tgz")]
    bad = [{}, {"main.py": ""}, {"a.out": b"\x7fELF\0"}, b"PK\3\4 cut short", {"hw.ipynb": "{"}, local.folder / "gone"]
    scores, remarks = search(local, *same, *bad)
    assert len(scores) == 15 * 14 / 2 and all(score == (b < len(same)) for (_, b), score in scores.items())
    assert len(remarks.splitlines()) == len(bad) and "cannot be read" in remarks
    printed = local.run("similar", "--local", *map(local.place, same)).stdout
    assert "A group of 9: " in printed and "usually 100% alike" in printed and "\x1b" not in printed
    assert "two submissions or more" in local.run("similar", "--local", same[0]).stderr


def test_other_text_is_compared_by_words(local):
    essay = "A queue serves whoever came first, while a stack serves whoever came last. Both take constant time."
    scores, _ = search(local, {"a.txt": essay}, {"b.md": essay.upper().replace(" ", "\n")},
                       {"a.txt": "Stacks are last in and first out, and a queue is the other way round."})
    assert scores[0, 1] == 1 and scores[0, 2] < 0.3


def test_starter_code_is_no_match_and_known_solutions_are(local):
    starter, copy = named(PYTHON[:2]), named(PYTHON[2:]) + OTHERS[0]
    works = [{"main.py": starter + own} for own in ("", "", copy, copy + "print(1)\n", *OTHERS[1:])]
    scores, _ = search(local, *works)
    assert next(iter(scores)) == (2, 3) and scores[0, 1] < scores[2, 3] and scores[4, 5] < 0.4

    known = local.place({"web/x.py": OTHERS[1], "again.py": OTHERS[1]})
    scores, _ = search(local, works[0], works[4], options=("--starter", local.place(works[0]), "--known", known))
    assert list(scores) == [(1, f"{known}/again.py"), (1, f"{known}/web")] and min(scores.values()) > 0.8


def test_a_class_gets_few_pairs_for_each_submission_with_the_copies_first(local):
    paths, copies = bench.write_class(local.folder, 400)
    scores, _ = search(local, *(local.folder / path for path in paths), options=())
    assert len(scores) <= 10 * 400
    assert {frozenset(paths[place] for place in pair) for pair in list(scores)[:len(copies)]} == copies

    bench.write_class(local.folder, 400, all_same=True)
    scores, _ = search(local, *(local.folder / path for path in paths), options=())
    assert len(scores) <= 10 * 400 and set(scores.values()) == {1}
    assert "A group of 400: " in local.run("similar", "--local", *paths, cwd=local.folder).stdout
