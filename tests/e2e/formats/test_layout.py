"""Which folders and archives reach a grader that names its own paths."""
import pytest

from helpers import make_tar, make_zip

pytestmark = pytest.mark.promise_6

MAVEN = "src/main/java/lab/A.java"
TARBALL = make_tar({"main.c": ""}, "w:gz")
WRAPPED_TARBALL = make_tar({"lab/main.c": ""}, "w:gz")

# The rest of the script is read for what it names, and never runs.
LISTS = """#!/bin/sh
(cd submission; find . -type f) | cut -c3- | sort
echo '{"score": 0}' >results/results.json
exit
"""
LISTS_IN_PYTHON = """
import os
from result import GradingResult
def grade_submission(folder):
    found = [os.path.relpath(os.path.join(place, name)) for place, _, names in os.walk(".") for name in names]
    return GradingResult(0, feedback=" ".join(sorted(found)))
"""


def arrives(local, script, own, upload, name=None):
    return local.grade({"run_autograder": LISTS + script} | own, upload, name)["log"].split()


@pytest.mark.parametrize("script, own, kept", [
    ("javac src/main/java/lab/*.java", {}, MAVEN),
    ("cp -r /autograder/submission/* .; sh build", {"pom.xml": "", "src/test/java/lab/ATest.java": ""}, MAVEN),
    ("cp -r /autograder/submission/src /autograder/source/; javac $(find . -name '*.java')", {"src/T.java": ""}, MAVEN),
    ("cp -r ../submission/. .", {"src/main/java/.keep": ""}, MAVEN),
    ("javac Test.java", {"Test.java": "import lab.A;"}, "lab/A.java"),
    ("python3 run.py", {"run.py": "from hw1 import calc\nFILES = ['calc.py']"}, "hw1/calc.py"),
    ("python3 -m hw1.calc", {}, "hw1/calc.py"),
    ("cd hw1 && gcc main.c", {}, "hw1/main.c"),
    ("cp -r /autograder/submission/* .", {"solution/hw1/calc.py": ""}, "hw1/calc.py"),
    ("cd hw1", {"packed.js": "cp " * 40000, "long.py": "self.check(a.b)\n" * 7000}, "hw1/main.c"),
    ("make -C hw1", {}, "hw1/Makefile"),
    ('TO=$(mktemp -d)\ncp -r /autograder/submission/* "$TO"\ncd "$TO/hw1"', {}, "hw1/main.c"),
    ("python3 run.py", {"run.py": 'Path("/autograder/submission")/"hw1"/"calc.py"'}, "hw1/calc.py"),
    ("python3 run.py", {"run.py": "importlib.import_module('src.calc')"}, "src/calc.py"),
    ("python3 run.py", {"run.py": "os.chdir('hw1')"}, "hw1/calc.py"),
    ("node tests/run.js", {"tests/run.js": "require('../src/calc')"}, "src/calc.js"),
    ("python3 run.py", {"config.json": '{"files": ["src/calc.py"]}'}, "src/calc.py"),
    ("cd /autograder/submission/*/; make", {}, "ada/Makefile"),
    ("cp -r /autograder/submission/* .; cp Makefile hw1; cp -r tests hw1/tests; cd hw1", {}, "hw1/main.c"),
    ('IN=/autograder/submission\nmkdir -p src\ncp "$IN"/src/*.c src/\ngcc main.c', {}, "src/main.c"),
    ("cp -r /autograder/submission/* /autograder/source/\nmake", {"Makefile": "a: src/main.o", "src/lib.c": ""},
     "src/main.c"),
])
def test_a_folder_that_the_grader_names_stays_and_its_wrapping_comes_off(local, script, own, kept):
    assert arrives(local, script, own, make_zip({f"lab/{kept}": "x"})) == [kept]


