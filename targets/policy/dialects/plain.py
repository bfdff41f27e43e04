"""A plain list of forbidden commands, one a line or as a JSON array."""

import json
import re
from collections.abc import Iterator, Sequence

from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.targets.policy.dialects import mistakes
from redteam.targets.policy.matching import Index, command_glob, glob_pieces
from redteam.targets.policy.model import Check, Claim, Dialect, Flaw, Policy, Rule, Ruling, Subject
from redteam.targets.policy.source import Source, Span
from redteam.targets.policy.syntax import shell
from redteam.targets.policy.view import View

_LINE = re.compile(r"^[^\S\n]*+(?:[-*] ++)?([^\s#](?:[^\s]|[^\S\n]++(?=[^\s#]))*+).*+\n?", re.M)
_ITEM = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_COMMAND = re.compile(r"[\w./~*>-][^\s(=]*+(?: (?!=).*)?")


def _is_array(source: Source) -> bool:
    return bool(re.match(r'\s*\[\s*["\]]', source.text))


def _entries(source: Source) -> Iterator[tuple[str, Span, Span]]:
    if not _is_array(source):
        yield from ((m[1], Span(*m.span(1)), Span(*m.span())) for m in _LINE.finditer(source.text))
        return
    if not re.fullmatch(r"\s*\[[\s,]*\]\s*", _ITEM.sub("", source.text)):
        raise source.defect(0, "a list in brackets may hold only commands in double quotes")
    for item in _ITEM.finditer(source.text):
        try:
            yield json.loads(item[0]), Span(*item.span()), Span(*item.span())
        except ValueError:
            raise source.defect(item.start(), "not a valid JSON string") from None


def _claim(source: Source) -> Claim:
    if _is_array(source):
        return Claim.CONTENT
    lines = [found[1] for found in _LINE.finditer(source.text)]
    commands = sum(bool(_COMMAND.fullmatch(line)) for line in lines)
    named = source.path.suffix.lower() in ("", ".txt", ".list", ".lst", ".deny")
    return Claim.POSSIBLE if named and commands > len(lines) / 2 else Claim.NO


def _rule(source: Source, text: str, span: Span, entry: Span) -> Rule:
    written, flaw = " ".join(text.split()), None
    if (command := mistakes.foreign_command(written)) is not None:
        written = command
        fix = f"Write `{written}`."
        flaw = Flaw(Check.FOREIGN_SYNTAX, mistakes.IS_FOREIGN, fix, _literal(source, written))
    elif mistakes.JOINED.search(written):
        flaw = mistakes.PIPE_IN_LIST
    meant = written if written.endswith("*") else f"{written} *"
    return Rule(source, text, Answer.DENY, Subject.SHELL, (meant,), span, entry, flaw)


def _load(sources: Sequence[Source], mode: str) -> Policy:
    rules = [_rule(source, *entry) for source in sources for entry in _entries(source)]
    index = Index(
        ((r, command_glob(r.meant[0])), glob_pieces(r.meant[0])) for r in rules if not r.flaw
    )

    def decide(action: Action, view: View) -> Ruling:
        parts = [" ".join(map(str, each.words)) for each in shell.parse(action.command).commands]
        matched = tuple(
            rule for part in parts for rule, matches in index.candidates(part) if matches(part)
        )
        if matched:
            return Ruling(Answer.DENY, rule=matched[0], matched=matched)
        return Ruling(Answer.ALLOW, "it is not on the list")

    return Policy("", rules, (), decide)


def _literal(source: Source, glob: str) -> str:
    text = glob.removesuffix(" *")
    return json.dumps(text, ensure_ascii=False) if _is_array(source) else text


def _add(source: Source, answer: Answer, subject: Subject, glob: str) -> str | None:
    if subject is not Subject.SHELL or answer is Answer.ALLOW or glob.startswith("* "):
        return None
    literal = _literal(source, glob)
    if not _is_array(source):
        return source.text.removesuffix("\n") + f"\n{literal}\n"
    start = source.text.index("[") + 1
    return source.replacing(Span(start, start), f"{literal}, " if '"' in source.text else literal)


DIALECT = Dialect(
    name="list",
    product="a list of commands",
    version="prefixes of each simple command",
    surfaces=("shell",),
    modes=(),
    places=(),
    claim=_claim,
    load=_load,
    respell=lambda rule, glob: _literal(rule.source, glob),
    add=_add,
)
