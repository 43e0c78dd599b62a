"""Programs that would notice a speed-up, if any could."""
import itertools
import random

PYTHON = {
    "traceback": "def f():\n    raise KeyError(1)\nf()",
    "exit code": "import sys; print('a'); sys.exit(7)",
    "exit message": "raise SystemExit('bye')",
    "hard exit": "import os; print('lost'); os._exit(0)",
    "atexit": "import atexit; atexit.register(print, 'last'); print('first')",
    "thread": "import threading, time\nthreading.Thread(target=lambda: (time.sleep(0.05), print('late'))).start()",
    "thread ids": "import threading as t, signal, time\nm = t.main_thread()\nprint(m.native_id)\n"
                  "t.Thread(target=signal.pthread_kill, args=(m.ident, signal.SIGINT)).start(); time.sleep(5)",
    "destructors": "class A:\n    def __del__(self): print('gone', name)\nname = 1\na = A(); b = A(); b.me = b",
    "destructor in a module": "import os\nclass A:\n    def __del__(self, say=os.write): say(1, b'gone')\n"
                              "os.mine = A()",
    "slotted destructor": "class A:\n    __slots__ = ()\n    def __del__(self): print('gone')\na = A()",
    "paused generator": "def f():\n    try: yield\n    finally: print('gone')\ng = f(); next(g)",
    "weak reference": "import weakref\nclass A: pass\na = A(); r = weakref.ref(a, lambda _, say=print: say('gone'))",
    "frozen": "import gc; out = open('/dev/stdout', 'w'); out.write('kept'); gc.freeze()",
    "C's buffer": "import ctypes; ctypes.CDLL(None).printf(b'kept')",
    "tracer": "import sys; sys.settrace(lambda frame, *_: print(frame.f_code.co_name))",
    "closed stdout": "import os; os.close(1); print('lost')",
    "own stream": "import sys\nclass A:\n    write = sys.stdout.write\n    def flush(self): print('flush')\n"
                  "sys.stdout = A()",
    "failing hook": "import sys; sys.excepthook = lambda *_: sys.exit(5); 1 / 0",
    "syntax": "import a b",
    "unclosed file": "def f(): pass\nout = open('/dev/stdout', 'w'); out.write('kept')",
    "replaced stdout": "import sys, io; print('a'); sys.stdout = io.StringIO(); print('b')",
    "seeded": "import random; random.seed(4); print(random.random(), {'a', 'b', 'c', 'd'}, hash('x'))",
    "depth": "def f(n):\n    try: return f(n + 1)\n    except RecursionError: return n\nprint(f(0))",
    "deep C stack": "import sys; sys.setrecursionlimit(10**7); a = []\nfor _ in range(10**6): a = [a]\nrepr(a)",
    "itself": "import sys; print(sys.argv, sys.orig_argv, sys.path, sys.flags, sorted(sys.modules), globals().keys(), "
              "__file__, sorted(sys.path_importer_cache), sys._getframe().f_back, dir(sys), type(__loader__))",
    "process": "import os; print(os.getpid(), os.getppid(), os.getresuid(), os.getgroups(), os.umask(0), os.getcwd(), "
               "os.environ, os.listdir('/proc/self/fd'), os.getsid(0), flush=True); os.system('env; ulimit -a')",
    "rights": "print([line for line in open('/proc/self/status') if line.startswith(('Cap', 'Sec', 'No', 'SigIgn', "
              "'SigCgt', 'SigBlk', 'Name'))], open('/proc/self/oom_score_adj').read())",
    "streams": "import sys\nfor s in sys.stdin, sys.stdout, sys.stderr: print(s, s.seekable(), s.line_buffering)\n"
               "print(sys.stdin.tell(), sys.stdin.read(), open(0).read())",
    "end of input": "input(); input(); input()",
    "interrupt": "import signal; signal.raise_signal(signal.SIGINT)",
    "abort": "import os; os.abort()",
    "pool": "import multiprocessing as m\nif __name__ == '__main__':\n    print(m.Pool(2).map(abs, [-1, -2]))",
    "state": "import os, builtins; print(hasattr(builtins, 'x'), os.listdir('/tmp')); builtins.x = open('/tmp/x', 'w')",
    "port": "import socket as s; a = s.create_server(('', 80 * 100)); b = s.create_connection(a.getsockname())\n"
            "a.accept()[0].close(); print(len(open('/proc/net/tcp').readlines()))",
    "hog": "a = []\nwhile True: a.append(b'x' * 10**6)",
    "nearly a hog": "a = b'x' * (54 << 20); print(len(a))",
    "loop": "while True: pass",
    "warning": "print('a' is 'a')",
}
PYTHON_PROJECTS = [{"main.py": code} for code in PYTHON.values()] + [
    {"main.py": f"import {name}; print({name}.__file__)" if name != "gc" else "import gc; print(gc.isenabled())",
     f"{name}.py": "print('mine')"}
    for name in ("random", "os", "gc", "usercustomize", "sitecustomize", "pytest", "unittest", "html")]

