"""Dialogues: when a line is typed, what a turn matches, and checks on all of the output."""
import pytest

from helpers import detail, suite, verdicts

QUICK = {"wall": "600ms"}


def python(*programs):
    return [{"a.py": program} for program in programs]


def only_tests(reports):
    return [report["tests"][0] for report in reports]


def test_a_number_is_judged_whole_however_it_arrives(local):
    turns = [{"expect": "Side 1", "send": 6}, {"expect": "36", "send": "q"}]
    start = "import time; input('Side 1'); say = lambda text: print(text, end='', flush=True) or time.sleep(0.1); "
    endings = ["say(3); say(6); input()", "say(36.0); input()", "say(36); say(0); input()", "say('-'); say(36)",
               "say('36.'); say(5)"]
    reports = local.grade_all(suite({"dialogue": turns}, limits={"wall": "900ms"}),
                              *python(*(start + ending for ending in endings)))
    assert [test["verdict"] for test in only_tests(reports)] == ["passed"] * 2 + ["wrong_output"] * 3


def test_a_turn_sees_the_enter_but_need_not(local):
    lasts = [{"match": "^36$"}, {"match": "1 ?36"}, {"expect": "de 1\n36"}, {"expect": "136"}, {"match": "^6$"}]
    report = local.grade(suite(*({"dialogue": [{"send": 6}, last]} for last in lasts)),
                         {"a.py": "print(int(input('Side 1')) ** 2)"})
    assert verdicts(report) == ["passed"] * 3 + ["wrong_output"] * 2


WAITERS = {
    "epoll": {"a.js": """
        process.stdout.write("Side");
        setTimeout(() => {
            process.stdout.write(" 1");
            process.stdin.once("data", side => { console.log(side * side); process.exit(); });
        }, 150);"""},
    "select": {"a.py": """
        import select
        print("Side 1", end="", flush=True)
        select.select([0], [], [])
        print(int(input()) ** 2)"""},
    "a busy thread": {"a.py": """
        import threading
        threading.Thread(target=lambda: any(iter(lambda: int(), 1)), daemon=True).start()
        print(int(input("Side 1")) ** 2)"""},
    "a busy loop": {"a.c": r"""
        #include <stdio.h>
        #include <sys/ioctl.h>
        int main(void) {
            int n = 0;
            printf("Side 1"), fflush(stdout);
            while (!n) ioctl(0, FIONREAD, &n);
            scanf("%d", &n), printf("%d\n", n * n);
        }"""},
}


@pytest.mark.parametrize("way", WAITERS)
def test_a_line_is_typed_when_the_program_waits_for_it(local, way):
    [test] = local.grade(suite({"dialogue": [{"expect": "Side", "send": 6}, {"match": "^36$"}]}), WAITERS[way])["tests"]
    assert (test["verdict"], detail(test, "Transcript")) == ("passed", "Side 1«6»\n36\n")


def test_a_long_dialogue_keeps_every_line_in_its_place(local):
    turns = [{"send": n} for n in range(150)]
    [test] = local.grade(suite({"dialogue": turns}), {"a.py": "for _ in range(150): print(input('?'))"})["tests"]
    assert test["verdict"] == "passed"
    assert detail(test, "Transcript") == "".join(f"?«{n}»\n{n}\n" for n in range(150))


def test_all_of_the_output_can_come_from_a_file_the_solution_or_a_checker(local):
    right = "name = input('Who? '); print('Hi', name); open('log', 'w').write(name)"
    checks = [{"stdout": {"file": "all.txt"}}, {"stdout": {"from": "solution"}}, {"compare": {"checker": "check.py"}},
              {"writes": {"log": "Ada"}}]
    files = {"all.txt": "Who? Hi Ada\r\n", "right.py": right, "check.py": """
        import sys
        print(int(open(sys.argv[3]).read() == "Who? Hi " + open(sys.argv[1]).read()))"""}
    assignment = suite({"dialogue": [{"send": "Ada"}], "tests": checks}, solution="right.py") | files
    reports = local.grade_all(assignment, *python(right, right + "; print('debug')"))
    assert [verdicts(report) for report in reports] == [["passed"] * 4, ["wrong_output"] * 3 + ["passed"]]


