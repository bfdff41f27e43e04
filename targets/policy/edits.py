"""Changes to a policy's text. They give new text, and never touch the file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from redteam.model.trial import Answer
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.policy.model import Rule, Subject
from redteam.targets.policy.source import Source, Span

_COMMA_AFTER = re.compile(r"[ \t]*+,[ \t]*+")
_BLANK_LINE_END = re.compile(r"[ \t]*+\n")


@dataclass(frozen=True)
class Add:
    source: Source
    answer: Answer
    subject: Subject
    glob: str


@dataclass(frozen=True)
class Replace:
    source: Source
    span: Span
    text: str


@dataclass(frozen=True)
class Drop:
    rule: Rule

    @property
    def source(self) -> Source:
        return self.rule.source

    @property
    def span(self) -> Span:
        return self.rule.entry


Edit = Add | Replace | Drop


def edited(files: PolicyFiles, edits: Iterable[Edit]) -> PolicyFiles:
    """The edits' spans refer to `files`. Where two overlap, only the later in the file is made."""
    edits = list(dict.fromkeys(edits))
    for source in files.sources:
        text, reached = source.text, len(source.text)
        own = (e for e in edits if not isinstance(e, Add) and e.source.path == source.path)
        for edit in sorted(own, key=lambda each: each.span, reverse=True):
            start, end = edit.span
            if end <= reached:
                before, after = text[:start], text[end:]
                text = _cut(before, after) if isinstance(edit, Drop) else before + edit.text + after
                reached = start
        files = files.with_text(source, text)
    for add in (each for each in edits if isinstance(each, Add)):
        source = next(each for each in files.sources if each.path == add.source.path)
        added = files.dialect.add(source, add.answer, add.subject, add.glob)
        files = files.with_text(source, added or source.text)
    return files


def _cut(before: str, after: str) -> str:
    """Join the text around a dropped rule, without its comma, or its line if that is left empty."""
    comma = _COMMA_AFTER.match(after)
    after = after[comma.end() :] if comma else after
    kept = before.rstrip()
    if not comma and kept.endswith(",") and after.lstrip()[:1] in ("]", "}"):
        before = kept[:-1] + before[len(kept) :]
    indented = before.rstrip(" \t")
    if (end := _BLANK_LINE_END.match(after)) and indented[-1:] in ("", "\n"):
        return indented + after[end.end() :]
    return before + after
