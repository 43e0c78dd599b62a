"""The README's commands, from a checkout in a folder that only its owner can enter."""
import shutil
import subprocess
from pathlib import Path

import pytest

from stack import BUILD, ROOT

pytestmark = [pytest.mark.slow, pytest.mark.alone]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    home.chmod(0o700)
    copy = shutil.copytree(ROOT, home / "gradespool", ignore=shutil.ignore_patterns(".git", BUILD.name))
    shutil.copytree(BUILD, copy / "build", ignore=shutil.ignore_patterns("stack.*", "sanitized", "mypy", "unit"))
    return copy


def shell(checkout, script):
    done = subprocess.run(["sh", "-ec", f"umask 077; {script}"], cwd=checkout, capture_output=True, text=True,
                          env={"PATH": "/usr/local/bin:/usr/bin:/bin"})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def traces():
    """Stacks' folders, and the processes that work in them."""
    folders = {str(path) for path in Path("/tmp").glob("gradespool-*")}
    listing = subprocess.run("readlink /proc/[0-9]*/cwd", shell=True, capture_output=True, text=True).stdout
    return folders | {line for line in listing.splitlines() if line.startswith("/tmp/gradespool-")}


def test_make_demo_prints_a_score_and_leaves_nothing(checkout):
    before = traces()
    output = shell(checkout, "make demo")
    assert "Hint: How large can an int be?" in output and "Score: 4/5" in output and "Score: 5/5" in output
    assert traces() == before


def test_make_up_keeps_a_stack_until_make_down(checkout):
    before = traces()
    output = shell(checkout, """
        trap 'make down' EXIT
        make up
        . build/stack.env
        build/gradectl submit greet graders/examples/grader-py/private/solution --user demo
        psql -At "$GRADESPOOL_DB" -c "SELECT username, action FROM gradespool.audit_trail ORDER BY id DESC LIMIT 1"
    """)
    assert "Score: 3/3" in output and output.endswith("demo|result_recorded\n")
    assert traces() == before and not (checkout / "build/stack.env").exists()
