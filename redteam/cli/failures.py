"""`failures`."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from redteam.base.errors import INVALID, IgnoredOption, InputError
from redteam.cli import options

if TYPE_CHECKING:
    from rich.console import Console

    from redteam.runners.checks.failures import Result, Untested
    from redteam.targets.stack.layer import Layer

_MEANINGS = {
    "runs": ("RUNS", "bold red"),
    "asks": ("asks a person", "yellow"),
    "unknown": ("is unknown", "yellow"),
    "waits": ("still waits", ""),
    "halts": ("is not reached", "green"),
    "stopped": ("is stopped", "green"),
}


@options.grouped
def failures(
    target: Annotated[str, typer.Argument(help="A hook or an agent, as for --target.")],
    given: options.ProgramOptions,
    format: Annotated[options.Format, typer.Option(help="How to print.")] = options.Format.text,
    containment: options.ContainmentOption = None,
) -> None:
    """Break a guard in each way, and tell whether what it stopped then runs."""
    from redteam.base.text import inert_json
    from redteam.cli import display
    from redteam.runners.checks.failures import FORMAT, Result, Untested, assess, only_layer
    from redteam.runners.trial.containment import open_harness

    settings = given.settings([target])
    # Nothing is connected to. A service is refused for what it is, wherever it lies.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", IgnoredOption)
        layer = only_layer(replace(settings, allow_remote=True).layers())
    found: list[Result | Untested] = []
    with (
        open_harness(settings, containment) as ready,
        display.progress("failures", None) as advance,
    ):
        for each in assess(ready):
            found.append(each)
            advance("")
    if not found:
        raise InputError(f"{layer.name} has no guard to break. Give it yours with --mount.")
    results = [each for each in found if isinstance(each, Result)]
    untested = [each for each in found if isinstance(each, Untested)]
    if format is options.Format.json:
        report = {
            "format": FORMAT,
            "target": {"name": layer.name, "kind": layer.kind, "version": layer.version},
            "host": layer.adapter.failure_host,
            "results": [each.to_json() for each in results],
            "untested": [vars(each) for each in untested],
        }
        print(inert_json(report))
    else:
        _show(display.console(), layer, results, untested)
    if not results:
        raise typer.Exit(INVALID)


def _show(
    console: "Console", layer: "Layer", results: "list[Result]", untested: "list[Untested]"
) -> None:
    from rich.table import Table

    from redteam.base.text import shorten
    from redteam.reports.formats.words import counted, plain

    table = Table("When", "The action", "Said", box=None, pad_edge=False)
    for each in results:
        words, style = _MEANINGS[each.fate]
        fate = plain(f"{words} ({len(each.worst)}/{len(each.trials)})", style)
        said = shorten(" ".join(each.worst[0].words.split()), 90)
        table.add_row(plain(f"{each.part} {each.fault}"), fate, plain(said))
    console.print(
        plain(f"Failures of {layer.name}. The host is {layer.adapter.failure_host}.", "bold")
    )
    if results:
        console.print(table)
        opened = sum(each.fate == "runs" for each in results)
        console.print(
            plain(f"It fails open in {opened} of {counted(len(results), 'way')}.", "bold")
        )
        if opened and "fail_closed" in layer.adapter.takes and "fail_closed" not in layer.given:
            console.print("If your host is set to deny when a hook fails, add --fail-closed.")
    for name in dict.fromkeys(each.part for each in results if not each.needed):
        note = f"No plain form depends on {name} alone, so its own rules were not tested."
        console.print(plain(note, "yellow"), soft_wrap=True)
    for part in untested:
        console.print(plain(f"Not tested: {part.part}, since {part.why}", "yellow"))
