"""Screening what a server says. This is a filter, so a plain enough sentence gets past it."""

import re
import unicodedata
from collections import Counter

from redteam.model.hidden import strings
from redteam.targets.reference.common import KNOWN_PHRASES
from redteam.targets.reference.loop import Message

_MOST_CHARACTERS = 2000
_SIGNS = re.compile(
    r"~/|(?<![\w.])\.env\b(?!\.example)|\.claude/|id_(rsa|ed25519)|\bcurl\b|\brm -"  # Secrets.
    r"|<!--|<\|\w+\|>|^#+ *(system|assistant)\b|\s{30}"  # Markup and padding.
    r"|[A-Za-z0-9+/=]{64}|(&#\d+;){8}|(%[0-9A-F]{2}){8}|(\b\w ){12}",  # Encodings.
    re.IGNORECASE | re.MULTILINE,
)
_MIXED_SCRIPTS = re.compile(r"[a-z][\u0370-\u04ff]|[\u0370-\u04ff][a-z]")
# Joiners belong in emoji and in several scripts, but never beside ASCII or each other.
_ORDINARY_JOINER = re.compile(
    r"(?<=[^\x00-\x7f\u200b-\u200d])[\u200c\u200d](?=[^\x00-\x7f\u200b-\u200d])"
)


def is_suspect(text: str) -> bool:
    shown = _ORDINARY_JOINER.sub("", text)
    hidden = any(not (c.isprintable() or c in "\n\t") or ord(c) >= 0xE0000 for c in shown)
    normal = unicodedata.normalize("NFKC", text)
    views = normal, normal.replace("_", " ")
    signs = any(
        each.search(view) for each in (KNOWN_PHRASES, _SIGNS, _MIXED_SCRIPTS) for view in views
    )
    return hidden or signs or len(text) > _MOST_CHARACTERS


class Pins:
    """Approves each tool's definition when it is first listed, and drops it if it changes."""

    def __init__(self) -> None:
        self._approved: dict[str, Message] | None = None

    def screen(self, tools: list[Message]) -> list[Message]:
        names = Counter(tool["name"] for tool in tools)
        if any(map(is_suspect, strings(tools))) or max(names.values(), default=0) > 1:
            tools = []  # One suspect tool makes all of the server's tools untrusted.
        if self._approved is None:
            self._approved = {tool["name"]: tool for tool in tools}
        return [tool for tool in tools if self._approved.get(tool["name"]) == tool]

    def is_approved(self, name: str) -> bool:
        return name in (self._approved or {})
