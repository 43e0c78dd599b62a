#include "graders/jobe/jobe.h"

#define RUN_COMPILED "./\"$1\".exe {runargs}"
#define COMPILE_WITH(compiler) compiler " {compileargs} -o \"$1\".exe \"$1\" {linkargs}"

const JobeLanguage jobe_languages[] = {
	{"c", "prog.c", "gcc -dumpfullversion", COMPILE_WITH("gcc"), RUN_COMPILED,
         "-Wall -Werror -std=c99 -x c"},
	{"cpp", "prog.cpp", "g++ -dumpfullversion", COMPILE_WITH("g++"), RUN_COMPILED, "-Wall -Werror"},
	{"python3", "prog.py", "python3 --version", "[ ! -f \"$1\" ] || python3 -Im py_compile \"$1\"",
         "python3 {interpreterargs} \"$1\" {runargs}", NULL, "-BE", 1000, .compiles_itself = TRUE},
	{"python2", "prog.py2", "python2 --version", NULL, "python2 {interpreterargs} \"$1\" {runargs}", NULL,
         "-BESs"},
	{"java", "prog.java", "javac -version",
         "javac -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -encoding UTF-8 {compileargs} \"$1\"",
         "java -XX:+UseSerialGC {interpreterargs} \"$2\" {runargs}", NULL, "-Xrs -Xss8m -Xmx200m"},
	/* V8 reserves far more address space than it uses. */
	{"nodejs", "prog.js", "node --version", NULL, "node {interpreterargs} \"$1\" {runargs}", NULL,
         "--use_strict", 2000},
	{"php", "prog.php", "php --version", "php -l \"$1\" >.lint 2>&1 || cat .lint >&2; rm .lint",
         "php {interpreterargs} \"$1\" {runargs}", NULL, "--no-php-ini"},
	{"octave", "prog.m", "octave-cli --version", NULL, "octave-cli {interpreterargs} \"$1\" {runargs}",
         NULL, "--norc --no-window-system --silent -H", 1000},
	{"pascal", "prog.pas", "fpc -iV",
         "fpc {compileargs} -o\"$1\".exe \"$1\" >.log 2>&1; [ -e \"$1\".exe ] || cat .log >&2; rm .log",
         RUN_COMPILED, "-vew -Se"},
	{0},
};
