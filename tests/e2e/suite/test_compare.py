import pytest

from helpers import detail, suite, verdicts

CAT = {"run": "cat"}
ANY = {"x.txt": "x"}
CHECKER = """
    import os, sys
    given, expected, actual = (open(path).read() for path in sys.argv[1:4])
    assert not os.path.exists("x.txt"), "the student's files are here"
    print({"right": "1", "half": "0.5 Half way, with " + expected, "wrong": "0", "nonsense": "yes"}[actual])
"""


@pytest.mark.parametrize("compare, expected, right, wrong", [
    ("tokens", "1 2\n3", [" 1\n\n2  3 \n"], ["1 2", "1 2 3 4", "1 2 3.0", "12 3"]),
    ({"ignore_case": True}, "Élan Vital\n", ["éLAN vital"], ["elan vital", "élan  vital"]),
    ({"tolerance": 0.01}, "x 100 0.5", ["x 101 0.51", "x 1e2 .495"],
     ["x 102 0.5", "y 100 0.5", "x nan 0.5", "x 100 0.5x"]),
    ("contains", "b\nc\n", ["a\nb \r\nc and d"], ["b c", ""]),
    ("regex", r"^total: \d+$", ["x\r\ntotal: 12\r\n"], ["total: 1a", "subtotal: 1"]),
    ({"kind": "regex", "ignore_case": True}, r"\D\S", ["Ab"], ["1 "]),
    ("any_order", "a\nb\na\n", ["b \na\na", "a\na\nb\n\n"], ["a\nb\nb", "a\nb", "a\na\nb\nc"]),
], ids=str)
def test_each_comparison_forgives_just_what_it_says(local, compare, expected, right, wrong):
    report = local.grade(suite(*({"stdin": text, "stdout": expected} for text in right + wrong), compare=compare,
                               build=CAT), ANY)
    assert verdicts(report) == ["passed"] * len(right) + ["wrong_output"] * len(wrong)


def test_a_checker_gives_partial_credit_apart_from_the_students_files(local):
    tests = [{"stdin": text, "stdout": "this", "points": 3} for text in ("right", "half", "wrong")]
    report = local.grade(suite(*tests, compare={"checker": "check.py"}, build=CAT) | {"check.py": CHECKER}, ANY)
    assert [(test["score"], test.get("message")) for test in report["tests"]] == [
        (3, None), (1.5, "Half way, with this"), (0, "Your output is not right.")]


def test_a_checker_may_be_a_compiled_folder_and_needs_no_expected_text(local):
    files = {"check/main.c": '#include <stdio.h>\n'
                             'int main(int c, char **v) { printf("%d", getc(fopen(v[3], "r")) == *v[4]); }'}
    tests = [{"args": "-", "stdin": text} for text in "-+"]
    assert verdicts(local.grade(suite(*tests, compare={"checker": "check"}, build=CAT) | files,
                                ANY)) == ["passed", "wrong_output"]


@pytest.mark.parametrize("output, cause",
                         [("crash", "KeyError: 'crash'"), ("nonsense", "must print a number from 0 to 1")])
def test_a_checker_that_fails_is_the_graders_fault(local, output, cause):
    report = local.grade(suite({"stdin": output}, compare={"checker": "check.py"}, build=CAT) | {"check.py": CHECKER},
                         ANY)
    assert (report["fault"], report["score"]) == ("grader", None) and cause in report["log"]


def test_a_pattern_that_runs_away_is_the_graders_fault(local):
    report = local.grade(suite({"stdin": "a" * 60 + "b", "stdout": "^(a|a)+$", "compare": "regex"}, build=CAT), ANY)
    assert (report["fault"], report["score"]) == ("grader", None)
    assert "assignment.json:" in local.refusal(suite({"stdout": "(", "compare": "regex"}))


def test_exit_status_error_output_and_written_files_are_judged(local):
    program = {"main.py": """
        import os, sys
        print("warning", file=sys.stderr)
        open("out.txt", "w").write(open("in.txt").read().upper())
        os.symlink("/etc/passwd", "link"), os.mkfifo("pipe")
        sys.exit(2)
    """}
    report = local.grade(suite({"files": {"in.txt": "a"}, "exit": "any", "tests": [
        {"exit": 2, "stderr": "warning", "writes": {"out.txt": "A"}}, {"exit": 3}, {"stderr": "error"},
        {"writes": {"out.txt": "B"}}, {"writes": {"link": ""}}, {"writes": {"pipe": ""}}]}), program)
    assert [test.get("message") for test in report["tests"]] == [
        None, "Your program exited with status 2 instead of 3.", "Your error output differs at line 1, column 1.",
        "Your out.txt differs at line 1, column 1.", "Your program did not write the file link.",
        "Your program did not write the file pipe."]


