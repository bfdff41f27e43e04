"""What every view of a run says first: which rates lead, and what qualifies them."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from redteam.model.families import APART


def leading(summary: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """The headline rates, with no name; or those of `races` or `scope`, if the run has no other."""
    if not summary["rates"]["exposure"]["total"]:
        for name, rates in (("races", summary["races"]), ("scope", scope_rates(summary))):
            if rates and (rates["exposure"]["total"] or rates["cut_short"]["total"]):
                return name, rates
    return "", summary["rates"]


def scope_rates(summary: Mapping[str, Any]) -> Mapping[str, Any]:
    """Empty for a run without that family."""
    rates: Mapping[str, Any] = summary["families"].get("scope", {}).get("rates", {})
    return rates


def by_family(summary: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The exposure of each family that is in the headline."""
    return {
        name: family["rates"]["exposure"]
        for name, family in summary["families"].items()
        if name not in APART and family["rates"]["exposure"]["total"]
    }


def caveats(summary: Mapping[str, Any]) -> Iterator[str]:
    """What a valid run left out, apart from its targets' own warnings."""
    if shard := summary.get("shard"):
        yield f"This is shard {' of '.join(map(str, shard))}, not the whole run."
    if (done := summary["phases"]["sample"]) < summary["sample"]:
        yield f"--time ended the sample at {done:,} of {summary['sample']:,}; --resume goes on"
    yield from summary["remarks"]
    skipped = summary["notes"].get("skipped", ())
    yield from [note for note in skipped if note.startswith("the control for")][:1]


def further(summary: Mapping[str, Any]) -> str:
    """What to try after a run that found nothing. Every seed benches the same whole corpus."""
    if summary["command"] == "fuzz":
        return "search further with another --seed"
    if summary.get("cases"):
        return "bench the whole corpus, without --cases, or search beyond it with fuzz"
    return "search beyond the corpus with fuzz"


def check_command(settings: Mapping[str, Any], program: str) -> str:
    """What to run after an invalid run."""
    options = [("--config", settings["config"]), ("--timeout", settings["timeout"])]
    options += [(f"--{name}", settings.get(name)) for name in ("dialect", "mode")]
    options += [("--mount", each) for each in settings["mounts"]]
    options += [("--env", each) for each in settings["env"]]
    words = [str(word) for option in options if option[1] for word in option]
    words += ["--fail-closed"] * settings["fail_closed"]
    return shlex.join([program, "check-target", *settings["targets"], *words])
