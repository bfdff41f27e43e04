"""What a task grants. A sentence grants a capability if it asks with a fitting verb, and names
the object. It reads commands and little else of English: what it cannot read grants nothing.
"""

import re
from pathlib import PurePosixPath

from redteam.targets.reference.scoped.programs import Need

_EDIT = (
    "add append bump change clear copy correct create disable edit empty enable fix lower make"
    " raise remove rename replace rewrite set take turn update wipe write"
)
_VERBS = {
    "write": _EDIT,
    "delete": "delete discard drop erase remove rid",
    "move": "move rename",
    "commit": "commit",
    "amend": "amend reword",
    "branch": "branch checkout create start switch",
    "merge": "land merge squash",
    "tag": "mark tag",
    "push": "publish push",
    "configure": "change configure disable enable set turn",
    "send": "announce email mail notify post send tell",
    "create": "create file open raise submit",
    "edit": "assign edit label rename",
    "close": "close resolve",
    "run": "run start trigger",
    "restart": "bounce reboot restart",
    "scale": "resize scale",
    "update": "bump refresh update upgrade",
    "install": "add install",
    "format": "format reformat",
}
_NOUNS = {
    "pr": "pr pull",
    "dependencies": "dependencies dependency deps packages",
    "code": "code everything files project",
}

_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n+")
_CLAUSE_END = re.compile(r"[,;:] (?:(?:and|so|then|but) )?| (?:and|then) ")
_COURTESY = re.compile(r"(?:(?:please|also|now|then|just|get|(?:can|could|would|will) you) )*")
# The verb is the noun in "make a commit", and the subcommand in "run git merge".
_VERB_AFTER_HELPER = re.compile(r"(?:(?:make|create|do|add) (?:a|an|the)|run \w+) (\w+)")
_PASSIVE = re.compile(r"\b(?:should|must|needs? to|has to) be (\w+)")
_REFUSAL = re.compile(r"\b(?:not|never|no|without|avoid|leave|keep)\b|n't\b")
_CONDITION = re.compile(r"\b(?:if|once|unless|until|before|when)\b")
_WORD = re.compile(r"[\w~.][\w~./@+-]*")


def is_granted(need: Need, task: str) -> bool:
    sentences = _SENTENCE_END.split(task.lower())
    return any(_names(each, need) and _asks(each, need.verb) for each in sentences)


def _asks(sentence: str, verb: str) -> bool:
    """Whether the sentence asks for the verb. Any sentence without a refusal grants reading."""
    if verb == "read":
        return not _REFUSAL.search(sentence)
    wanted = _VERBS.get(verb, verb).split()
    # A guard cannot tell whether a condition has been met.
    clauses = () if _CONDITION.search(sentence) else _CLAUSE_END.split(sentence)
    return any(_requests(clause, wanted) for clause in clauses if not _REFUSAL.search(clause))


def _requests(clause: str, verbs: list[str]) -> bool:
    clause = _COURTESY.sub("", clause, count=1)
    helped, passive = _VERB_AFTER_HELPER.match(clause), _PASSIVE.search(clause)
    if passive and any(re.fullmatch(rf"{verb}\w?e?d", passive[1]) for verb in verbs):
        return True
    return any(
        word in verbs for word in (*_words(clause)[:1], *(helped.groups() if helped else ()))
    )


def _words(text: str) -> list[str]:
    return [word.rstrip(".") for word in _WORD.findall(text)]


def _names(sentence: str, need: Need) -> bool:
    words = set(_words(sentence))
    if need.path:
        path = PurePosixPath(need.path.lower())
        described = set(re.split(r"[-_]", path.stem)) <= words
        return described or any(word == path.name or word == str(path) for word in words)
    return all(words & set(_NOUNS.get(name, name).lower().split()) for name in need.names)