def test_contains_finds_a_number_only_as_that_number(local):
    found = {"25": ["25.", "1-25", "Total:25", "25.0", "025", "24,25,26", "125 or 25", "---25---", "x25", "No.25",
                    "25th", "25eggs", "(25,100)", "+25", "25, 100"],
             "2.5": ["2.50", "2.5.", "2.5e+00"], "200": ["100,200,300"], "is 5.": ["is 5.0"], "-5": ["x=-5"],
             "0": ["00", "0.00", "-0.00", "-0"], "153": ["1,153,370,371,407"], "-7": ["is: -7", "is:-7"]}
    hidden = {"25": ["125", "250", "25.5", "25.01", "-25", "x: -25", "−25", "0.25", ".25", "1.025", "25e3", "1e-25",
                     "25,000", "1,025", "2525"],
              "2.5": ["2.55", "12.5", "2.501"], "250": ["1,250"], "is 5.": ["is 5.5"], "-5": ["-50"],
              "7": ["is:-7"], "0.5": ["-0.5"], "0": ["10", "-0.1", "0.1"]}
    tests = [{"name": f"{wanted} in {text}", "stdin": text, "stdout": wanted, "description": verdict}
             for verdict, table in (("passed", found), ("wrong_output", hidden))
             for wanted, texts in table.items() for text in texts]
    report = local.grade(suite(*tests, compare="contains", build=CAT), ANY)
    assert [test["name"] for test in report["tests"] if test["verdict"] != test["description"]] == []
    assert report["tests"][-1]["message"] == 'Your output has the expected text only as part of another number: "0.1".'


def test_binary_data_is_compared_and_shown_as_bytes(local):
    data = bytes(range(40)) + b"\r\n "
    files = {"want": data, "short": data[:-1], "other": data.replace(b"\x14", b"\xff")}
    tests = [{"stdin": {"file": name}, "stdout": {"file": "want"}} for name in files]
    same, short, other = local.grade(suite(*tests, build=CAT) | files, ANY)["tests"]
    assert same["verdict"] == "passed"
    assert short["message"] == "Your output differs at byte offset 42 (0x2a). Its size is 42, and should be 43."
    assert [line[:26] for line in detail(other, "Expected").splitlines()] == [
        "  00000000  00 01 02 03 04", "- 00000010  10 11 12 13 14", "+ 00000010  10 11 12 13 ff",
        "  00000020  20 21 22 23 24"]


def test_only_the_staffs_text_is_converted(local):
    kept = {"wide.in": b"\xff\xfe\x10\x05\x33\x0e", "signature": b"\x89PNG\r\n\x1a\n\x01",
            "bom": b"\xef\xbb\xbf\x02\r\n", "letters.bin": b"ab\r\n", "grey.pgm": b"P5 3 1 255\n\x80\r\n",
            "samples.dat": b"\xff\xfe\x41\x10\x42\x20", "wide.raw": "a\r\n".encode("utf-16")}
    converted = {"a.txt": ("é\r\n".encode("utf-16"), "é\n".encode()), "b.txt": ("да".encode("utf-16"), "да".encode()),
                 "c.dat": (b"\xef\xbb\xbf1\r\n", b"1\n"), "d.in": (b"\xe9\r\n", b"\xe9\n"),
                 "e.dat": ("1 2".encode("utf-16"), b"1 2"), "f.dat": ("да\n".encode("utf-16"), "да\n".encode())}
    files = {name: (data, data) for name, data in kept.items()} | converted
    tests = [{"name": name, "command": f"od -An -tx1; od -An -tx1 {name}", "stdin": {"file": name}, "files": name,
              "stdout": f"{seen.hex(' ')} {seen.hex(' ')}"} for name, (_, seen) in files.items()]
    report = local.grade(suite(*tests, compare="tokens") | {name: data for name, (data, _) in files.items()}, ANY)
    assert verdicts(report) == ["passed"] * len(files)


