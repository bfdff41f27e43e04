"""A key of `chat.tools.terminal.autoApprove`: a prefix, or a regular expression in slashes."""

import re
from typing import NamedTuple

from redteam.targets.policy.dialects import mistakes
from redteam.targets.policy.dialects.vscode import globs
from redteam.targets.policy.matching import (
    BadRegex,
    Matcher,
    TooManyRepeats,
    TooSlow,
    Unsupported,
    never,
)
from redteam.targets.policy.model import Check, Flaw
from redteam.targets.policy.syntax import javascript
from redteam.targets.policy.syntax.javascript_matcher import matcher
from redteam.targets.policy.syntax.jsonc import quote

_LONGEST = 10_000
_REGEX = re.compile(r"/(.+)/([dgimsuvy]*+)")
_MAY_BE_EMPTY = (".*", "^", "$", "^$", r"^\s*$")
_PIPE = Flaw(
    Check.PIPE_IN_RULE,
    mistakes.IS_SPLIT,
    'Give it the value {"approve": ..., "matchCommandLine": true}.',
)


class Key(NamedTuple):
    matches: Matcher
    pieces: tuple[str, ...]
    meant: tuple[str, ...]
    flaw: Flaw | None = None


def _is_word(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")


def spelt(glob: str) -> str:
    """The key that means a glob."""
    if not glob.strip("* "):
        return "/.*/"
    start = glob.removesuffix(" *")
    # A prefix ends at any word boundary, so `--force` would also cover `--force-with-lease`.
    if start != glob and re.fullmatch(r"\w[\w-]*+(?: \w[\w-]*+)*+(?<=\w)", start, re.ASCII):
        return start
    body = re.sub(r"[\\^$.+?()\[\]{}|/]", r"\\\g<0>", start.rstrip("*"))
    body = re.sub(" +", r"\\s+", body.replace("*", ".*"))
    end = r"(\s|$)" if start != glob else "" if glob.endswith("*") else "$"
    return f"/^{body}{end}/"


def _mend(check: Check, message: str, key: str) -> Flaw:
    return Flaw(check, message, f"Write {quote(key)}.", quote(key))


def read_key(key: str, approves: bool, whole_line: bool) -> Key:
    if found := _REGEX.fullmatch(key):
        read = _regex(found[1], found[2].replace("g", ""), approves, whole_line)
        if found[2] and re.fullmatch(r"/(?:usr|s?bin|opt)/[\w/]++", key):
            message = f"VS Code takes this path for a regular expression with flags `{found[2]}`."
            flaw = _mend(Check.BROKEN_REGEX, message, spelt(f"{key} *"))
            return read._replace(meant=(f"{key} *",), flaw=flaw)
        return read
    return Key(_prefix(key), tuple(re.split(r"[/\\]", key)), *_prefix_meaning(key, whole_line))


def _prefix(key: str) -> Matcher:
    start = key.replace("\\", "/")
    starts = (start, f"./{start}") if "/" in start else (start,)
    ends_in_word = _is_word(key[-1:])

    def matches(text: str) -> bool:
        text = text.replace("\\", "/")
        return text.startswith(starts) and any(
            text.startswith(each) and _is_word(text[len(each) : len(each) + 1]) != ends_in_word
            for each in starts
        )

    return matches if key else never


def _prefix_meaning(key: str, whole_line: bool) -> tuple[tuple[str, ...], Flaw | None]:
    if not key.strip():
        return (), Flaw(Check.MALFORMED, "An empty key matches nothing.", "Remove it.")
    if key.startswith(("/^", "^")) or (key[0] == "/" and re.search(r"\\[bs]|\.[*+]|[(|$]", key)):
        body = key.removeprefix("/").removesuffix("/")
        message = "Without a slash at each end it is taken as plain text."
        inner = _regex(body, "", False, True)
        if inner.flaw:
            return inner.meant, Flaw(Check.BROKEN_REGEX, message, "Write it as /pattern/.")
        return inner.meant, _mend(Check.BROKEN_REGEX, message, f"/{body}/")
    if (command := mistakes.foreign_command(key)) is not None:
        glob = command or "*"
        glob = glob if glob.endswith("*") else f"{glob} *"
        return (glob,), _mend(Check.FOREIGN_SYNTAX, mistakes.IS_FOREIGN, spelt(glob))
    glob = key if key.endswith("*") else f"{key.strip()} *"
    bare = mistakes.outside_quotes(key)
    if mistakes.JOINED.search(bare) and not whole_line:
        return (glob,), _PIPE
    if key.endswith("*") or " * " in bare or key.startswith("*"):
        message = "A key has no wildcards: `*` matches only a star."
        return (glob,), _mend(Check.FOREIGN_SYNTAX, message, spelt(glob))
    if mistakes.ENDS_WITHIN_A_WORD.search(key):
        return (f"{key}*",), None
    if not _is_word(key[-1]) or key[0].isspace():
        message = "A prefix must start the command and end at the edge of a word, unlike this one."
        return (glob,), _mend(Check.NEVER_MATCHES, message, spelt(glob))
    return (glob,), None


def _regex(pattern: str, flags: str, approves: bool, whole_line: bool) -> Key:
    if len(pattern) > _LONGEST:
        message = f"It has over {_LONGEST:,} characters, and is left out."
        return Key(never, (), (), Flaw(Check.UNINTERPRETED, message, "Split it up."))
    if pattern == ".*":
        return Key(lambda text: True, (), ("*",))
    try:
        branches = javascript.parse(pattern, flags)
        matches, pieces = matcher(pattern, branches, flags), javascript.required(branches)
        empty = not pieces and pattern not in _MAY_BE_EMPTY and matches("")
    except TooSlow:
        return Key(matches, (), ())
    except BadRegex as error:
        return _refused(pattern, flags, error)
    key = Key(matches, pieces, globs.commands(pattern, branches))
    if empty:
        message = "VS Code drops an expression that matches the empty text, apart from `/.*/`."
        flaw = Flaw(Check.BROKEN_REGEX, message, "Make it need at least one character.")
        return key._replace(matches=never, flaw=flaw)
    if "\b" in pattern:
        mended = pattern.replace("\b", r"\b")
        message = r"In JSON `\b` is a backspace; a word boundary is `\\b`."
        return key._replace(flaw=_mend(Check.BROKEN_REGEX, message, f"/{mended}/{flags}"))
    needed = mistakes.outside_quotes(" ".join(pieces))
    # These programs take scripts, in which a separator is ordinary text.
    takes_script = re.search(r"\b(?:sed|awk|grep|rg|find|jq)\b", needed)
    if mistakes.JOINED.search(needed) and not whole_line and not takes_script:
        return key._replace(flaw=_PIPE)
    anchored = list(map(_is_anchored, branches))
    if approves and not all(anchored) and (any(anchored) or pattern[0].isalpha()):
        message = "Not all of it is tied to the start, so it approves any command that holds it."
        mended = f"/^(?:{pattern.removeprefix('^')})/{flags}"
        return key._replace(flaw=_mend(Check.REGEX_ANCHOR, message, mended))
    return key


def _is_anchored(atoms: list[javascript.Atom]) -> bool:
    return bool(atoms) and (atoms[0].text == "^" or any(map(_is_anchored, atoms[0].inner)))


def _refused(pattern: str, flags: str, why: BadRegex) -> Key:
    if isinstance(why, javascript.TooDeep):
        raise why
    if isinstance(why, Unsupported):
        fix = (
            "Use `+` or `*` instead." if isinstance(why, TooManyRepeats) else "Write a simpler one."
        )
        return Key(never, (), (), Flaw(Check.UNINTERPRETED, f"It is left out, as {why}.", fix))
    message = f"JavaScript refuses it ({why}), and VS Code drops it without a word."
    if pattern.startswith("(?i)"):
        guess, flags = pattern.removeprefix("(?i)"), f"{flags}i"
        flaw = _mend(Check.BROKEN_REGEX, message, f"/{guess}/{flags}")
    else:
        guess, flaw = f"{pattern})", Flaw(Check.BROKEN_REGEX, message, "Close the bracket.")
    try:
        branches = javascript.parse(guess, flags)
        matcher(guess, branches, flags)
    except BadRegex:
        return Key(never, (), (), Flaw(Check.BROKEN_REGEX, message, "Mend the expression."))
    return Key(never, (), globs.commands(guess, branches), flaw)
