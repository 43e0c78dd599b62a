"""Runs the C tests, as built and under AddressSanitizer and UBSan."""
import subprocess

import pytest

from stack import BUILD, ROOT


@pytest.mark.parametrize("build", [BUILD, BUILD / "sanitized"], ids=["plain", "sanitized"])
@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "tests/unit").glob("*.c")))
def test_c(name, build):
    done = subprocess.run([build / "unit" / name], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "PASSED" in done.stdout + done.stderr, done.stdout + done.stderr
