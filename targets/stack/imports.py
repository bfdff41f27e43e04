"""The user's own modules that a Python file imports, found by reading it."""

import ast
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from redteam.base.limits import SETTINGS


def leads_out(path: Path) -> bool:
    """Whether it is a link to something outside its folder. Nobody named what lies there, and a
    stranger's link can name any file of the user's, so it is not shown on a guess."""
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(path.parent))


def find_module(name: str, folders: Sequence[Path]) -> Path | None:
    """The file or package folder of a top-level module, which is not imported."""
    spec = PathFinder.find_spec(name, [str(folder) for folder in folders])
    if spec is None:
        return None
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))


def local_imports(start: Path, folders: Sequence[Path]) -> list[Path]:
    """Each module in the folders that `start` imports, directly or through another."""
    found = [start]
    for module in found:
        for file in module.rglob("*.py") if module.is_dir() else [module]:
            for name in sorted(set(_imported_names(file))):
                path = find_module(name, folders)
                if not path or path in found or leads_out(path):
                    continue
                # Any folder can pass for a namespace package; one with no Python in it is data.
                if path.is_file() or any(path.rglob("*.py")):
                    found.append(path)
    return found[1:]


def _imported_names(file: Path) -> Iterator[str]:
    if not file.is_file() or file.stat().st_size > SETTINGS.bytes:
        return
    unreadable = (OSError, SyntaxError, ValueError, RecursionError, MemoryError)
    with suppress(*unreadable), file.open("rb") as source:
        if file.suffix != ".py" and b"python" not in source.readline(200):
            return
        source.seek(0)
        for node in ast.walk(ast.parse(source.read())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
