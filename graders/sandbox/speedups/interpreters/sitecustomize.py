"""
The last that a Python imports when the agent has started it to wait. It runs the step's preload and then resume.c,
which comes back only in the copies. There Python goes on to run the script, print its traceback and shut down.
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

# These have Python run code as it shuts down, or hide objects from the collector.
MODULES_THAT_LINGER = ("atexit", "threading", "weakref", "gc")
# The modules in C whose objects hold nothing but memory.
PURE_MODULES = frozenset("""_bisect _blake2 _collections _csv _datetime _decimal _functools _heapq _json _locale
    _math_integer _operator _random _sha2 _sha512 _sre _statistics _string _struct _types _typing array cmath errno
    itertools math time unicodedata""".split())
# So that a list of them takes little memory.
MOST_OBJECTS = 200_000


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


def unfreeze_at_exit() -> None:
    """A frozen cycle would keep what it holds, such as sys.stdout, from its destructor."""
    was_imported = "atexit" in sys.modules
    __import__("atexit").register(gc.unfreeze)
    if not was_imported:
        del sys.modules["atexit"]


def is_pure(name: str) -> bool:
    is_native = name in sys.builtin_module_names or getattr(sys.modules[name], "__file__", "").endswith(".so")
    return name in PURE_MODULES or not is_native


def offer_check() -> None:
    """To script.c, which calls it when the script has ended."""
    own_modules = set(sys.modules)
    # A reference would keep a stream from its last flush.
    own_streams = id(sys.stdout), id(sys.stderr)

    def is_settled() -> bool:
        """Whether shutting down would do no more than to free memory."""
        if (id(sys.stdout), id(sys.stderr)) != own_streams or sys.getallocatedblocks() > MOST_OBJECTS:
            return False
        if any(name in sys.modules for name in MODULES_THAT_LINGER):
            return False
        if not all(is_pure(name) for name in sys.modules if name not in own_modules):
            return False
        # Only those made since the freeze. Open files and generators have that method too.
        if any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
            return False
        sys.stdout.flush()
        sys.stderr.flush()
        return True

    setattr(sys, "is_settled", is_settled)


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
    unfreeze_at_exit()
    if sys.argv[0] not in ("-c", "-m"):
        offer_check()
    exec(os.environ.pop("GRADESPOOL_PRELOAD"), {"wait": wait, "in_each_copy": in_each_copy})
    wait()
except BaseException:
    # The agent then starts the step in the usual way.
    os._exit(1)
if __name__ not in sys.modules:
    raise ImportError(name=__name__)
