import gzip
import tarfile

import pytest

from helpers import make_tar, make_zip, suite, verdicts
from uploads import CLEAN, MESSY, REFUSED

pytestmark = pytest.mark.promise_3

LISTER = {"grader.py": """
    import os
    from result import GradingResult
    def grade_submission(path):
        found = [os.path.relpath(os.path.join(top, name)) for top, _, names in os.walk(".") for name in names]
        return GradingResult(1, feedback=" ".join(f"{name}={open(name).read()}" for name in sorted(found)))
"""}


def test_ordinary_mess_gives_the_clean_files(local):
    reports = local.grade_all(LISTER, *MESSY.values())
    assert dict(zip(MESSY, (report.get("feedback") or report for report in reports))) == dict.fromkeys(
        MESSY, "lib/é.h=b main.c=a")


def test_links_that_stay_inside_work(local):
    soft = make_tar(CLEAN, links={"lib/l": "../main.c"})
    hard = make_tar(CLEAN, links={"lib/l": "main.c"}, link_type=tarfile.LNKTYPE)
    assert [report["feedback"] for report in local.grade_all(LISTER, soft, hard)] == ["lib/l=a lib/é.h=b main.c=a"] * 2


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_upload_gets_a_message_and_no_score(local, name):
    upload, message = REFUSED[name]
    report = local.grade(suite({"stdout": "x"}), upload)
    assert (report["status"], report["fault"], report["score"]) == ("failed", "submission", None)
    assert message in report["error"]


def test_bombs_are_refused_but_a_compressible_file_is_not(local):
    header = tarfile.TarInfo("zeros")
    header.size = 1 << 32
    bomb = gzip.compress(header.tobuf()) + gzip.compress(bytes(1 << 24)) * 256
    crowd = make_zip({str(number): "" for number in range(20001)})
    fine = make_zip({"main.py": "import os; print(os.path.getsize('data'))", "data": bytes(50 << 20)})
    reports = local.grade_all(suite({"stdout": str(50 << 20)}), bomb, crowd, fine)
    assert "unpacks to more than 256 MiB" in reports[0]["error"]
    assert "more than 20000 files" in reports[1]["error"]
    assert verdicts(reports[2]) == ["passed"]


def test_a_folder_does_not_lend_its_links_the_callers_rights(local):
    folder = local.place(CLEAN)
    (folder / "notes").symlink_to(local.place(b"the staff's own", "answers"))
    assert "The link 'notes' points outside" in local.grade(LISTER, folder)["error"]