START = "#include <iostream>\n#include <vector>\n"
PRINTS = "int main() { std::cout << %s; }\n"
CPP = {
    "plain": START + PRINTS % "std::vector<int>(3).size()",
    "missing include": "#include <iostream>\n" + PRINTS % "std::vector<int>(3).size()",
    "include too late": "#include <iostream>\nstd::vector<int> v;\n#include <vector>\n" + PRINTS % 1,
    "own vector": "#include <iostream>\nusing namespace std;\nint vector = 4;\n" + PRINTS % "vector",
    "commented out": "#include <iostream>\n/*\n#include <vector>\n*/\n" + PRINTS % "std::vector<int>().size()",
    "continued comment": "#include <iostream> // \\\n#include <vector>\n" + PRINTS % "std::vector<int>().size()",
    "comment after": "#include <iostream> /* a\n#include <vector>\n*/\n" + PRINTS % "std::vector<int>().size()",
    "switched off": "#include <iostream>\n#if 0\n#include <vector>\n#endif\n" + PRINTS % "std::vector<int>().size()",
    "macro first": "#define _GLIBCXX_DEBUG\n" + START + PRINTS % "sizeof(std::vector<int>)",
    "breaking macro first": "#define size 1\n" + START + PRINTS % 1,
    "warning": START + "int f() { int unused; }\n" + PRINTS % 1,
    "warning about a header": START + "#include <memory>\nstd::auto_ptr<int> p;\n" + PRINTS % 1,
    "error in a template": START + PRINTS % "std::vector<int>()",
    "counters": START + PRINTS % '__COUNTER__ << __LINE__ << __FILE__ << __INCLUDE_LEVEL__ << __BASE_FILE__',
    "order of construction": START + "struct A { A() { std::cout << 1; } ~A() { std::cout << 3; } } a;\n" + PRINTS % 2,
    "undefined function": START + "int f();\n" + PRINTS % "f()",
    "linker's warning": START + 'extern "C" char *gets(char *);\nchar a[99];\n' + PRINTS % "gets(a)",
    "exception": START + PRINTS % "std::vector<int>().at(1)",
    "write to a literal": START + 'char *s = (char *)"a";\n' + PRINTS % "++*s",
}
USES_VECTOR = '#include "own.h"\n#include <iostream>\n' + PRINTS % "std::vector<int>().size()"


def with_makefile(command, **files):
    return {"Makefile": f"main:\n\t{command}\n", "main.cpp": CPP["plain"]} | {
        name.replace("_", "."): text for name, text in files.items()}


