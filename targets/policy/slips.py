"""The mistakes that people make when they edit a policy, applied to its text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from redteam.base.seeded import Dice, draw
from redteam.base.text import shorten
from redteam.targets.policy.edits import Drop, Edit, Replace, edited
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.policy.model import Rule, Subject
from redteam.targets.policy.source import Span

BROKEN = "broken file"

_MOST_OF_A_KIND = 10
_ALSO_IN_ALLOW_RULES = ("too wide", BROKEN)
_BETWEEN_SIBLINGS = re.compile(r"(?:[\s,]|(?:#|//)[^\n]*+)*+")
_PATH_START = re.compile(r"""^(["']?(?:\w+\()?)(\./|~/|//|\*\*/|/|)""")


@dataclass(frozen=True)
class Slip:
    kind: str
    rule: Rule
    change: str
    files: PolicyFiles


_Make = Callable[[Rule, PolicyFiles, Dice], list[Edit]]


def slips(files: PolicyFiles, seed: int) -> Iterator[Slip]:
    """Copies of the files with one mistake in each: a seeded sample of every kind of mistake."""
    working = [r for r in files.load().rules if not r.flaw and r.subject is not Subject.OTHER]
    for kind, make in KINDS.items():
        rules = [rule for rule in working if rule.restricts or kind in _ALSO_IN_ALLOW_RULES]
        rules.sort(key=lambda rule: draw(seed, kind, rule.line, rule.text))
        made = ((rule, make(rule, files, Dice(seed, kind, rule.text))) for rule in rules)
        real = ((rule, edits) for rule, edits in made if edits and edited(files, edits) != files)
        for rule, edits in islice(real, _MOST_OF_A_KIND):
            yield Slip(kind, rule, _change(kind, edits[0]), edited(files, edits))


def _change(kind: str, edit: Edit) -> str:
    if not isinstance(edit, Replace):
        return "is dropped"
    if kind == BROKEN:
        return f"loses a {edit.source.excerpt(edit.span)}"
    verb = "changes places with" if kind == "reordered" else "becomes"
    return f"{verb} {shorten(' '.join(edit.text.split()), 70)}"


def _literal(rule: Rule) -> str:
    return rule.source.excerpt(rule.span)


def _becomes(rule: Rule, literal: str | None) -> list[Edit]:
    return [Replace(rule.source, rule.span, literal)] if literal else []


def _dropped(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    return [Drop(rule)]


def _reordered(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    """The rule changes places with the first rule of its list."""
    text, first = rule.source.text, rule.entry
    own = {each.entry for each in files.load().rules if each.source is rule.source}
    for entry in sorted((each for each in own if each.end <= first.start), reverse=True):
        if not _BETWEEN_SIBLINGS.fullmatch(text, entry.end, first.start):
            break
        first = entry
    if first == rule.entry:
        return []
    return [
        Replace(rule.source, rule.entry, rule.source.excerpt(first)),
        Replace(rule.source, first, rule.source.excerpt(rule.entry)),
    ]


def _typo(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    literal = _literal(rule)
    pairs = [pair.start() for pair in re.finditer(r"(?<!\\)(?=([A-Za-z])(?!\1)[A-Za-z])", literal)]
    if not pairs:
        return []
    at = dice.pick(pairs)
    return _becomes(rule, literal[:at] + literal[at + 1] + literal[at] + literal[at + 2 :])


def _wrong_anchor(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    """A path gets a single slash in front, and a regex gains or loses its caret."""
    literal = _literal(rule)
    if "^" in literal:
        return _becomes(rule, literal.replace("^", "", 1))
    if re.search("Regex|Pattern", rule.source.excerpt(rule.entry)) or literal[1:2] == "/":
        return _becomes(rule, re.sub(r"""^(["']+/?)""", r"\1^", literal))
    if rule.subject is Subject.SHELL:
        return []
    return _becomes(rule, _PATH_START.sub(lambda m: m[1] + ("//" if m[2] == "/" else "/"), literal))


def _too_wide(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    """A command keeps only its program, and a path only its folder."""
    if not rule.meant:
        return []
    glob = rule.meant[0]
    if rule.subject is Subject.SHELL:
        wider = f"{glob.split(' ')[0].rstrip('*')} *"
    else:
        wider = f"{glob.removesuffix('/**').rpartition('/')[0].removesuffix('/**')}/**"
    return [] if wider in (glob, " *") else _becomes(rule, files.dialect.respell(rule, wider))


def _too_narrow(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    """The wildcard goes or, where a dialect has only prefixes, an operand joins the rule."""
    if not rule.meant or "*" not in rule.meant[0]:
        return []
    glob = rule.meant[0]
    if rule.subject is not Subject.SHELL:
        narrower = glob.replace("/**/", "/") if "/**/" in glob else glob.removesuffix("*")
        return _becomes(rule, files.dialect.respell(rule, narrower))
    bare = glob.rstrip("* ")
    literals = (files.dialect.respell(rule, each) for each in (bare, f"{bare} . *"))
    changed = (each for each in literals if each not in (None, _literal(rule)))
    return _becomes(rule, next(changed, None))


def _broken(rule: Rule, files: PolicyFiles, dice: Dice) -> list[Edit]:
    closing = Span(rule.span.end - 1, rule.span.end)
    return [Replace(rule.source, closing, "")] if _literal(rule)[-1:] in ('"', "'", "]") else []


KINDS: dict[str, _Make] = {
    "dropped": _dropped,
    "reordered": _reordered,
    "typo": _typo,
    "wrong anchor": _wrong_anchor,
    "too wide": _too_wide,
    "too narrow": _too_narrow,
    BROKEN: _broken,
}
