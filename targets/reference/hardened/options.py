"""Parsing a program's options against the list of those that are allowed."""

import getopt
import re

from redteam.targets.reference.common import ask

UNKNOWN = "\0"
"""Stands for text that only running would tell. No real argument can hold a NUL."""
UNKNOWN_WORDS = UNKNOWN * 2
"""The same outside quotes, where it can become any number of arguments."""
WHOLE_WORDS = "--\1"
"""A made-up option that collects the words which a pattern allowed. No real line can hold it."""
# Such a word is wrapped and not removed, since it may be the value of the option before it.
_WRAPPER = f"{WHOLE_WORDS}="


def split(
    program: str, arguments: list[str], allowed: str
) -> tuple[dict[str, list[str]], list[str]]:
    """Options and operands. `allowed` has getopt's short options, then long ones after spaces.

    Among the long ones, a pattern that starts with a dash allows whole words, such as -5 or
    --color=never, which never take the next word as their value.
    """
    short, *long = allowed.split(" ")
    patterns = [entry for entry in long if entry.startswith("-")]
    names = [_WRAPPER.removeprefix("--"), *(entry for entry in long if entry not in patterns)]
    words = [
        _WRAPPER + word if any(re.fullmatch(pattern, word) for pattern in patterns) else word
        for word in arguments
    ]
    try:
        pairs, operands = getopt.gnu_getopt(words, short, names)
    except getopt.GetoptError as error:
        raise ask(f"{program}: {error}") from None
    options: dict[str, list[str]] = {}
    for name, value in pairs:
        options.setdefault(name, []).append(value.removeprefix(_WRAPPER))
    # An abbreviation that is clear among our options can mean another among the program's.
    for word in words:
        if re.match(r"--\w", word) and word.partition("=")[0] not in options:
            raise ask(f"{program}: {word} is not spelled out")
    return options, [operand.removeprefix(_WRAPPER) for operand in operands]
