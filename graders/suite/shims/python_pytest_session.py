"""
pytest's quick way. The waiting interpreter runs this, and stops where a session would collect. Each copy goes on from
there with the arguments of python_unit.py, and leaves a report only if its case passes. It exits on any doubt.
"""
import gc
import importlib
import inspect
import os
import sys
import typing

if typing.TYPE_CHECKING:
    def wait() -> None:
        """Given by sitecustomize.py."""

os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
pytest = importlib.import_module("pytest")

STUDENT_FOLDERS = ["/work", "/work/src"]
OPTIONS = ["-c", "/dev/null", "--rootdir=/work", "--confcutdir=/work", "-p", "no:cacheprovider", "--assert=plain",
           # In memory, so that copies share no file. The last word keeps pytest from looking into /work too early.
           "--capture=sys", "/dev/null"]
MOST_OUTPUT = 1 << 20
NAMES_THAT_PYTEST_HEEDS = ("pytest_", "pytestmark", "setup", "setUp", "teardown", "tearDown", "Test", "__test__")
PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def require(condition: object) -> None:
    if not condition:
        os._exit(1)


def hides_standard_module(folder: str) -> bool:
    """The two ways do not import quite the same ones."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return not sys.stdlib_module_names.isdisjoint(name.removesuffix(".py") for name in names)


def find_conftests(path: str) -> "list[str]":
    folders = path.split("/")[:-1]
    places = ["/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders) + 1)]
    return [place for place in places if os.path.exists(place)]


def is_heeded(name: str, value: object) -> bool:
    """Whether collecting it could bear on another case of its file."""
    if name.startswith(NAMES_THAT_PYTEST_HEEDS) or type(value).__module__.startswith("_pytest"):
        return True
    return inspect.isfunction(value) and any("pytest" in key for key in vars(value))


def import_bare_function(session: typing.Any, path: str, name: str) -> object:
    """None unless collection, which is a third of a case's cost, would have nothing to add to the function."""
    folder, file = os.path.split(f"/work/{path}")
    module_name = file.removesuffix(".py")
    if not (name.isidentifier() and module_name.isidentifier()) or os.path.exists(f"{folder}/__init__.py"):
        return None
    if sys.path[0] != folder:
        sys.path.insert(0, folder)
    capture = session.config.pluginmanager.getplugin("capturemanager")
    capture.resume_global_capture()
    names = vars(__import__(module_name))
    capture.suspend_global_capture()
    require(names["__file__"] == f"{folder}/{file}")
    function = names[name]
    if any(is_heeded(*pair) for pair in names.items()) or not inspect.isfunction(function) or vars(function):
        return None
    code = function.__code__
    return None if code.co_argcount or code.co_kwonlyargcount or code.co_flags & PAUSES else function


def collect(session: typing.Any, case: str, conftests: "list[str]") -> object:
    [item] = session.perform_collect([case])
    loaded = [getattr(plugin, "__file__", None) for plugin in session.config.pluginmanager.get_plugins()]
    require(all(f"/work/{path}" in loaded for path in conftests))
    return item


class Plugin:
    def __init__(self) -> None:
        self.calls = 0

    def pytest_runtest_makereport(self, call: typing.Any) -> None:
        require(call.excinfo is None)

    def pytest_runtest_logreport(self, report: typing.Any) -> None:
        require(report.passed and sum(len(text) for _, text in report.sections) < MOST_OUTPUT)
        self.calls += report.when == "call"

    def pytest_collection(self, session: typing.Any) -> None:
        session.config.pluginmanager.unregister(name="terminalreporter")
        run = session.config.hook.pytest_runtest_protocol
        blank = pytest.Function.from_parent(session, name="case", callobj=lambda: None)
        # What pytest sets up on first use is then there in every copy.
        for _ in range(10):
            run(item=blank, nextitem=None)
        self.calls = 0
        gc.collect()
        wait()
        _, staff_files, _, report_path, _, case = sys.argv[1:]
        path, _, name = case.partition("::")
        conftests = find_conftests(path)
        require(set(conftests) <= set(staff_files.splitlines()))
        require(not any(map(hides_standard_module, {*STUDENT_FOLDERS, os.path.dirname(f"/work/{path}")})))
        sys.path[:] = [*STUDENT_FOLDERS, *sys.path, *STUDENT_FOLDERS]
        function = None if conftests else import_bare_function(session, path, name)
        blank.obj, blank._nodeid = function, case
        run(item=blank if function else collect(session, case, conftests), nextitem=None)
        require(self.calls and not session.testsfailed)
        with open(report_path, "wb", buffering=0) as file:
            file.write(b"<testsuite><testcase/></testsuite>")
        os._exit(0)


pytest.main(OPTIONS, [Plugin()])
os._exit(1)
