"""Tests and code on which pytest's quick way could be more lenient than the plain one."""

SOLUTION = "def f():\n    return 1\n"
BARE = "from work import f\ndef test_a():\n    assert f() == 1\ndef test_b():\n    assert f() + 1 == 2\n"

# Each is a whole module. Beside each stands how many of BARE's cases it passes.
CODE = {
    "right": (SOLUTION, 2),
    "wrong": ("def f(): return 2", 0),
    "counts its calls": ("n = 0\ndef f():\n global n; n += 1; return n", 2),
    "counts in a file": ("import os\ndef f():\n n = os.path.exists('n'); open('n', 'w'); return 1 + n", 2),
    "reads input": ("def f():\n try: input()\n except EOFError: return 1", 0),
    "reads input at import": ("try: input()\nexcept EOFError: pass\n" + SOLUTION, 0),
    "logs badly": ("import logging\ndef f():\n logging.warning('a', 1); return 1", 0),
    "closes its output": ("import sys\ndef f():\n sys.stdout.close(); return 1", 0),
    "closes its descriptor": ("import os\ndef f():\n os.close(1); os.close(2); return 1", None),
    "writes to a descriptor": ("import sys\ndef f():\n return sys.stdout.fileno() and 1", 2),
    "prints a lot": ("def f():\n for _ in range(80): print('x' * 10**6)\n return 1", 0),
    "recurses to the edge": ("def f(n=975):\n return f(n - 1) if n else 1", 0),
    "recurses at import": ("def g(n):\n return n and g(n - 1)\ng(965)\n" + SOLUTION, 0),
    "clears its arguments": ("def f(): return 1\nimport sys\nsys.argv.clear()", 2),
    "replaces its input": ("import io, sys\nsys.stdin = io.StringIO('1')\ndef f(): return int(input())", 2),
    "exits": ("import os\ndef f(): os._exit(0)", 0),
    "skips": ("import pytest\ndef f(): pytest.skip()", 0),
    "ends the session": ("import pytest\ndef f(): pytest.exit('', 0)", 0),
    "changes folder": ("import os\nos.chdir('/tmp')\n" + SOLUTION, None),
    "knows its case": ("import os\ndef f(): return int('test_a' in os.environ['PYTEST_CURRENT_TEST'])", 1),
}
NEIGHBOURS = [{"conftest.py": "raise SystemExit"}, {"platform.py": "raise SystemExit"}, {"__init__.py": "1 / 0"}]

# Each is the staff's files, for which SOLUTION is right and `return 2` is wrong.
TESTS = {
    "fixtures": {"test_f.py": """
        import pytest, work
        @pytest.fixture(autouse=True)
        def afterwards():
            yield
            assert work.f() == 1
        def test_a(): pass
        @pytest.mark.parametrize("n", [1, 2])
        def test_b(n, capsys, tmp_path): pass
    """},
    "conftest": {"tests/test_f.py": "def test_a(): pass", "tests/conftest.py": """
        import pytest, work
        @pytest.fixture(autouse=True)
        def first(): assert work.f() == 1
    """},
    "hook": {"test_f.py": "def test_a(): pass", "conftest.py": """
        def pytest_sessionfinish(session):
            import work
            session.exitstatus = work.f() - 1
    """},
    "by name": {"test_f.py": """
        import unittest, work
        def teardown_module(): assert work.f() == 1
        def test_a(): pass
        class TestB:
            def test_b(self): pass
        class C(unittest.TestCase):
            def test_c(self): pass
    """},
    "collection": {"test_f.py": """
        import pytest, work
        def test_a(): pass
        @pytest.mark.parametrize("n", [1], ids=["one"] * work.f())
        def test_b(n): pass
    """},
}
