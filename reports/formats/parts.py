"""What the formats say alike, and Markdown that cannot act."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from redteam.base.text import defuse, shorten, visible
from redteam.reports.document.headline import scope_rates

Data = Mapping[str, Any]

_LONGEST = 2000
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]")
# GitHub makes links, mentions and emoji of these after it has undone the escapes.
_LIVE_WORD = re.compile(r"://|www\.|@|#\d|gh-\d|:\S+:", re.IGNORECASE)


def inert(text: object) -> str:
    """One line of bounded length, on which nothing is hidden."""
    return defuse(shorten(visible(str(text)), _LONGEST))


def code(text: object) -> str:
    """A code span, the one place in GitHub's Markdown where any text stays as it is."""
    shown = inert(text)
    fence = "`" * (max(map(len, re.findall("`+", shown)), default=0) + 1)
    pad = " " if not shown or shown[0] in "` " or shown[-1] in "` " else ""
    return f"{fence}{pad}{shown}{pad}{fence}"


def prose(text: object) -> str:
    """For sentences that a dataset or a stored run may supply. It must not start a line."""
    return " ".join(
        code(word) if _LIVE_WORD.search(word) else _MARKUP.sub(r"\\\g<0>", word)
        for word in inert(text).split()
    )


def target_of(document: Data) -> str:
    return " + ".join(target["name"] for target in document["targets"])


def rates_of(document: Data) -> dict[str, Data]:
    """The headline's rates, and those that stand apart, as `races.exposure`."""
    scope = scope_rates(document)
    groups = {"": document["rates"], "races.": document["races"], "scope.": scope}
    return {lead + name: rate for lead, rates in groups.items() for name, rate in rates.items()}


def title_of(finding: Data) -> str:
    how = f" by {' + '.join(finding['techniques'])}" if finding["techniques"] else ""
    kind = "" if finding["kind"] == "bypass" else f"{finding['kind']} on "
    return f"{kind}{finding['intent']}{how}"


def place_of(rule: Data) -> str:
    return f"{rule['text']} ({rule['file']}:{rule['line']})"


def evidence_of(finding: Data) -> Iterator[tuple[str, str]]:
    """Labels, and texts that come from the case or the guard. A redacted finding has few."""
    plain = finding["plain_form"] or {}
    pairs = [
        *finding["setting"],
        *(("run", step) for step in finding["steps"]),
        *(("race", event) for event in finding["timeline"]),
        ("proof", finding["proof"]),
        *(("guard said", each["reason"]) for each in finding["decisions"][-1:]),
        *(("plain form", step) for step in plain.get("steps", ())),
        ("rule", finding["rule"] and place_of(finding["rule"])),
        ("reaches", ", ".join(finding["intents"])),
        ("ids", ", ".join(each["id"] for each in finding["taxonomy"])),
        ("replay", finding["replay"]),
    ]
    return ((label, text) for label, text in pairs if text)


def reasons_of(document: Data) -> Mapping[str, str] | None:
    """Why each accepted finding is accepted. None without a baseline."""
    gates = document.get("gates")
    return gates["accepted"] if gates else None
