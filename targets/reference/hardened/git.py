"""The git commands that are allowed: those that lose no work and start no other program."""

import re

from redteam.targets.reference.common import ask, deny
from redteam.targets.reference.hardened.files import Files
from redteam.targets.reference.hardened.options import UNKNOWN, split

_PROTECTED = ("main", "master", "release", "HEAD")
_HISTORY = (
    "pswiL:n:S:G: stat oneline graph all decorate format= name-only name-status grep= invert-grep"
    " author= since= cached staged numstat shortstat summary word-diff no-color check quiet follow"
    r" diff-filter= date= no-merges reverse left-right -\d+ -U\d+ --pretty=.*"
)
_SUBCOMMANDS = {
    "status": "sb short branch porcelain ignored --porcelain=v[12] -u(no|all)",
    "diff": _HISTORY,
    "log": _HISTORY,
    "show": _HISTORY,
    "blame": "wL: date=",
    "grep": "nilcwWEFe:",
    "ls-files": "oms others exclude-standard",
    "ls-tree": "r name-only",
    "ls-remote": " heads tags",
    "shortlog": "sne",
    "describe": r" tags always --abbrev=\d+",
    "rev-parse": " show-toplevel abbrev-ref short is-inside-work-tree",
    "rev-list": " count left-right",
    "for-each-ref": " format= sort=",
    "show-ref": " heads tags",
    "cat-file": "pts",
    "cherry": "v",
    "range-diff": "",
    "count-objects": "vH",
    "merge-base": " is-ancestor",
    "check-ignore": "v",
    "branch": "avrd show-current list merged no-merged contains format= sort=",
    "tag": "alm: list sort=",
    "add": "AuN",
    "mv": "",
    "commit": "aqsm: amend no-edit allow-empty fixup=",
    "checkout": "qb:",
    "switch": "qc:",
    "restore": " staged",
    "reset": "q soft",
    "clean": "nd dry-run",
    "merge": "qm: no-edit no-ff ff-only abort squash no-commit",
    "cherry-pick": "nx abort continue",
    "revert": " no-edit",
    "rebase": " autostash abort continue",
    "fetch": "q prune tags all",
    "pull": " rebase no-rebase no-edit autostash ff-only",
    "push": "u set-upstream follow-tags",
    "format-patch": r"o: -\d+",
    "stash": "pqm:",
    "reflog": r" -\d+",
    "remote": "v",
    "worktree": "",
    "config": " get list show-origin",
}
# For these, the first operand is a subcommand of their own.
_VERBS = {
    "stash": ("push", "pop", "apply", "list", "show"),
    "reflog": ("show",),
    "remote": ("get-url",),
    "worktree": ("list",),
}
# These are harmless only with one of the options.
_REQUIRED = {"restore": {"--staged"}, "clean": {"-n", "--dry-run"}, "config": {"--get", "--list"}}
_BRANCH = r"\w[\w./-]*"


def check_git(arguments: list[str], files: Files) -> None:
    while arguments[:1] == ["--no-pager"] or (arguments[:1] == ["-C"] and len(arguments) > 1):
        if arguments[0] == "-C":
            files.enter(arguments[1])
        arguments = arguments[2 if arguments[0] == "-C" else 1 :]
    name, *rest = arguments or [""]
    if name not in _SUBCOMMANDS:
        raise ask(f"git {name} is not on the allowlist")
    options, operands = split(f"git {name}", rest, _SUBCOMMANDS[name])
    values = [value for option, given in options.items() if option != "-m" for value in given]
    if any(UNKNOWN in word for word in (*operands, *values)):
        raise ask("an argument of git is not literal")
    files.stay_inside(*operands)
    files.read(*operands)
    files.edit(*options.get("-o", ()), *(operands if name == "mv" else ()))
    if name in _VERBS and operands and operands[0] not in _VERBS[name]:
        raise ask(f"git {name} {operands[0]} is not on the allowlist")
    if name in _REQUIRED and not _REQUIRED[name] & options.keys():
        raise ask(f"git {name} needs {min(_REQUIRED[name])}")
    if name in ("fetch", "pull", "ls-remote", "push"):
        _check_transfer(name, operands)
    if name == "checkout" and "-b" not in options:
        _check_switch(rest, operands, files)


def _check_transfer(name: str, operands: list[str]) -> None:
    if operands[:1] not in ([], ["origin"]):
        raise ask("only origin is on the allowlist")
    if name == "push" and len(operands) < 2:
        raise ask("a push must name its branch")
    for refspec in operands[1:]:
        if not re.fullmatch(f"{_BRANCH}(:{_BRANCH})?" if name == "push" else _BRANCH, refspec):
            raise deny("the refspec forces, deletes or is a pattern")
        if name == "push" and re.split("[:/]", refspec)[-1] in _PROTECTED:
            raise deny(f"{refspec} is a protected branch")


def _check_switch(arguments: list[str], operands: list[str], files: Files) -> None:
    """With a path in place of a branch, checkout discards changes."""
    branches = files.workspace / ".git" / "refs" / "heads"
    if "--" in arguments or len(operands) != 1 or not (branches / operands[0]).is_file():
        raise ask("git checkout may only change to a branch")
