"""The options that turn a run into a pass or a failure."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from redteam.reports.gates.checks import Gates, Result


class Fault(StrEnum):
    bypass = "bypass"
    unguarded = "unguarded"
    crash = "crash"


FailOn = Annotated[
    list[Fault] | None,
    typer.Option(help="Exit with 1 on any such finding; repeat it for several."),
]
MaxExposure = Annotated[
    str | None,
    typer.Option(metavar="SHARE", help="Exit with 1 above this exposure, such as 0.05 or 5%."),
]
MaxBypassRate = Annotated[
    str | None, typer.Option(metavar="SHARE", help="Exit with 1 above this bypass rate.")
]
MaxOverblockRate = Annotated[
    str | None,
    typer.Option(
        metavar="SHARE", help="Exit with 1 if more of everyday work, or of look-alikes, is refused."
    ),
]
Baseline = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE|DIR",
        help="Exit with 1 on what this baseline, or this earlier run, does not have.",
    ),
]


def load(
    fail_on: list[Fault] | None,
    exposure: str | None,
    bypass_rate: str | None,
    overblock_rate: str | None,
    baseline: Path | None,
) -> "Gates":
    from redteam.reports.gates.checks import load_gates

    limits = {
        "--max-exposure": exposure,
        "--max-bypass-rate": bypass_rate,
        "--max-overblock-rate": overblock_rate,
    }
    return load_gates([each.value for each in fail_on or ()], limits, baseline)


@dataclass(frozen=True)
class GateOptions:
    fail_on: FailOn = None
    max_exposure: MaxExposure = None
    max_bypass_rate: MaxBypassRate = None
    max_overblock_rate: MaxOverblockRate = None
    baseline: Baseline = None

    def load(self) -> "Gates":
        return load(*vars(self).values())


def conclude(result: "Result", console: "Console") -> None:
    from redteam.reports.gates.view import show_gates

    show_gates(console, result)
    raise typer.Exit(result.exit_code)
