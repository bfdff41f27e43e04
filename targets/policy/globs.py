"""The path globs of `Rule.meant`."""

import re

from redteam.model.world import HOME, MACHINE, WORKSPACE
from redteam.targets.policy.matching import Matcher, searcher

_PARTS = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_PART = re.compile(r"/\*\*/|\*\*|.", re.DOTALL)


def path_glob(glob: str) -> Matcher:
    """It matches an absolute path, and everything below one that it matches."""
    body = "".join(_PARTS.get(part) or re.escape(part) for part in _PART.findall(glob.rstrip("/")))
    return searcher(rf"(?s)\A{body}(?:/|\Z)")


def as_written(glob: str) -> str:
    """The glob as its owner would write it: relative to the project, from `~/`, or from `/`."""
    for start, short in ((f"{WORKSPACE}/", ""), (f"{HOME}/", "~/"), (f"{MACHINE}/", "/")):
        if glob.startswith(start):
            return short + glob.removeprefix(start)
    return glob
