"""Runs each target of tests/fuzz briefly. `make fuzz` gives each ten minutes."""
import os
import re
import subprocess

import pytest

from stack import BUILD, ROOT

SECONDS = os.environ.get("GRADESPOOL_FUZZ_SECONDS")


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem[5:] for path in (ROOT / "tests/fuzz").glob("fuzz_*.c")))
def test_fuzzer_finds_nothing(name):
    extent = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=10000"]
    done = subprocess.run([f"./{name}", *extent, "-max_len=16384", "-timeout=60", "-rss_limit_mb=4096",
                           "-close_fd_mask=2", f"corpus/{name}"],
                          cwd=BUILD / "fuzz", capture_output=True, text=True, errors="replace",
                          env={"G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals", "PATH": "/usr/bin"})
    assert done.returncode == 0, done.stderr[-5000:]
    # A target that never got past its first check would find nothing either.
    assert int(re.findall(r"cov: (\d+)", done.stderr)[-1]) > 300
