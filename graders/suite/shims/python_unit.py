"""Lists or runs unit tests. Arguments: FRAMEWORK STAFF_FILES CASES_FILE REPORT_FILE, then list or run NAME."""
import sys

# The framework is imported before the student's folder can offer a module of its name.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib  # noqa: E402
import os  # noqa: E402

framework, staff_files, cases_path, report_path, action, *chosen = sys.argv[1:]
paths = staff_files.splitlines()
STUDENT_FOLDERS = ["/work", "/work/src"]


def write_cases(names: "list[str]") -> None:
    with open(cases_path, "w") as file:
        file.writelines(f"{name}\n" for name in names)


class PytestPlugin:
    def pytest_sessionstart(self) -> None:
        sys.path[:0] = STUDENT_FOLDERS

    def pytest_collection_modifyitems(self, items: "list[object]") -> None:
        if action == "list":
            skipped = [item for item in items if getattr(item, "get_closest_marker")("skip")]
            write_cases([getattr(item, "nodeid") for item in items if item not in skipped])


def with_pytest() -> int:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest = importlib.import_module("pytest")
    for folder, _, names in os.walk("."):
        if "conftest.py" in names and os.path.relpath(f"{folder}/conftest.py") not in paths:
            os.remove(f"{folder}/conftest.py")
    sys.path += STUDENT_FOLDERS
    options = ["-c", "/dev/null", "--rootdir=/work", "--confcutdir=/work", "-p", "no:cacheprovider", "-q", "--tb=short"]
    tests = [path for path in paths if os.path.basename(path) not in ("conftest.py", "__init__.py")]
    wanted = [f"--junitxml={report_path}", *chosen] if chosen else ["--collect-only", *tests]
    return int(pytest.main(options + wanted, [PytestPlugin()]))


def with_unittest() -> int:
    import unittest
    from html import escape

    def leaves(suite: object) -> "list[unittest.TestCase]":
        if isinstance(suite, unittest.TestCase):
            return [suite]
        return [leaf for part in getattr(suite, "_tests") for leaf in leaves(part)]

    sys.path[:0] = STUDENT_FOLDERS
    loader, result = unittest.TestLoader(), unittest.TestResult()
    modules = [path[:-3].replace("/", ".") for path in paths]
    if not chosen:
        tests = [test for name in modules for test in leaves(loader.loadTestsFromModule(importlib.import_module(name)))]
        write_cases([test.id() for test in tests if type(test).__module__ in modules
                     and not getattr(getattr(test, test.id().rpartition(".")[2]), "__unittest_skip__", False)])
        return 0
    importlib.import_module(max((name for name in modules if chosen[0].startswith(name + ".")), key=len))
    loader.loadTestsFromName(chosen[0]).run(result)
    problems = "".join(f"<failure>{escape(text)}</failure>" for _, text in result.failures + result.errors)
    if result.skipped or not (problems or result.wasSuccessful()):
        problems += "<skipped/>"
    with open(report_path, "w", errors="replace") as file:
        file.write(f'<testsuite><testcase name="{escape(chosen[0])}">{problems}</testcase></testsuite>')
    return 0


status = with_pytest() if framework == "pytest" else with_unittest()
sys.stdout.flush()
sys.stderr.flush()
# The report is written, and taking a framework apart costs more than most cases do.
os._exit(status)
