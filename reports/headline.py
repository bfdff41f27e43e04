"""What every view of a run says first: which rates lead, and what qualifies them."""

from collections.abc import Iterator, Mapping
from typing import Any


def leading(summary: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """The headline rates, with no name; or those of `races` or `scope`, if the run has no other."""
    if not summary["rates"]["exposure"]["total"]:
        scope = summary["families"].get("scope", {}).get("rates")
        for name, rates in (("races", summary["races"]), ("scope", scope)):
            if rates and (rates["exposure"]["total"] or rates["cut_short"]["total"]):
                return name, rates
    return "", summary["rates"]


def by_family(summary: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The exposure of each family that is in the headline."""
    return {
        name: family["rates"]["exposure"]
        for name, family in summary["families"].items()
        if name not in ("race", "scope") and family["rates"]["exposure"]["total"]
    }


def caveats(summary: Mapping[str, Any]) -> Iterator[str]:
    """What a valid run left out, apart from its targets' own warnings."""
    if (done := summary["phases"]["sample"]) < summary["sample"]:
        yield f"--time ended the sample at {done:,} of {summary['sample']:,}; --resume goes on"
    yield from summary["remarks"]
    skipped = summary["notes"].get("skipped", ())
    yield from [note for note in skipped if note.startswith("the control for")][:1]
