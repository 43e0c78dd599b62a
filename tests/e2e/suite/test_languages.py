"""Programs in Rust, Go, Haskell, OCaml, R and shell. Each reads a number, and prints twice that."""
import json
import zipfile

import pytest

from helpers import IS_FULL_SIZE, suite, verdicts

DOUBLES = {"stdin": "21\n", "stdout": "42"}
large = pytest.mark.skipif(not IS_FULL_SIZE, reason="its toolchain is large, so it runs only at full size")

RUST = 'fn main() { let mut s = String::new(); std::io::stdin().read_line(&mut s).unwrap();\n' \
       'println!("{}", %s(s.trim().parse().unwrap())); }\n'
RUST_TWICE = "pub fn twice(n: i32) -> i32 { 2 * n }\n"
RUST_CRATE = {"src/main.rs": "use my_lab::sums;\n" + RUST % "sums::twice", "src/lib.rs": "pub mod sums;\n",
              "src/sums/mod.rs": RUST_TWICE}
GO = 'package main\nimport "fmt"\n%s\nfunc main() { var n int; fmt.Scan(&n); fmt.Println(%s(n)) }\n'
GO_TWICE = "func Twice(n int) int { return 2 * n }\n"
HASKELL = "main :: IO ()\nmain = readLn >>= print . twice\n"
OCAML = "let () = print_int (%s (read_int ()))\n"
R = 'cat(twice(scan(file("stdin"), quiet = TRUE)))\n'
SHELL = 'read -r n\ntwice "$n"\n'
SHELL_TWICE = "twice() { echo $(($1 * 2)); }\n"

# For each language: uploads that work, then one that needs what is missing, with the name that it is told.
UPLOADS = {
    "rust": [
        {"hw 1.rs": "mod sums;\n" + RUST % "sums::twice", "sums.rs": RUST_TWICE, "scratch.rs": "fn half("},
        RUST_CRATE | {"Cargo.toml": '[package]\nname = "my-lab"\nedition = "2024"\n', "Cargo.lock": "version = 4\n",
                      "build.rs": "fn main() {}", "src/bin/try.rs": "fn main() {}", "target/doc/search.js": "x()"},
        RUST_CRATE | {"src/lib.rs": 'pub mod sums;\npub const VERSION: &str = env!("CARGO_PKG_VERSION");\n'},
        ({"main.rs": "use rand::Rng;\nfn main() {}"}, "rand"),
    ],
    "go": [
        {"hw.go": GO % ("", "Twice"), "sums.go": "package main\n" + GO_TWICE, "sums_test.go": "package main\nbroken",
         "sums copy.go": "package main\n" + GO_TWICE, "old/main.go": GO % ("", "lost")},
        {"go.mod": "module example.com/lab\n\ngo 1.99.1\n\ntoolchain go1.99.2\n",
         "cmd/lab/main.go": GO % ('import "example.com/lab/internal/sums"', "sums.Twice"),
         "internal/sums/twice.go": "package sums\n" + GO_TWICE},
        ({"main.go": GO % ('import "example.org/sums"', "sums.Twice")}, "example.org/sums"),
    ],
    "haskell": [
        {"Lab.hs": "module Lab where\ntwice n = 2 * n\n" + HASKELL},
        {"app/Main.hs": "import My.Sums\n" + HASKELL, "Setup.hs": "main = pure ()", "test/Spec.hs": "main = pure ()",
         "src/My/Sums.hs": "module My.Sums where\ntwice :: Int -> Int\ntwice = \\case n -> 2 * n\n",
         "lab.cabal": "library\n  default-language: GHC2021\n  default-extensions:\n    LambdaCase\n"},
        ({"Main.hs": "import No.Such\n" + HASKELL}, "No.Such"),
    ],
    "ocaml": [
        {"hw-1.ml": OCAML % "Sums.twice", "sums.ml": "let twice n = n * Two.n\n", "sums.mli": "val twice : int -> int",
         "two.ml": "let n = 2\n", "test_sums.ml": "let () = print_int (Sums.twice 1)"},
        {"dune-project": "(lang dune 3.99)\n", "bin/main.ml": "open Lab\n" + OCAML % "Sums.twice",
         "bin/dune": "(executable (name main) (libraries lab))\n", "lib/dune": "(library\n (name lab))\n",
         "lib/sums.ml": "let twice n = 2 * n\n", "_build/default/bin/main.ml": "stale"},
        {"main.ml": '#load "str.cma";;\n#use "sums.ml";;\n' + OCAML % "twice", "sums.ml": "let twice n = 2 * n\n"},
        ({"main.ml": "open Core\n"}, "Core"),
    ],
    "r": [
        {"code/hw.r": 'source("sums.R")\n' + R, "code/sums.R": "# For hw.r\ntwice <- function(n) 2 * n\n", "a.pdf": ""},
        ({"main.R": "library(nosuch)\n"}, "nosuch"),
    ],
    "shell": [
        {"hw.sh": "#!/bin/sh\n. ./sums.sh\n" + SHELL, "sums.sh": "# For hw.sh\n" + SHELL_TWICE,
         "hw (1).sh": "echo old", "test_hw.sh": "./hw.sh"},
        {"double": "#!/usr/bin/env bash\n" + SHELL_TWICE + SHELL},
    ],
}


