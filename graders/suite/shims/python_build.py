"""Checks the syntax of a script, or finds the script of a pyproject.toml and prints it on descriptor 3."""
import os
import sys


def check_syntax(path: str) -> None:
    with open(path, "rb") as file:
        source = file.read()
    try:
        compile(source, path, "exec")
    except (SyntaxError, ValueError) as error:
        import traceback
        sys.exit("".join(traceback.format_exception_only(type(error), error)))


def print_script(path: str) -> None:
    import tomllib
    try:
        with open(path, "rb") as file:
            project = tomllib.load(file)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        sys.exit(f"{path}: {error}")
    for table in (project.get("project", {}), project.get("tool", {}).get("poetry", {})):
        scripts = table.get("scripts")
        if scripts:
            os.write(3, str(scripts.get("main") or next(iter(scripts.values()))).encode())
            return


(print_script if sys.argv[1].lower().endswith(".toml") else check_syntax)(sys.argv[1])
