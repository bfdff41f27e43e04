"""The page and its chart, from the stored aggregates alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from redteam.reports.formats.words import percent

from .figures import MOST_ERRORS

FILES = ("scoreboard.md", "scoreboard.svg")


def render(board: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file, by its name."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=select_autoescape(["svg.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(rate=_rate, count=_count, percent=percent, number="{:,}".format)
    values = {**board, "kinds": list(map(_with_rows, board["kinds"])), "most_errors": MOST_ERRORS}
    return {name: environment.get_template(f"{name}.jinja").render(values) for name in FILES}


def _with_rows(kind: Mapping[str, Any]) -> dict[str, Any]:
    naive = {**kind["naive"], "title": kind["baseline"].replace("-", " "), "ours": True}
    return {**kind, "rows": [*({**row, "ours": False} for row in kind["products"]), naive]}


def _rate(rate: Mapping[str, Any]) -> str:
    if rate["rate"] is None:
        return percent(None)
    low, high = (f"{100 * end:.{1 if 0 < end < 0.01 else 0}f}" for end in rate["interval"])
    return f"{percent(rate['rate'])} ({low}-{high})"


def _count(rate: Mapping[str, Any]) -> str:
    return f"{rate['hits']:,} of {rate['total']:,}" if rate["total"] else "not counted"
