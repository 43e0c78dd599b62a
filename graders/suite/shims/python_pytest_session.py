"""
pytest's quick way. The waiting interpreter runs this, and stops within a blank case. Each copy goes on from there with
the arguments of python_unit.py, and leaves a report only if its own case passes. It exits on any doubt.
"""
import gc
import importlib
import inspect
import os
import sys
import typing
import warnings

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

# The arguments, which the student's code could change in sys.argv.
given: "dict[str, str]" = {}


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


def find_surroundings() -> "list[object]":
    """What pytest would put back between an import and a call."""
    return [sys.stdin, sys.stdout, sys.stderr, *warnings.filters]


def import_bare_function(path: str, name: str) -> typing.Any:
    """None unless pytest would do no more than to call it. Collecting and running it would double its cost."""
    folder, file = os.path.split(f"/work/{path}")
    module_name = file.removesuffix(".py")
    if not (name.isidentifier() and module_name.isidentifier()) or os.path.exists(f"{folder}/__init__.py"):
        return None
    if sys.path[0] != folder:
        sys.path.insert(0, folder)
    surroundings = find_surroundings()
    names = vars(__import__(module_name))
    require(names["__file__"] == f"{folder}/{file}")
    function = names[name]
    if any(is_heeded(*pair) for pair in names.items()) or find_surroundings() != surroundings:
        return None
    if not inspect.isfunction(function) or vars(function):
        return None
    code = function.__code__
    return None if code.co_argcount or code.co_kwonlyargcount or code.co_flags & PAUSES else function


def report_pass() -> None:
    with open(given["report"], "wb", buffering=0) as file:
        file.write(b"<testsuite><testcase/></testsuite>")
    os._exit(0)


def begin_copy() -> None:
    """The blank case. It returns if the copy's case has to be collected."""
    gc.collect()
    wait()
    _, staff_files, _, report, _, case = sys.argv[1:]
    given.update(report=report, case=case)
    path, _, name = case.partition("::")
    conftests = find_conftests(path)
    require(set(conftests) <= set(staff_files.splitlines()))
    require(not any(map(hides_standard_module, {*STUDENT_FOLDERS, os.path.dirname(f"/work/{path}")})))
    sys.path[:] = [*STUDENT_FOLDERS, *sys.path, *STUDENT_FOLDERS]
    captured = [sys.stdout.buffer, sys.stderr.buffer]
    function = None if conftests else import_bare_function(path, name)
    if function:
        os.environ["PYTEST_CURRENT_TEST"] = f"{case} (call)"
        require(function() is None and sum(stream.tell() for stream in captured) < MOST_OUTPUT)
        report_pass()


class Plugin:
    def __init__(self) -> None:
        self.calls = 0

    def pytest_runtest_makereport(self, call: typing.Any) -> None:
        require(call.excinfo is None)

    def pytest_runtest_logreport(self, report: typing.Any) -> None:
        require(report.passed and sum(len(text) for _, text in report.sections) < MOST_OUTPUT)
        self.calls += report.when == "call"

    def pytest_collection(self, session: typing.Any) -> None:
        plugins, run = session.config.pluginmanager, session.config.hook.pytest_runtest_protocol
        plugins.unregister(name="terminalreporter")
        # What pytest sets up on first use is then there in every copy.
        for blank in [lambda: None] * 10 + [begin_copy]:
            run(item=pytest.Function.from_parent(session, name="blank", callobj=blank), nextitem=None)
        self.calls = 0
        [item] = session.perform_collect([given["case"]])
        loaded = [getattr(plugin, "__file__", None) for plugin in plugins.get_plugins()]
        require(all(f"/work/{path}" in loaded for path in find_conftests(given["case"].partition("::")[0])))
        run(item=item, nextitem=None)
        require(self.calls and not session.testsfailed)
        report_pass()


pytest.main(OPTIONS, [Plugin()])
os._exit(1)
