"""A small project in each language, with what students leave beside it."""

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
