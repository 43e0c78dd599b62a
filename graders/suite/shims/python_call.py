"""Evaluates an expression in a student's module. Arguments: RESULT_FILE ENDING SOURCE_FILE SETUP EXPRESSION."""
import os
import sys

CALL = "<the test>"
NO_LITERAL = "an object of type "
PLAIN = (bool, int, float, str, bytes, type(None))


def show_item(value: object) -> str:
    """In a table, whatever has no literal, such as a date, is compared as its text."""
    if isinstance(value, tuple):
        return f"({''.join(show_item(part) + ', ' for part in value)})"
    text = show(value)
    return repr(str(value)) if text.startswith(NO_LITERAL) else text


def show_column(column: object) -> str:
    """Of a series or an index."""
    values = getattr(column, "tolist")()
    # An index of several levels holds tuples, which are never missing.
    gaps = [False] * len(values) if getattr(column, "nlevels", 1) > 1 else getattr(column, "isna")().tolist()
    texts = ["None" if gap else repr(value) if type(value) in PLAIN else show_item(value)
             for value, gap in zip(values, gaps)]
    return f"[{', '.join(texts)}]"


def show_table(table: object, is_frame: bool) -> str:
    """As calls/tables.c reads it."""
    index = getattr(table, "index")
    counts_rows = index.name is None and index.tolist() == list(range(len(index)))
    labels = "None" if counts_rows else show_column(index)
    if not is_frame:
        return f"series({labels}, {show_column(table)})"
    columns = [f"{show_item(name)}: {show_column(column)}" for name, column in getattr(table, "items")()]
    return f"frame({labels}, {{{', '.join(columns)}}})"


def show(value: object) -> str:
    if type(value) in PLAIN:
        return repr(value)
    pandas = sys.modules.get("pandas")
    if hasattr(pandas, "DataFrame") and isinstance(value, (getattr(pandas, "DataFrame"), getattr(pandas, "Series"))):
        return show_table(value, value.ndim == 2)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple, set, frozenset)):
        items = ", ".join(map(show, value))
        if isinstance(value, (list, tuple)):
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        return f"{{{items}}}" if value else "set()"
    for plain in PLAIN:
        if isinstance(value, plain):
            return str(getattr(plain, "__repr__")(value))
    return NO_LITERAL + type(value).__name__


def print_own_frames(error: BaseException) -> None:
    sys.path[:] = [folder for folder in sys.path if not folder.startswith("/work")]
    import traceback
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith("<"):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames, limit=-10)


def flush_output() -> None:
    for stream in (sys.stdout, sys.__stdout__, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, ValueError):
            pass  # the module has closed it, or put something else in its place


def restore_input() -> None:
    """A module that read all the input has run its program, and the call is to get that input again."""
    try:
        if os.lseek(0, 0, os.SEEK_CUR) == 0:
            return
        rest = sys.stdin.read()
        unread = len(rest.encode(errors="surrogateescape"))
        sys.stdin.seek(os.fstat(0).st_size - unread if rest.strip() else 0)
    except (AttributeError, OSError, ValueError):
        pass  # the same, or the test has no input


def load(path: str) -> "dict[str, object]":
    """As an import, with the real streams. What it prints is no part of the call."""
    folder, name = os.path.split(os.path.splitext(os.path.abspath(path))[0])
    packages: "list[str]" = []
    while os.path.exists(folder + "/__init__.py"):
        folder, package = os.path.split(folder)
        packages.insert(0, package)
    sys.path[0:1] = [folder, "/work"]
    # An IDE that marks a folder as a package still runs its files as scripts, which import their neighbours.
    if packages:
        sys.path.append(os.path.dirname(os.path.abspath(path)))
    module = type(sys)(".".join(packages + [name]))
    module.__file__, module.__package__ = path, ".".join(packages)
    sys.modules.setdefault(module.__name__, module)
    output, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec"), vars(module))
    finally:
        flush_output()
        os.dup2(output, 1)
        os.close(output)
        os.close(nowhere)
    restore_input()
    return vars(module)


def why_lost(names: "dict[str, object]", name: str) -> "str | None":
    """A notebook's module knows which cell would have set a name."""
    notebook = getattr(names.get("__getattr__"), "__self__", None)
    return getattr(notebook, "why_lost")(name) if hasattr(notebook, "why_lost") else None


def explain(error: BaseException, expression: str, names: "dict[str, object]") -> str:
    frames = error.__traceback__
    while frames and frames.tb_next:
        frames = frames.tb_next
    in_test = frames is not None and frames.tb_frame.f_code.co_filename == CALL
    if isinstance(error, NameError) and (reason := why_lost(names, str(getattr(error, "name", "")))):
        return f"?{reason}."
    if in_test and isinstance(error, NameError):
        return f"?Your code has no function named {getattr(error, 'name', error)}."
    if in_test and isinstance(error, TypeError) and "argument" in str(error):
        return f"?Your code cannot be called as {expression}: {error}."
    print_own_frames(error)
    return "!" + " ".join(kind.__name__ for kind in type(error).__mro__) + f": {error}"


def evaluate(path: str, setup: str, expression: str) -> str:
    try:
        names = dict(load(path))
    except (EOFError, SystemExit):
        return f'?{path} runs its program when it is imported. Put that part under: if __name__ == "__main__":'
    except Exception as error:
        print_own_frames(error)
        return f"?{path} could not be imported: {type(error).__name__}: {error}"
    try:
        exec(compile(setup, CALL, "exec"), names)
        value = eval(compile(expression.strip(), CALL, "eval"), names)
    except MemoryError:
        raise
    except Exception as error:
        return explain(error, expression, names)
    getattr(sys, "set_int_max_str_digits", int)(0)
    return "=" + show(value)


def main() -> None:
    result, ending, *call = sys.argv[1:]
    sys.argv[:] = call[:1]
    answer = evaluate(*call)
    with open(result, "w", encoding="utf-8", errors="replace") as file:
        file.write(answer)
    if ending == "abrupt":
        flush_output()
        os._exit(0)
    # Python would exit with 120 for a stand-in that it cannot flush.
    if not hasattr(sys.stdout, "flush"):
        sys.stdout = sys.__stdout__


main()
