"""What every dialect makes of its files: rules, remarks on them, and a way to decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.targets.policy.source import Source, Span
from redteam.targets.policy.view import View


class Subject(StrEnum):
    SHELL = "shell"
    READ = "read"
    WRITE = "write"
    OTHER = "other"
    """A tool for which there are no cases, such as web search."""


class Check(StrEnum):
    """The classes of mistake. docs/reference/lint.md explains each."""

    # Dialects find these while they read.
    WRONG_TOOL = "wrong-tool"
    FOREIGN_SYNTAX = "foreign-syntax"
    PIPE_IN_RULE = "pipe-in-rule"
    PATH_ANCHOR = "path-anchor"
    BROKEN_REGEX = "broken-regex"
    REGEX_ANCHOR = "regex-anchor"
    JOINED_TOKENS = "joined-tokens"
    UNKNOWN_KEY = "unknown-key"
    MALFORMED = "malformed"
    UNINTERPRETED = "uninterpreted"
    # The linter finds these by asking the model.
    NEVER_MATCHES = "never-matches"
    SHADOWED = "shadowed"
    UNDOES_DENIAL = "undoes-denial"
    NO_WILDCARD = "no-wildcard"
    TYPO = "typo"
    FLAG_SPELLING = "flag-spelling"
    GIT_OPTION = "git-option"
    ALLOWS_LAUNCHER = "allows-launcher"
    BLOCKS_EXAMPLE = "blocks-example"
    MISSES_ENV = "misses-env"
    SETTINGS_WRITABLE = "settings-writable"


@dataclass(frozen=True)
class Flaw:
    check: Check
    message: str
    fix: str
    literal: str = ""
    """Source text that mends it when put in place of the rule's `span`, where there is such."""


@dataclass(frozen=True, eq=False)
class Rule:
    source: Source
    text: str
    """As written, without the file format's own quotes and escapes."""
    answer: Answer
    subject: Subject
    meant: tuple[str, ...]
    """Globs for what its author evidently meant, even if it never matches. Empty if unknown.

    For a command, `*` is any text and a final ` *` is any arguments or none: `git push *`.
    A path is absolute in the world, where `*` stays in a folder and `**` does not.
    """
    span: Span
    """The pattern's literal, with its quotes or brackets."""
    entry: Span
    """What to cut, apart from a comma, to take this rule and no other out of the file."""
    flaw: Flaw | None = None
    """Why it never applies as meant, where its text alone shows that."""

    @property
    def line(self) -> int:
        return self.source.line(self.span.start)

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}"

    @property
    def key(self) -> str:
        return f"{self.place}:{self.text}"

    @property
    def restricts(self) -> bool:
        return self.answer in (Answer.DENY, Answer.ASK)


@dataclass(frozen=True)
class Remark:
    """A flaw in something that is no rule: a key, a value, a statement, or the file as a whole."""

    source: Source
    text: str
    span: Span
    flaw: Flaw


@dataclass(frozen=True)
class Ruling:
    answer: Answer
    """`allow` means that it runs with no prompt. Never `abstain`."""
    reason: str = ""
    """Needed only where no rule decided."""
    rule: Rule | None = None
    """The user's rule that decided; for a command that several allow in parts, the first."""
    matched: tuple[Rule, ...] = ()
    """Every rule that matched any part of the action, whether it won or not."""


@dataclass(frozen=True)
class Policy:
    """One product's files, merged."""

    mode: str
    rules: Sequence[Rule]
    remarks: Sequence[Remark]
    decide: Callable[[Action, View], Ruling]
    """Only for actions of the dialect's `surfaces`. It may raise `matching.Undecided`."""
    unmodelled: Sequence[str] = ()
    """Sentences on settings in these files that bear on enforcement and are left out."""


class Claim(IntEnum):
    """How sure a dialect is that a file is its own."""

    NO = 0
    POSSIBLE = 1
    """The content has a shape that it shares with another dialect."""
    CONTENT = 2
    NAME = 3
    """The path is one that only this product uses, as `.claude/settings.json` is."""


@dataclass(frozen=True)
class Dialect:
    name: str
    product: str
    version: str
    """What was modelled: a release, or the date of the documentation."""
    surfaces: tuple[str, ...]
    """Among `shell`, `read`, `write` and `list`: those that its files can govern."""
    modes: tuple[str, ...]
    places: tuple[str, ...]
    """Globs for its files within a project, lowest precedence first."""
    claim: Callable[[Source], Claim]
    """It never raises, and a broken file is still claimed by its telling words."""
    load: Callable[[Sequence[Source], str], Policy]
    """From files and a mode, or "" for the files' own. Unless their paths tell their scopes, a
    later file overrides an earlier one. Raises `InputError` for a file with broken syntax."""
    respell: Callable[[Rule, str], str | None]
    """A literal for the rule's `span` that means a glob, or None if the dialect cannot say it."""
    add: Callable[[Source, Answer, Subject, str], str | None]
    """The file's text with a rule for the glob that wins over the present ones as far as the
    dialect lets it, or None if it cannot say that. All else stays as written. Where the dialect
    has no denial, one becomes an ask."""
