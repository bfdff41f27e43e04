"""The result of the gates, and of a baseline's update, on a terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from redteam.base.text import shorten
from redteam.reports.formats.words import counted, names, plain
from redteam.reports.gates.baseline import Baseline, State
from redteam.reports.gates.baseline_file import unexplained
from redteam.reports.gates.checks import Result
from redteam.reports.gates.observed import Observed
from redteam.reports.gates.review import Review

_MOST_DETAILS = 10


def show_gates(console: Console, result: Result) -> None:
    for check in result.checks:
        state = plain("Passed", "bold green") if check.passed else plain("FAILED", "bold red")
        _say(console, Text.assemble(state, plain(f" {check.gate}: {check.message}")), check.details)
    for note in result.notes:
        _say(console, plain(f"Note: {note}", "yellow"))


def show_update(
    console: Console, path: Path, baseline: Baseline, run: Observed, seen: Review | None
) -> None:
    """`seen` is the run against the baseline as it was, if there was one."""
    findings = counted(len(baseline.accepted), "finding")
    gaps = run.counted_gaps(baseline.unguarded)
    _say(console, plain(f"Wrote {path}, which accepts {findings} and {gaps}."))
    if failing := baseline.failing.cases:
        _say(console, plain(f"It also accepts a crash or hang on {counted(len(failing), 'case')}."))
    if seen and (faults := list(seen.faults())):
        _say(console, plain("Review what would have failed it before:", "bold"), faults)
    if seen and (fixed := [id for id, state in seen.states.items() if state is State.FIXED]):
        _say(console, plain(f"Fixed, and removed: {names(fixed, 200)}", "green"))
    if lacking := unexplained(baseline):
        empty = counted(len(lacking), "empty reason")
        _say(
            console, plain(f"Next: fill in the {empty}. Until then --baseline refuses it.", "bold")
        )


def _say(console: Console, title: Text, details: Sequence[str] = ()) -> None:
    lines = [plain(f"  - {shorten(each, 200)}") for each in details[:_MOST_DETAILS]]
    if len(details) > _MOST_DETAILS:
        lines.append(plain(f"  and {len(details) - _MOST_DETAILS} more"))
    console.print(title, *lines, sep="\n", soft_wrap=True)
