"""A property: what editors, IDEs and habits leave beside the work never changes its score."""
import random
from pathlib import PurePosixPath

import pytest

from helpers import suite

pytestmark = pytest.mark.promise_6

# FACTOR is 2 in right work, and 3 in wrong work. Clutter has the other, so grading any of it would show.
LANGUAGES = {
    "python": {
        "work": {"lab.py": "from maths import twice\nif __name__ == '__main__':\n    print(twice(int(input())))\n",
                 "maths.py": "def twice(n):\n    return FACTOR * n\n"},
        "sample": {"main.py": "def print_hi(name):\n    for c in name: print(c)\nprint_hi('PyCharm')\n"},
        "scrap": "    return FACTOR * n\nprint(",
        "own": [{"test_maths.py": "import unittest, maths\nfor n in []: pass\nunittest.main()\n"},
                {"tests/__init__.py": "", "tests/test_lab.py": "import lab\ndef twice(n): return FACTOR * n\n"},
                {"setup.py": "from setuptools import setup\nsetup()\n", "build/lib/maths.py": "def twice(n): pass"},
                {"docs/Makefile": "html:\n\tsphinx-build . $@\n", "docs/conf.py": "import sys\nprint(sys.path)\n"},
                {"pyproject.toml": "[tool.black]\nline-length = 99\n", "Makefile": "test:\n\tpytest\n"},
                {"htmlcov/index.html": "", "htmlcov/coverage_html.js": "for (;;) start();"},
                {"env/pyvenv.cfg": "", "env/lib/site-packages/main.py": "print(0)"}]},
    "c": {
        "work": {"lab.c": '#include <stdio.h>\n#include "maths.h"\n'
                          'int main(void) { int n; scanf("%d", &n); printf("%d", twice(n)); return 0; }\n',
                 "maths.h": "int twice(int);\n", "maths.c": "int twice(int n) { return FACTOR * n; }\n"},
        "sample": {"main.c": '#include <stdio.h>\nint main(void) { while (0); puts("Hello, World!"); }\n'},
        "scrap": "while (n) return FACTOR * n; }",
        "own": [{"test_maths.c": '#include <assert.h>\n#include "maths.c"\nint main(void) { while (0); }\n'},
                {"tests/check.c": "#include <criterion/criterion.h>\nTest(a, b) { for (;;); }\n"},
                {"a.out": b"\x7fELF", "maths.o": b"\x7fELF", "lab.exe": b"MZ", "lab.dSYM/Contents/Info.plist": ""},
                {"lab.cbp": "<project/>", "obj/Debug/lab.o": b"\x7fELF", "Makefile.win": "all:\n\tfalse\n"},
                {"cmake-build-debug/CMakeFiles/3/CompilerIdC/CMakeCCompilerId.c": "int main(void) { return 1; }"},
                {"html/index.html": "", "html/menu.js": "a();", "html/search/index.html": "", "latex/Makefile": "x:"}]},
    "cpp": {
        "work": {"lab.cpp": '#include <cstdio>\n#include "maths.hpp"\n'
                            'int main() { int n; std::scanf("%d", &n); std::printf("%d", twice(n)); }\n',
                 "maths.hpp": "#pragma once\nint twice(int);\n",
                 "maths.cpp": '#include "maths.hpp"\nint twice(int n) { return FACTOR * n; }\n'},
        "sample": {"Source.cpp": "int main() { for (;;) break; }\n"},
        "scrap": "for (;;) std::cout << FACTOR *",
        "own": [{"maths_test.cpp": '#include <gtest/gtest.h>\n#include "maths.hpp"\nTEST(A, B) { while (0); }\n'},
                {"lab.sln": "", "lab.vcxproj": "", "x64/Debug/lab.exe": b"MZ", ".vs/lab/v17/.suo": ""},
                {"Debug/makefile": "-include ../makefile.init\nall: lab.exe\n", ".cproject": ""},
                {"lab.xcodeproj/project.pbxproj": "", "main.dSYM/x": ""}]},
    "java": {
        "work": {"Lab.java": "public class Lab { public static void main(String[] a) {\n"
                             "System.out.print(Maths.twice(new java.util.Scanner(System.in).nextInt())); } }\n",
                 "Maths.java": "public class Maths { static int twice(int n) { return FACTOR * n; } }\n"},
        "sample": {"Main.java": "public class Main { public static void main(String[] a) { for (;;) break; } }\n"},
        "scrap": "while (true) System.out.println(FACTOR *",
        "own": [{"MathsTest.java": "import org.junit.Test;\npublic class MathsTest { @Test void t() { for (;;); } }"},
                {"module-info.java": "module lab { requires absent; }", ".classpath": "", "bin/Lab.class": b"\xca\xfe"},
                {"package.bluej": "", "Lab.ctxt": "", "doc/index.html": "", "doc/script.js": "f()", "doc/a.js": "g()"},
                {"lab.iml": "", "out/production/lab/Maths.class": b"\xca\xfe\xba\xbe"},
                {".mvn/wrapper/MavenWrapperDownloader.java": "class D { public static void main(String[] a) {} }"}]},
    "node": {
        "work": {"lab.js": 'const {twice} = require("./maths");\n'
                           'console.log(twice(require("fs").readFileSync(0, "utf8")));\n',
                 "maths.js": "function twice(n) { return FACTOR * n; }\nmodule.exports = {twice};\n"},
        "sample": {"index.js": 'for (const c of "Hello") console.log(c);\n'},
        "scrap": "while (n) return FACTOR * (",
        "own": [{"maths.test.js": 'const {twice} = require("./maths");\nfor (;;) test("x", () => twice(1));\n'},
                {"package.json": '{"main": "absent.js"}', "node_modules/a/index.js": "function twice() {}"},
                {".eslintrc.js": "module.exports = {};", "dist/lab.js": "function twice(n) { return FACTOR * n; }"},
                {"coverage/index.html": "", "coverage/sorter.js": "while (0) sort();"}]},
}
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
