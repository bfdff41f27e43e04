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
    from redteam.base.text import inert_json
    from redteam.cli import display
    from redteam.reports.compare import tables
    from redteam.reports.compare.changes import changes
    from redteam.reports.compare.runs import load_runs
    from redteam.reports.compare.view import show_changes, show_comparison

    runs = load_runs(folders)
    data = tables.legend(runs) if no_rates else tables.compare(runs)
    data["changes"] = changes(runs)
    if format is Format.json:
        print(inert_json(data))
    else:
        (show_changes if no_rates else show_comparison)(display.console(), data)
