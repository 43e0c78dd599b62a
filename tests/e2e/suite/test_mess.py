"""What students really upload gets the clean files' grade in every format, or a message that costs no attempt."""
import io
import os
import subprocess
import zipfile

import pytest

from each_format import FORMATS, task
from helpers import as_bytes, make_tar, make_zip, write_files

pytestmark = pytest.mark.promise_3

NOTES = "data/Zoë's \"notes\" 1.txt"
C_PROJECT = {name: as_bytes(text) for name, text in {
    "Makefile": "main: main.o twice.o\n\t$(CC) -o $@ $^\nmain.o: base.h\nbase.h:\n\t./generate >$@\n-include *.d\n",
    "generate": "#!/bin/sh\necho '#define BASE 1'\n",
    "twice.h": "#define TWICE(n) \\\n twice(n)\nint twice(int);\n",
    "twice.c": "int twice(int n) { return 2 * n; }\n",
    "main.c": r"""
        #include <stdio.h>
        #include <stdlib.h>
        #include "base.h"
        #include "twice.h"
        int main(int argc, char **argv) {
            FILE *notes = fopen("data/Zoë's \"notes\" 1.txt", "r");
            printf("%d%c\n", BASE + TWICE(atoi(argv[1])), fgetc(notes));
        }
    """,
    NOTES: "!",
}.items()}
PYTHON_PROJECT = {"main.py": b"import sys\nimport helper\nprint(helper.twice(int(sys.argv[1])) + 1, end='!')\n",
                  "helper.py": "def twice(n):  # é\n    return 2 * \\\n        n\n".encode()}
# The last is one that the projects fail, so that full marks by accident would show.
CASES = {"1": "3!", "20": "41!", "3": "never"}


def within(folder, files):
    return {folder + name: content for name, content in files.items()}


def renamed(files, **endings):
    return {endings.get(name.replace(".", "_"), name): content for name, content in files.items()}


def saved(files, convert):
    return {name: content if name == NOTES else convert(content) for name, content in files.items()}


