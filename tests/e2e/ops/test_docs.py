"""The examples in docs/ work as they are printed."""
import json
import os
import re
import shlex
import subprocess

import jsonschema
import pytest
import yaml

from course import Course, answer
from helpers import ANSWER_GRADER, write_files
from stack import PROGRAMS, ROOT

DOCS = ROOT / "docs"


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```$", text, re.M | re.S)


def file_name(code):
    return code.split()[1]


def examples():
    for section in (DOCS / "assignment.md").read_text().split("\n## "):
        title = section.split("\n")[0]
        if files := {file_name(code): code for _, code in blocks(section)}:
            yield pytest.param(files, id=title, marks=[pytest.mark.slow] * (title == "Web pages"))


@pytest.mark.parametrize("files", examples())
def test_each_example_of_the_reference_passes_its_check_and_the_schema(local, files):
    done = local.check(files)
    assert done.returncode == 0 and not re.search("note|warning", done.stdout), done.stdout + done.stderr
    jsonschema.validate(yaml.safe_load(files["assignment.yaml"]),
                        json.loads((DOCS / "assignment.schema.json").read_text()))


def test_the_reference_names_every_key():
    reference = (DOCS / "assignment.md").read_text()
    keys = set(re.findall(r'"([a-z_]+)": \{\s*"description"', (DOCS / "assignment.schema.json").read_text()))
    assert len(keys) > 60 and [key for key in keys if not re.search(rf"[`{{]{key}\b", reference)] == []


def test_the_tutorial_prints_what_it_says(stack, tmp_path):
    environment = os.environ | stack.environment() | {"PATH": f"{PROGRAMS}:/usr/bin:/bin"}
    commands = 0
    for language, code in blocks((DOCS / "tutorial.md").read_text()):
        if language != "console":
            write_files(tmp_path, {file_name(code): code})
            continue
        for command, expected in re.findall(r"^\$ (?:sudo )?(.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
            done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.stdout + done.stderr == expected
            commands += 1
    assert commands == 5


def test_the_registry_and_the_commands_of_the_course_page_work(api):
    course, [(_, registry), (_, commands)] = Course(api), blocks((DOCS / "course.md").read_text())
    write_files(api.folder, {"registry.yaml": registry, "labs/one/grader.py": ANSWER_GRADER["grader.py"]})
    course.ctl("apply", "registry.yaml")
    course.grade("lab1", "sam", answer(50))
    for command in commands.splitlines():
        course.ctl(*shlex.split(command)[1:])
    assert (api.folder / "grades.csv").read_text().split() == ['\ufeff"username","lab1"', '"sam",85']


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.M)
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