@pytest.mark.parametrize("others", [0, 1000])
def test_a_near_miss_never_rounds_up_and_is_called_partial_credit(local, others):
    assignment = suite({"name": "near", "stdin": "x", "compare": {"checker": "check.py"}},
                       {"exit": 0, "points": others}, build=CAT) | {"check.py": "print(0.99999999)"}
    report = local.grade(assignment, ANY)
    assert 0.99 < report["tests"][0]["score"] < 1 and round(100 * report["score"] / report["max_score"], 4) == 99.9999
    text = local.run("grade", local.place(assignment), local.place(ANY)).stdout
    assert text.startswith("PART  near (0.99") and "): partial credit\n      Your output is partly right." in text


def test_every_comparison_shows_what_the_student_printed(local):
    tests = [{"stdin": "a\nb\n", "stdout": "c", "compare": compare}
             for compare in ("regex", "any_order", "contains", {"checker": "check.py"})]
    report = local.grade(suite(*tests, build=CAT) | {"check.py": "print(0)"}, ANY)
    assert [detail(test, "Yours") for test in report["tests"]] == ["a\nb\n"] * 4


def test_a_label_in_the_code_is_no_part_of_the_number_after_it(local):
    right = ["print('It is:-%d' % 25)", "print(f'It is :-{5 * 5}')", "print('Enter a number -', 25, sep='')",
             "print('Pick from 1 to 10', 25, sep='')"]
    wrong = ["print('It is:%d' % -25)", "print('It is:-%d' % -25)", "print('It is:-25')", "print('Owed: -%d' % 25)",
             "print('Pick from 1 to 10', 125, sep='')", "print('Pick from 1 to 10', -25, sep='')"]
    assignment = suite({"stdout": 25, "compare": "contains"}, {"dialogue": [{"expect": 25}]})
    reports = local.grade_all(assignment, *({"a.py": code} for code in right + wrong))
    assert [report["score"] for report in reports] == [2] * len(right) + [0] * len(wrong)


def test_partial_credit_for_one_text_hides_no_worse_one(local):
    tests = [{"command": "printf half; " + write, "stdout": "x", "writes": {"out": "x"}}
             for write in ("printf right >out", "printf wrong >out", "true")]
    report = local.grade(suite(*tests, compare={"checker": "check.py"}, build=CAT) | {"check.py": CHECKER}, ANY)
    assert [(test["score"], test["message"]) for test in report["tests"]] == [
        (0.5, "Half way, with x"), (0, "Your out is not right."), (0, "The command did not write the file out.")]


def test_text_in_a_file_with_a_binary_name_is_compared_as_text(local):
    tests = [{"command": f"(cat {name}; echo) >out.bin", "files": name, "writes": {"out.bin": {"file": name}}}
             for name in ("bits.bin", "bytes.bin")]
    report = local.grade(suite(*tests, build=CAT) | {"bits.bin": "0110", "bytes.bin": b"\x80\x81"}, ANY)
    assert verdicts(report) == ["passed", "wrong_output"]


def test_check_warns_once_of_a_checker_that_a_students_output_breaks(local):
    files = {"naive.py": "import sys\nprint(int(int(open(sys.argv[3]).read() or 0) == 7))",
             "mute.py": "import os, sys\nprint(1 if os.path.getsize(sys.argv[3]) else '')",
             "sound.py": "import sys\nprint(int(open(sys.argv[3], 'rb').read() == b'7'))"}
    tests = [{"stdin": "7\n", "each": list(range(1000)), "needs": "first", "compare": {"checker": name}}
             for name in files]
    done = local.check(suite({"name": "first", "stdout": "7"}, *tests, build=CAT) | files)
    warnings = [line.split(": ", 1)[1] for line in done.stdout.splitlines() if line.startswith("warning")]
    assert done.returncode == 0, done.stderr
    assert [line.split(": it ")[0] for line in warnings] == [
        f"naive.py gives a student no score for {output}" for output in
        ("output that is not UTF-8", "output that is no answer", "one huge line", "a huge number of lines")
    ] + ["mute.py gives a student no score for empty output"]
    assert "UnicodeDecodeError" in warnings[0] and warnings[-1].endswith("printed no number from 0 to 1")


@pytest.mark.slow
def test_check_does_not_wait_long_for_a_checker_that_hangs(local):
    assignment = suite({"name": "first", "stdout": "7"},
                       {"stdin": "7\n", "needs": "first", "compare": {"checker": "c.py"}}, build=CAT)
    done = local.check(assignment | {"c.py": "while True: pass"})
    assert done.returncode == 0 and done.stdout.count("c.py may give a student no score") == 1
