"""A property: what editors, IDEs and habits leave beside the work never changes its score."""
import random
from pathlib import PurePosixPath

import pytest

from helpers import suite
from projects import LANGUAGES

pytestmark = pytest.mark.promise_6

COPIES = ["{stem} - Copy{ending}", "{stem} - Kopie (2){ending}", "{stem} copy{ending}", "{stem} (1){ending}",
          "Copy of {stem}{ending}", "{stem} 2{ending}", "{stem}_old{ending}", "{stem}{ending}~", "{stem}{ending}.bak",
          "#{stem}{ending}#", ".{stem}{ending}.swp", "{stem} (Sam's conflicted copy 2026-01-01){ending}",
          ".history/{stem}_20260101120000{ending}", "Backup/{stem}{ending}", "old/{stem}{ending}",
          "lab - Copy/{stem}{ending}", ".ipynb_checkpoints/{stem}-checkpoint{ending}"]


def with_factor(files, factor):
    return {name: text if isinstance(text, bytes) else text.replace("FACTOR", str(factor))
            for name, text in files.items()}


def clutter(chance, language, is_anchored):
    """With no anchor, an IDE's sample has as good a claim as the work, or a better one."""
    ending = PurePosixPath(next(iter(language["work"]))).suffix
    pieces = [*language["own"], {"tempCodeRunnerFile" + ending: language["scrap"]}, {"report.pdf": b"%PDF"},
              *[language["sample"], {"scratch_1" + ending: language["scrap"]}] * is_anchored]
    files = {name: text for piece in chance.sample(pieces, 3) for name, text in piece.items()}
    for pattern in chance.sample(COPIES, 3):
        for name in chance.sample(list(language["work"]), chance.randint(1, 2)):
            path = PurePosixPath(name)
            files[pattern.format(stem=path.stem, ending=path.suffix)] = language["work"][name]
    return files


def assignment_for(language, anchor):
    tests = [{"stdin": "21\n", "stdout": "42", "points": 1}, {"call": "twice(21)", "returns": 42, "points": 2},
             {"source": {"forbid": {"loops": "any"}}, "points": 4}]
    keys = {"require": {"require": list(language["work"])}, "solution": {"solution": "right"}, "none": {}}[anchor]
    return suite(*tests, **keys) | {f"right/{name}": text for name, text in with_factor(language["work"], 2).items()}


def hold(local, name, seed, count):
    chance, language = random.Random(f"{name} {seed}"), LANGUAGES[name]
    for anchor in ("require", "solution", "none"):
        factors = [2 + number % 2 for number in range(count)]
        uploads = []
        for factor in factors:
            files = with_factor(clutter(chance, language, anchor != "none"), 5 - factor)
            files |= with_factor(language["work"], factor)
            folder = chance.choice(["", "", "lab 1/"])
            uploads.append({folder + path: text for path, text in files.items()} | {"README.md": ""})
        reports = local.grade_all(assignment_for(language, anchor), *uploads)
        for factor, upload, report in zip(factors, uploads, reports):
            assert report["score"] == (7 if factor == 2 else 4), (anchor, sorted(upload), report)


@pytest.mark.parametrize("language, count", [("python", 10), ("c", 4), ("node", 4)])
def test_clutter_changes_no_score(local, language, count):
    hold(local, language, 1, count)


@pytest.mark.slow
@pytest.mark.parametrize("language, count", [("python", 100), ("c", 40), ("cpp", 20), ("java", 8), ("node", 30)])
def test_much_clutter_changes_no_score(local, language, count):
    hold(local, language, 2, count)