@pytest.mark.parametrize("script, own, sent", [
    ("# students may zip hw1/main.c\necho 'Grading hw1/main.c'\necho testing hw1/ now; gcc *", {}, "hw1/main.c"),
    ("gcc -o hw1 $(ls); ./hw1; /autograder/submission/hw1", {}, "hw1/main.c"),
    ("make; /autograder/submission/hw1", {}, "hw1/Makefile"),
    ("cp /autograder/submission/main.c source/src/; cd source; gcc src/main.c", {"src/lib.c": ""}, "src/main.c"),
    ("cp /autograder/submission/* src 2>/dev/null; cd src; gcc *", {}, "src/main.c"),
    ("gcc /autograder/source/src/*.c $FILES", {"src/lib.c": ""}, "src/main.c"),
    ("mkdir hw1; cd hw1", {}, "hw1/main.c"),
    ("cp /autograder/submission/* src/main/java/lab/; mvn test", {"pom.xml": ""}, MAVEN),
    ("python3 run.py", {"run.py": "import shutil\nfor name in sent:\n    shutil.copy(name, 'hw1/')\nimport hw1.calc"},
     "hw1/calc.py"),
    ("python3 run.py", {"run.py": '"""Tests hw1/hw1.py."""\nimport hw1'}, "hw1/hw1.py"),
    ("python3 run.py main.py", {"run.py": "import queue"}, "queue/main.py"),
    ("python3 run.py", {"run.py": "TO = 'src/main/java/lab'\nfor name in sent:\n    shutil.copy(name, TO)"}, MAVEN),
    ('for f in A.java; do install "/autograder/submission/$f" "$to"; done; mvn -Dto=x src/main/java', {}, MAVEN),
    ("ln -s /autograder/submission hw1; cd hw1; make", {}, "hw1/Makefile"),
    ('TO="$(mktemp -d)/hw1"\ncp -r submission "$TO"\nmake -C "$TO"', {}, "hw1/main.c"),
    ("cp -r starter hw1; cd hw1; cp /autograder/submission/* .", {}, "hw1/main.c"),
    ("python3 run.py", {"run.py": "to = os.path.join(tmp, 'hw1')\nshutil.copytree(sent, to)"}, "hw1/main.c"),
    ("python3 run.py", {"run.py": "copytree(\n  sent,\n  str(tmp / 'hw1'),\n  ignore=skip('*.o'))"}, "hw1/main.c"),
    ("python3 run.py", {"run.py": "self.to = tmp / 'hw1'\nself.to.mkdir()"}, "hw1/main.c"),
    ("python3 run.py", {"run.py": "os.symlink(sent, 'hw1')\nrun('make', cwd='hw1')"}, "hw1/main.c"),
    ("node run.js", {"run.js": "require('/autograder/submission/calc')"}, "calc/calc.js"),
    ("cd /autograder/submission/*/; gcc /autograder/submission/main.c", {}, "ada/main.c"),
    ("TO=$A/hw1\ncp -r submission $TO\nTO=$A/key\ncp -r key $TO", {}, "hw1/main.c"),
    ("rsync -a \\\n /autograder/submission/ hw1 --exclude .git; cd hw1", {}, "hw1/main.c"),
    ("tar xf starter.tgz; cd hw1; cp /autograder/submission/* .", {}, "hw1/main.c"),
    ('stage() { cp -r /autograder/submission "$1"; }; stage hw1; cd hw1', {}, "hw1/main.c"),
    ("python3 run.py", {"run.py": "run(['cp', '-r', sent, 'hw1'])\nos.chdir('hw1')"}, "hw1/main.c"),
    ("python3 run.py", {"run.py": "NAME = 'hw1'\ncopytree(sent, Path(tmp)/NAME)\nimport hw1.calc"}, "hw1/calc.py"),
    ("true", {"README.md": "cd hw1", "hw1/main.c": ""}, "hw1/main.c"),
])
def test_a_folder_that_the_grader_mentions_for_its_own_reasons_comes_off(local, script, own, sent):
    assert arrives(local, script, own, make_zip({sent: "x"})) == [sent.split("/")[-1]]


@pytest.mark.parametrize("code, upload, files", [
    ("from Bag import Bag", {"Bag/Bag.py": "class Bag: pass"}, ["Bag.py"]),
    ("from bag import main", {"bag/bag.py": "def main(): pass", "bag/main.py": ""}, ["bag.py", "main.py"]),
    ("from bag import bag", {"bag/bag.py": "# bag.py\ndef add(): pass"}, ["bag/bag.py"]),
    ("from Bag.Bag import Bag", {"Bag/Bag.py": "class Bag: pass"}, ["Bag/Bag.py"]),
])
def test_an_import_that_a_file_satisfies_names_no_folder(local, code, upload, files):
    assert arrives(local, "python3 run.py", {"run.py": code}, make_zip(upload)) == files


def test_a_wildcard_may_mean_a_folder_inside_the_wrapping(local):
    upload = make_zip({"ada/notes.txt": "x", "ada/lab/Makefile": "x"})
    assert arrives(local, "cd /autograder/submission/*/; make", {}, upload) == ["lab/Makefile", "notes.txt"]


@pytest.mark.parametrize("script, upload, name, files", [
    ("tar xf handin.tar.gz; gcc main.c", TARBALL, "handin.tar.gz", ["handin.tar.gz"]),
    ("tar xf *.tar.gz", make_zip({"lab/a.tar.gz": TARBALL}), None, ["a.tar.gz"]),
    ("tar xf handin.tgz; cd lab; gcc main.c", WRAPPED_TARBALL, "handin.tgz", ["handin.tgz"]),
    ("tar xf handin.tgz; gcc main.c", WRAPPED_TARBALL, "handin.tgz", ["handin.tgz", "main.c"]),
    ("tar xf handin.tar.gz", TARBALL, "other.tar.gz", ["main.c"]),
    ("rm -f *.zip; unzip $tests.zip; zip -r upload.zip .", make_zip({"main.c": ""}), None, ["main.c"]),
], ids=["itself", "zipped", "folder inside", "wrapping inside", "another name", "the grader's own"])
def test_an_archive_stays_if_the_grader_unpacks_it(local, script, upload, name, files):
    assert arrives(local, script, {}, upload, name) == files


@pytest.mark.parametrize("code, own, arrived", [
    ('run(["gcc", "main.c"], cwd=os.path.join(folder, "src"))', {}, "src/main.c"),
    ('Path(folder) / "src" / "main.c"', {}, "src/main.c"),
    ('Path(folder)/"src"/"main.c"', {}, "src/main.c"),
    ('folder = os.path.join(folder, "src")', {}, "src/main.c"),
    ('run(f"gcc {folder}/src/main.c")', {}, "src/main.c"),
    ("pass", {"private/solution/src/main.c": ""}, "src/main.c"),
    ('run(["gcc", os.path.join(folder, "main.c"), "/assignment/src/main.c"])', {"src/main.c": ""}, "main.c"),
])
def test_a_grader_py_names_folders_too(local, code, own, arrived):
    report = local.grade({"grader.py": f"{LISTS_IN_PYTHON}    {code}\n"} | own, {"lab/src/main.c": "x"})
    assert report["feedback"] == arrived