def packed_by(local, files, command):
    folder = write_files(local.place({}) / "My Project", files)
    subprocess.run(command, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL,
                   env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"})
    return next(folder.parent.glob("upload.*"))


def as_windows_zips(files, date=(2024, 1, 1, 0, 0, 0), separator="/"):
    """With no Unix modes, and names in the machine's old code page."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name.replace("ë", "~").replace("/", separator), date)
            entry.create_system = 0
            archive.writestr(entry, content)
    return buffer.getvalue().replace(b"Zo~'s", b"Zo\x89's")


def messes(local, files):
    git = "git init -q && git add . && git -c user.name=s -c user.email=s@example.edu commit -qm work"
    return {
        "clean": files,
        "Info-ZIP": packed_by(local, files, "cd .. && zip -r upload.zip *"),
        "Info-ZIP, streamed": packed_by(local, files, "zip -r - . | cat >../upload.zip"),
        "7-Zip": packed_by(local, files, "7z a ../upload.7z ."),
        "7-Zip's zip": packed_by(local, files, "7z a ../upload.zip ."),
        "7-Zip's zip with bzip2": packed_by(local, files, "7z a -mm=BZip2 ../upload.zip ."),
        "GitHub": packed_by(local, files, f"{git} && git archive --prefix=lab-main/ -o ../upload.zip HEAD"),
        "GitHub's tar": packed_by(local, files, f"{git} && git archive --prefix=lab-main/ -o ../upload.tar.gz HEAD"),
        "with .git": packed_by(local, files, f"{git} && zip -r ../upload.zip ."),
        "Finder": make_zip(within("lab/", files) | within("__MACOSX/lab/._", dict.fromkeys(files, "\0\5\26\7")) |
                           {"lab/.DS_Store": "x"}),
        "Explorer": as_windows_zips(within("lab/", files) | {"lab/desktop.ini": b"x", "Thumbs.db": b"x"}),
        "PowerShell": as_windows_zips(within("lab/", files), separator="\\"),
        "from the future": as_windows_zips(files, (2099, 1, 1, 0, 0, 0)),
        "three wrappers": make_tar(within("Users/sam/lab 1 (final)/", files), "w:gz"),
        "zip in a zip": make_zip({"lab/lab.zip": make_zip(within("lab/", files))}),
        "BOM and CRLF": saved(files, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")),
        "UTF-16": saved(files, lambda text: text.decode().replace("\n", "\r\n").encode("utf-16")),
        "compressible data": make_zip(files | {"zeros.csv": b"0," * (5 << 20)}),
    }


def surprises(local, assignment, uploads):
    reports = local.grade_all(assignment, *uploads.values())
    return "\n".join(f"{name}: {report}" for name, report in zip(uploads, reports)
                     if (report["score"], report["max_score"]) != (2, 3))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.slow
def test_a_messy_c_project_gets_the_clean_grade(local, form):
    older = write_files(local.place({}), C_PROJECT | {"twice.c": "int twice(int n) { return 0; }"})
    subprocess.run("chmod +x generate && make -s CFLAGS=-MD", shell=True, cwd=older, check=True)
    built = {path.name: path.read_bytes() for path in older.iterdir() if path.is_file()}
    uploads = messes(local, C_PROJECT) | {
        "stale binaries": make_zip(C_PROJECT | built | {"twice.c": C_PROJECT["twice.c"]}),
        "another machine's dependencies": C_PROJECT | {"main.d": "main.o: /Library/Developer/stdio.h\n"},
        "a Mac's objects": C_PROJECT | {name: b"\xcf\xfa\xed\xfe" for name in ("main", "main.o", "twice.o")},
        "other case": renamed(C_PROJECT, twice_h="Twice.H", Makefile="MakeFile"),
        "other case of a source": renamed(C_PROJECT, main_c="Main.c", twice_c="TWICE.c"),
    }
    assert not (found := surprises(local, task(form, "make", CASES), uploads)), found


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.slow
def test_a_messy_python_project_gets_the_clean_grade(local, form):
    environment = {"venv/pyvenv.cfg": "home = /opt", "venv/lib/site/main.py": "1 / 0"}
    uploads = {name: upload for name, upload in messes(local, PYTHON_PROJECT).items() if "-Zip" not in name} | {
        "other case": renamed(PYTHON_PROJECT, main_py="Main.PY", helper_py="Helper.py"),
        "virtual environment": make_tar(PYTHON_PROJECT | environment, links={"venv/bin/python": "/opt/python"}),
        "beside its environment": make_zip(within("lab/", PYTHON_PROJECT) | environment),
        "stale bytecode": PYTHON_PROJECT | {"__pycache__/helper.cpython-311.pyc": b"stale"},
    }
    assert not (found := surprises(local, task(form, "python", CASES), uploads)), found


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
def test_the_build_folder_of_another_machine_is_left_out(local, form):
    project = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(lab C)\nadd_executable(main main.c)",
               "main.c": '#include <stdio.h>\n#include <stdlib.h>\n'
                         'int main(int c, char **v) { printf("%d!", 2 * atoi(v[1]) + 1); }'}
    uploads = {"built": packed_by(local, project, "cmake -B build && make -C build && zip -r ../upload.zip .")}
    assert not (found := surprises(local, task(form, "cmake", CASES), uploads)), found


@pytest.mark.parametrize("form", FORMATS)
def test_an_unreadable_upload_says_what_to_do_and_costs_no_attempt(api, local, form):
    name = api.publish(task(form, "python", CASES), attempts=1)
    for upload, advice in (
            (make_zip(PYTHON_PROJECT)[:200], "make a new zip"),
            (make_tar({"main.py": os.urandom(9999)}, "w:gz")[:5000], "make a new zip"),
            (packed_by(local, PYTHON_PROJECT, "zip -P secret ../upload.zip *").read_bytes(), "with no password"),
            (packed_by(local, PYTHON_PROJECT, "7z a -psecret ../upload.7z .").read_bytes(), "with no password"),
            (packed_by(local, PYTHON_PROJECT, "7z a -psecret -mhe ../upload.7z .").read_bytes(), "with no password"),
            (make_zip({"lab/": ""}), "Check that your files are in it"),
            (make_zip({"main.py": "1", "./main.py": "2"}), "Keep one")):
        job = api.grade(name, upload)
        assert (job["report"]["fault"], job["result"]["score"]) == ("submission", None), job
        assert advice in job["result"]["error"]
    assert round(api.grade(name, PYTHON_PROJECT)["result"]["score"]) == 67
    assert api.post(name, PYTHON_PROJECT).status_code == 403


@pytest.mark.parametrize("form", FORMATS)
def test_staff_may_save_their_files_as_untidily(local, form):
    files = {name: as_bytes(text) for name, text in task(form, "python", CASES).items()}
    for assignment in (saved(files, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")),
                       saved(files, lambda text: text.decode().encode("utf-16")),
                       {name.title(): text for name, text in files.items()},
                       as_windows_zips(within("lab 1/", files) | {"__MACOSX/._x": b"x"})):
        assert local.grade(assignment, PYTHON_PROJECT)["score"] == 2


@pytest.mark.parametrize("language, code", [
    ("python3", "if True:\n    print('é' \\\n)"),
    ("c", '#include <stdio.h>\n#define SAY \\\n puts\nint main(void) { SAY("é"); }'),
    ("nodejs", 'console.log("é")\n'),
    ("java", 'public class A {\n public static void main(String[] a) { System.out.println("é"); } }')])
def test_a_jobe_source_may_have_a_bom_and_crlf(api, language, code):
    spec = {"language_id": language, "sourcecode": "\ufeff" + code.replace("\n", "\r\n")}
    result = api.call("POST", "/jobe/index.php/restapi/runs", user=None, json={"run_spec": spec}).json()
    assert (result["outcome"], result["stdout"]) == (15, "é\n"), result