CPP_PROJECTS = [{"main.cpp": code} for code in CPP.values()] + [
    {"main.cpp": USES_VECTOR, "own.h": f"#ifndef OWN_H\n#define OWN_H\n{START}#endif\n"},
    {"main.cpp": USES_VECTOR, "own.h": f"#ifndef __cplusplus\n#define __cplusplus\n{START}#endif\n"},
    {"main.cpp": USES_VECTOR, "own.h": '#ifndef OWN_H\n#define OWN_H\n#include "b.h"\n#endif\n',
     "b.h": f"#ifndef OWN_H\n#define OWN_H\n{START}#endif\n"},
    with_makefile("g++ -DOWN_H -o main main.cpp", main_cpp=USES_VECTOR,
                  own_h=f"#ifndef OWN_H\n#define OWN_H\n{START}#endif\n"),
    with_makefile("g++ -I. -o main main.cpp", vector="#error mine"),
    with_makefile("g++ -I. -o main main.cpp", wchar_h="#error mine"),
    with_makefile("CPATH=. g++ -o main main.cpp", vector="#error mine"),
    with_makefile("g++ -Dsize=1 -o main main.cpp"),
    with_makefile("g++ -D_GLIBCXX_DEBUG -o main main.cpp", main_cpp=START + PRINTS % "sizeof(std::vector<int>)"),
    with_makefile("g++ -std=c++98 -o main main.cpp", main_cpp=START + PRINTS % "std::vector<int>().cbegin()[0]"),
    with_makefile("g++ -pipe -Wall -Werror -o main main.cpp"),
    with_makefile("g++ -MMD -c main.cpp; cat main.d; g++ -o main main.o"),
    with_makefile("g++ -E main.cpp | wc -l; cat main.cpp | g++ -xc++ -o main -"),
    with_makefile("gcc -o main -lm a.c", a_c="#include <math.h>\nint main(int n, char **v) { return cos(n); }"),
    with_makefile("gcc -o main a.c", a_c="#include <math.h>\nint main(int n, char **v) { return cos(n); }"),
    with_makefile("gcc -o main a.c", a_c="int main() { int n; int f() { return n = 0; } int (*g)() = f; return g(); }"),
    with_makefile("gcc -o main a.c b.c", a_c="int n; int main() {}", b_c="int n;"),
    with_makefile("gcc -o main a.s", a_s=".globl main\nmain: mov $main, %eax; ret\n"),
    with_makefile("gcc -flto -c a.c; gcc -o main a.o", a_c="int main() {}"),
]
CMAKE_PROJECTS = [{"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.10)\n{text}\nadd_executable(main main.cpp)",
                   "main.cpp": START + PRINTS % '__cplusplus << " " << SAID'} for text in (
    'project(a)\nadd_definitions(-DSAID="${CMAKE_PROJECT_NAME}${CMAKE_CXX_COMPILER_ID}${CMAKE_SIZEOF_VOID_P}")',
    "project(b CXX)\nset(CMAKE_CXX_STANDARD 20)\nfind_package(Threads REQUIRED)\nadd_definitions(-DSAID=1)",
    "project(c C)", "project(d Nonsense)", "set(CMAKE_CXX_COMPILER none)\nproject(e)",
    "#[[ a ]] set(CMAKE_CXX_FLAGS_INIT -DSAID=2)\nproject(f)")]


def overruns(languages, sizes, distances):
    """Programs that read or write a little past either end of a global array, in each section that can hold one."""
    arrays = {"int a[%d];": "a[i] = 7", "int a[%d] = {1};": "a[i] = 7", "static char a[%d];": "a[i] = 7",
              "const int a[%d] = {1, 2};": "sum += a[i] != 0"}
    prints = {"c": ("#include <stdio.h>", 'fprintf(stdout, "%d %d", a[1], sum)'),
              "cpp": ("#include <iostream>", 'std::cout << +a[1] << " " << sum')}
    for language, array, size, distance in itertools.product(languages, arrays, sizes, distances):
        include, show = prints[language]
        loop = f"for (int i = {min(distance, 0)}; i < {size + max(distance, 0)}; i++) {arrays[array]};"
        yield {f"main.{language}": f"{include}\n{array % size}\nint main() {{ int sum = 0; {loop} {show}; }}\n"}


def generated_cpp(seed, count):
    """Random starts of a file, and then a use of each header, which is an error unless it was included."""
    chance = random.Random(seed)
    uses = {"vector": "std::vector<int>", "map": "std::map<int, int>", "set": "std::set<int>"}
    shapes = ["#include <%s>", "#include<%s>", "  #  include <%s>  // why", "/* a */ #include <%s>", "#include <%s>",
              "// #include <%s>", "/* #include <%s> */", "#ifdef NEVER\n#include <%s>\n#endif", "// \\ \n#include <%s>",
              "#include <%s>\r", "// a\r#include <%s>", "/*/\n#include <%s>\n*/"]
    for _ in range(count):
        lines = [chance.choice(shapes) % name for name in chance.sample(list(uses), len(uses))]
        used = itertools.compress(uses.values(), (chance.random() < 0.5 for _ in uses))
        yield {"main.cpp": "\n".join([*lines, *(f"{kind} v{n};" for n, kind in enumerate(used)), "int main() {}\n"])}
