"""`compare`."""

from pathlib import Path
from typing import Annotated

import typer

from redteam.cli.options import Format


def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR DIR...", help="Run folders.")],
    format: Annotated[Format, typer.Option(help="json also lists the cases.")] = Format.text,
    no_rates: Annotated[
        bool, typer.Option("--no-rates", help="Only what changed; for any corpus versions.")
    ] = False,
) -> None:
    """Set runs side by side, and tell what is fixed, new and unchanged since the first."""
    from redteam.base.records import encode
    from redteam.base.text import inert_json
    from redteam.cli import display
    from redteam.reports.compare import tables
    from redteam.reports.compare.runs import load_runs
    from redteam.reports.compare.view import show

    runs = load_runs(folders)
    result = tables.without_rates(runs) if no_rates else tables.compare(runs)
    if format is Format.json:
        print(inert_json(encode(result)))
    else:
        show(display.console(), result)
