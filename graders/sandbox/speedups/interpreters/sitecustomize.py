"""
The last that a Python imports when the agent has started it to wait. It runs the step's preload and then resume.c,
which comes back only in the copies. There Python itself goes on to run the script, print its traceback and shut down.
"""
import _imp
import gc
import os
import site
import sys

# Without `typing`, which the program would then find imported.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FOLDER = os.path.dirname(__file__)
# A preload may add functions.
in_each_copy: "list[Callable[[], None]]" = []


def cover_tracks() -> None:
    others = os.environ.pop("PYTHONPATH").partition(":")[2]
    if others:
        os.environ["PYTHONPATH"] = others
    sys.path.remove(FOLDER)
    del sys.path_importer_cache[FOLDER], sys.modules[__name__], sys.modules["gc"]


def customize() -> None:
    """What Python would do in place of this file, and next. No copy is to search for `usercustomize` again."""
    getattr(site, "execsitecustomize")()
    import_users = getattr(site, "execusercustomize")
    if site.ENABLE_USER_SITE:
        import_users()
        setattr(site, "execusercustomize", lambda: setattr(site, "execusercustomize", import_users))


def wait() -> None:
    """Returns in each copy, which has the step's arguments. A preload may call it too, and must then exit."""
    # Or else the collector would make each copy write to every page.
    gc.freeze()
    try:
        _imp.create_dynamic(type(globals()["__spec__"])("resume", None, origin=f"{FOLDER}/resume.so"))
    except StopIteration:
        pass
    for prepare in in_each_copy:
        prepare()


try:
    cover_tracks()
    customize()
    exec(os.environ.pop("GRADESPOOL_PRELOAD"), {"wait": wait, "in_each_copy": in_each_copy})
    wait()
except BaseException:
    # The agent then starts the step in the usual way.
    os._exit(1)
if __name__ not in sys.modules:
    raise ImportError(name=__name__)
