"""A preload that imports LIBRARY, which the test is certain to import itself."""
import os
import sys


def find_own_modules() -> "set[str]":
    walk = os.walk("/work")
    return {name.partition(".")[0] for _, folders, files in walk for name in folders + files
            if name.endswith(".py") or name in folders}


def prepare_copy() -> None:
    # The library would have met the student's module, or that would now be hidden.
    if not brought.isdisjoint(find_own_modules()):
        os._exit(globals()["UNSUITED"])
    # Or else all copies would draw the same numbers. Python sees to its own `random`.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


before = set(sys.modules)
__import__(globals()["LIBRARY"])
brought = set(sys.modules) - before
globals()["in_each_copy"].append(prepare_copy)