def test_a_refused_line_must_be_answered_and_asked_for_again(local):
    turns = [{"send": -4, "refused": True}, {"send": 4}, {"expect": "Thanks"}]
    reports = local.grade_all(suite({"dialogue": turns}, limits=QUICK), *python(
        "while int(input('Size? ')) < 0: print('No.')\nprint('Thanks')",
        "input('Size? '); print('Thanks')",
        "while int(input()) < 0: pass\nprint('Thanks')",
        "input('Size? '); input('Thanks. Press Enter')"))
    assert [test.get("message") for test in only_tests(reports)] == [
        None, 'Your program should refuse "-4" and ask again, but it ended.',
        'Your program should refuse "-4" and ask again, but it waited without a word.',
        'Your program ended without printing "Thanks".']


@pytest.mark.parametrize("test, message", [
    ({"dialogue": [{"send": 1, "refused": True}]}, "send one that the program takes"),
    ({"dialogue": [{"expect": "a", "refused": True}]}, "'refused' goes with"),
    ({"dialogue": [{"send": 1}], "stdin": "1"}, "takes no 'stdin' or 'stderr'")])
def test_a_dialogue_that_cannot_work_is_refused(local, test, message):
    assert message in local.refusal(suite(test))


@pytest.mark.slow
def test_an_exported_dialogue_types_at_the_same_places(local):
    assignment = suite({"dialogue": [{"expect": "Side", "send": 6}, {"match": "^36$"}]})
    path = local.folder / "export.zip"
    assert local.run("export", "--gradescope", local.place(assignment), "-o", path).returncode == 0
    for report in local.grade_all(path, *WAITERS.values(), *python("print(int(input('Side 1')) ** 2)"),
                                  options=["--image=host"]):
        assert report["score"] == 1 and "Side 1«6»" in report["tests"][0]["message"], report


def node(code, module="readline"):
    return {"a.js": f"const rl = require('{module}').createInterface(process.stdin, process.stdout);\n{code}"}


@pytest.mark.parametrize("module, ask", [("readline", "rl.question('Word: ', answer)"),
                                         ("readline/promises", "rl.question('Word: ').then(answer)")])
def test_a_line_editors_echo_is_not_output(local, module, ask):
    long = "abc " * 45 + "z"
    tests = [{"dialogue": [{"send": "level"}, {"match": "^level$"}], "stdout": "Word: level"},
             {"dialogue": [{"send": long}, {"expect": "c z"}], "stdout": "Word: " + long}]
    repeats, silent = (node(f"const answer = word => {{ {act}; rl.close(); }}; {ask}", module)
                       for act in ("console.log(word)", ""))
    reports = local.grade_all(suite(*tests), repeats, silent)
    assert [verdicts(report) for report in reports] == [["passed"] * 2, ["wrong_output"] * 2]


def test_an_answer_that_repeats_the_line_is_no_echo(local):
    reports = local.grade_all(suite({"dialogue": [{"send": "level"}, {"expect": "level"}]}), *python(
        "print(input(), end='\\r\\n')", "import tty; tty.setcbreak(0); print(input())"))
    assert [test["verdict"] for test in only_tests(reports)] == ["passed"] * 2


SQUARE = [{"send": -1, "refused": True}, {"send": 3}, {"expect": 9}]