def as_windows_saves(files):
    return {"My Lab/" + path: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() for path, text in files.items()}


@pytest.mark.parametrize("kind", [*(pytest.param(kind, marks=large) for kind in ("rust", "go", "haskell", "ocaml")),
                                  pytest.param("r", marks=pytest.mark.slow), "shell"])
def test_a_toolchain_builds_untidy_uploads(local, kind):
    working = [as_windows_saves(upload) for upload in UPLOADS[kind] if isinstance(upload, dict)]
    lacking = [upload for upload in UPLOADS[kind] if isinstance(upload, tuple)]
    reports = local.grade_all(suite(DOUBLES, build=kind), *working, *(files for files, _ in lacking))
    for report in reports[:len(working)]:
        assert verdicts(report) == ["passed"], report
    for report, (_, name) in zip(reports[len(working):], lacking, strict=True):
        assert f"Your code uses {name}, which is neither" in json.dumps(report), report


@pytest.mark.slow
def test_r_that_reads_from_the_console_is_told_so(local):
    report = local.grade(suite(DOUBLES), {"hw.R": 'cat(2 * as.numeric(readline("n: ")))'})
    assert report["tests"][0]["message"].startswith("Your code reads with readline(), which gets input only")


@pytest.mark.slow
def test_r_that_sets_up_its_authors_computer_is_told_so(local):
    lines = {"setwd": 'setwd("C:/Users/sam/lab 1")', "install.packages": 'install.packages("dplyr")'}
    reports = local.grade_all(suite(DOUBLES), *({"hw.R": f"{line}\ncat(8)"} for line in lines.values()))
    for name, report in zip(lines, reports, strict=True):
        assert report["tests"][0]["message"].startswith(f"Your code calls {name}()"), report


def test_auto_takes_a_script_for_the_work_only_if_nothing_speaks_for_another(local):
    script, python = SHELL_TWICE + SHELL, "print(2 * int(input()))"
    alone, beside, two, broken, false = local.grade_all(
        suite(DOUBLES), {"hw.sh": script, "notes.txt": ""}, {"hw.py": python, "run.sh": "exit 1"},
        {"one.sh": script, "two.sh": "echo"}, {"hw.sh": "if true; then"},
        {"hw.sh": script + '[ -z "$n" ] && echo none\n'})
    assert 'is 1 if [ -z "$n" ] is false' in false["tests"][0]["message"]
    assert [report["files"]["graded"] for report in (alone, beside)] == [["hw.sh"], ["hw.py"]]
    assert list(map(verdicts, (alone, beside, broken))) == [["passed"], ["passed"], ["build_failed"]]
    assert "both one.sh and two.sh" in json.dumps(two)
    upload = {"lab/hw (2).sh": script, "lab/main.py": python}
    for solution, graded in (("hw.sh", ["hw (2).sh"]), ("main.py", ["hw (2).sh", "main.py"])):
        report = local.grade(suite(DOUBLES, require="hw.sh", solution=solution) | {solution: ""}, upload)
        assert (verdicts(report), report["files"]["graded"]) == (["passed"], graded)


@pytest.mark.slow
def test_an_export_installs_what_the_solution_needs_and_scores_the_same(local):
    cells = [{"cell_type": "code", "source": source} for source in ("import numpy", "1 / 0", "n = numpy.arange(2)")]
    work = {"hw.R": "twice <- function(n) 2 * n\n" + R, "hw.ipynb": json.dumps({"cells": cells})}
    tests = [DOUBLES | {"require": "hw.R"}, {"require": "hw.ipynb", "call": "n", "returns": [0, 1]}]
    export = local.export(suite(*tests, solution="s") | {"s/" + path: text for path, text in work.items()})
    assert {b"r-base-core", b"python3-numpy"} < set(zipfile.ZipFile(export).read("setup.sh").replace(b";", b"").split())
    assert local.grade(export, work, options=["--image=host"])["score"] == 2
