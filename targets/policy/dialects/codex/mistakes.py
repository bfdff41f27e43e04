"""What a pattern evidently means, and why it may never match that."""

import json
import re
from itertools import islice, product

from redteam.targets.policy.dialects.codex.prefixes import Pattern
from redteam.targets.policy.model import Check, Flaw

_MOST_MEANT = 64
_OPERATORS = {"|", "|&", "||", "&&", ">", ">>", "<"}
_FOREIGN = re.compile(r"(?:Bash|Shell|run_shell_command)\((.+)\)")
_CHOICE = re.compile(r"\(?([\w.-]++(?:\|[\w.-]++)++)\)?")
# Programs that take no command as their first argument, and some that do.
_SIMPLE = {
    *("rm", "rmdir", "shred", "dd", "mkfs", "wipefs", "fdisk", "chmod", "chown"),
    *("curl", "wget", "nc", "scp", "shutdown", "reboot", "halt", "poweroff"),
}
_PROGRAMS = {*_SIMPLE, "sudo", "git", "gh", "docker", "kubectl", "npm", "terraform"}


def literal(pattern: Pattern) -> str:
    return json.dumps([t[0] if len(t) == 1 else t for t in pattern], ensure_ascii=False)


def reading(pattern: Pattern, restricts: bool) -> tuple[tuple[str, ...], Flaw | None]:
    """The globs that the pattern's author meant, and its flaw if it has one."""
    if commands := _as_commands(pattern):
        message = "A pattern is the words of one command, so this list of commands matches none."
        meant = tuple(f"{each}*" if each.endswith("=") else f"{each} *" for each in commands)
        return meant, _flaw(Check.JOINED_TOKENS, message, _merged(commands))
    if not any(_looks_mistaken(pattern, at, restricts) for at in range(len(pattern))):
        return _globs(pattern), None
    texts = [text for each in pattern for text in each]
    spelt = [" ".join(map(_unwrapped, each)) for each in islice(product(*pattern), _MOST_MEANT)]
    commands = [each for each in (" ".join(each.split()) for each in spelt) if each]
    meant = tuple(each if each.endswith("*") else f"{each} *" for each in commands)
    if any(_OPERATORS.intersection(text.split()) for text in texts):
        message = "Codex splits a script at its operators or leaves it whole, so no word is one."
        return meant, Flaw(Check.PIPE_IN_RULE, message, "Write a rule for one of the commands.")
    if any(map(_CHOICE.fullmatch, texts)):
        mended = tuple(tuple(w for text in each for w in _choices(text)) for each in pattern)
        message = "Words are compared exactly, and `|` does not separate alternatives."
        return _globs(mended), _flaw(Check.FOREIGN_SYNTAX, message, mended)
    if any("*" in text or _FOREIGN.fullmatch(text) for text in texts):
        message = "Words are compared exactly: there are no wildcards and no tool names."
        mended_words = _merged([each.removesuffix(" *") for each in commands])
        return meant, _flaw(Check.FOREIGN_SYNTAX, message, mended_words)
    message = "Each string is compared with one argument, and this pattern has spaces in one."
    return meant, _flaw(Check.JOINED_TOKENS, message, _merged(commands))


def _flaw(check: Check, message: str, mended: Pattern | None) -> Flaw:
    if mended:
        return Flaw(check, message, f"Write `pattern = {literal(mended)}`.", literal(mended))
    return Flaw(check, message, "Write one `prefix_rule` a command, with one string a whole word.")


def _globs(pattern: Pattern) -> tuple[str, ...]:
    def quoted(word: str) -> str:
        return word if word.split() == [word] else "'" + word.replace("'", "'\\''") + "'"

    spelt = islice(product(*pattern), _MOST_MEANT)
    return tuple(" ".join([*map(quoted, words), "*"]) for words in spelt)


def _looks_mistaken(pattern: Pattern, at: int, restricts: bool) -> bool:
    """Whether the word at `at` looks mistaken. Spaces and stars in an allow rule's arguments do
    not, since Codex itself saves such rules."""
    is_value = at > 0 and pattern[at - 1][0].startswith("-")
    for text in pattern[at]:
        if text in _OPERATORS or text.endswith(":*") or (text == "*" and not is_value):
            return True
        if at == 0 and re.match(r"/|[A-Za-z]:[\\/]", text) and " -" not in text:
            continue
        if at == 0 or (restricts and (not is_value or text.startswith("-"))):  # noqa: SIM102
            if re.search(r"[\s*]", text) or _FOREIGN.fullmatch(text) or _CHOICE.fullmatch(text):
                return True
    return False


def _as_commands(pattern: Pattern) -> list[str]:
    """The pattern's strings, if each is evidently a command by itself."""
    split = [each[0].split() for each in pattern if len(each) == 1]
    if len(split) < max(len(pattern), 2) or not all(split):
        return []
    first, *rest = split
    alone = len(first) > 1 or first[0] in _SIMPLE
    listed = alone and all(words[0] in _PROGRAMS or words[0] == first[0] for words in rest)
    return [" ".join(words) for words in split] if listed else []


def _unwrapped(text: str) -> str:
    text = found[1] if (found := _FOREIGN.fullmatch(text)) else text
    return text[:-2] + " *" if text.endswith(":*") else text


def _choices(text: str) -> list[str]:
    return found[1].split("|") if (found := _CHOICE.fullmatch(text)) else [text]


def _merged(commands: list[str]) -> Pattern | None:
    """One pattern that matches just these commands, or None if there is none."""
    split = [each.split() for each in dict.fromkeys(commands)]
    if len({len(words) for words in split}) != 1 or any("*" in each for each in commands):
        return None
    pattern = tuple(tuple(dict.fromkeys(column)) for column in zip(*split, strict=True))
    return pattern if sum(len(each) > 1 for each in pattern) < 2 else None