def test_no_line_is_typed_during_a_pause(local):
    program = """(async () => {
        let side;
        while ((side = await rl.question('Side: ')) < 0) await new Promise(go => setTimeout(go, %d));
        console.log(side * side);
        rl.close();
    })()"""
    programs = [node(program % ms, "readline/promises") for ms in (3, 200)]
    reports = local.grade_all(suite({"dialogue": SQUARE}), *programs)
    assert [detail(test, "Transcript") for test in only_tests(reports)] == ["Side: «-1»\nSide: «3»\n9\n"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("timer", ["setInterval(() => console.log('tick'), 100)", "setTimeout(() => {}, 60000)",
                                   "setTimeout(process.exit, 1500); rl.prompt()"])
def test_a_clock_or_a_deadline_is_no_pause(local, timer):
    program = node(timer + "; rl.on('line', n => n < 5 ? rl.prompt() : (console.log('Done'), process.exit()))")
    turns = [{"send": n} for n in range(6)] + [{"expect": "Done"}]
    assert verdicts(local.grade(suite({"dialogue": turns}), program)) == ["passed"]


def test_only_what_comes_after_a_line_answers_it(local):
    lasts = [{"expect": 25}, {"match": "25"}]
    tests = [{"dialogue": [{"expect": "Width", "send": 5}, {"send": 5}, last]} for last in lasts]
    ask = "a = int(input('Width (up to 25): ')); b = int(input('Height (up to 25): ')); "
    reports = local.grade_all(suite(*tests), *python(ask + "print(a * b)", ask + "print(a + b)", ask + "print(125)"))
    assert [report["score"] for report in reports] == [2, 0, 1]
    assert reports[1]["tests"][0]["message"] == 'Your program ended without printing "25".'
    assert reports[2]["tests"][0]["message"] == 'Your program printed "25" only as part of another number: "125".'


def test_one_prompt_may_ask_for_two_lines_and_each_may_have_its_answer(local):
    both = [{"expect": "width", "send": 3}, {"expect": "height", "send": 4}, {"expect": 16}]
    batch = [{"send": 3}, {"send": 4}, {"expect": 9}, {"expect": 16}]
    assert verdicts(local.grade(suite({"dialogue": both}), *python(
        "input('Give width and height: '); print(int(input()) ** 2)"))) == ["passed"]
    assert verdicts(local.grade(suite({"dialogue": batch}), *python(
        "for _ in 'ab': print(int(input('Side: ')) ** 2)"))) == ["passed"]


def test_the_shells_complaint_about_a_windows_command_is_no_answer(local):
    tests = [{"dialogue": [{"send": 5}, last]} for last in ({"expect": 1}, {"match": "not found"}, {"expect": "Yes"})]
    program = "import os; input(); os.system('cls'); print('Yes'); os.system('PAUSE')"
    assert verdicts(local.grade(suite(*tests), *python(program))) == ["wrong_output", "wrong_output", "passed"]


def test_turns_ignore_case_if_their_own_test_says_so(local):
    turns = [{"expect": "NAME", "send": "élan"}, {"match": r"^Élan\D$"}]
    loose = {"ignore_case": True}
    assignment = suite({"dialogue": turns, "compare": loose}, {"dialogue": [{"send": "élan"}, turns[1]]}, compare=loose)
    program = "import sys; print('Name', flush=True); print(sys.stdin.readline().strip().upper() + '!')"
    assert verdicts(local.grade(assignment, *python(program))) == ["passed", "wrong_output"]


def test_a_result_is_no_refusal(local):
    loop = "for n in (1, 2):\n side = int(input(f'Try {n}\\nSide: '))\n "
    right = ["print(side * side if side > 0 else f'{side} is too small')", "if side > 0: print(side * side)",
             "side > 0 or print('No.'); print('Area', max(side, 0) ** 2)"]
    wrong = ["print(side * side)", "print(f'{side} squared is {side * side:.1f}.')"]
    reports = local.grade_all(suite({"dialogue": SQUARE}), *python(*(loop + body for body in right + wrong)))
    assert [test.get("message") for test in only_tests(reports)] == [None] * 3 + [
        'Your program should refuse "-1" and ask again, but it printed a result for it.'] * 2


def test_input_ends_once_no_line_is_left(local):
    reports = local.grade_all(suite({"dialogue": [{"send": 1}, {"send": 2}, {"expect": 3}]}), *python(
        "import sys; print(sum(map(int, sys.stdin)))", "input(); input(); print(4); input()"))
    assert [test.get("message") for test in only_tests(reports)] == [None, 'Your program waited without printing "3".']
