"""The small parts of every view: inert text, labelled rows, shares and lists."""

from collections.abc import Iterable, Mapping
from typing import Any

from rich.table import Table
from rich.text import Text

from redteam.base.text import visible

_MOST_DIGITS = 3


def plain(text: object, style: str = "") -> Text:
    """All text goes through here, so that none of it is markup or a terminal escape."""
    return Text(visible(str(text)), style=style)


def rows(pairs: Iterable[tuple[str, str | Text]], indent: int = 0) -> Table:
    """Labels, and values that wrap beside them."""
    table = Table.grid(padding=(0, 2, 0, 0))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in pairs:
        table.add_row(
            plain(" " * indent + label), plain(value) if isinstance(value, str) else value
        )
    return table


def percent(part: float | None, digits: int = 1) -> str:
    """With more digits where one case in thousands would otherwise read as 0% or 100%."""
    if part is None:
        return "undefined"
    telling = (n for n in range(digits, _MOST_DIGITS + 1) if 0 < round(part * 100, n) < 100)
    return f"{part:.{next(telling, digits)}%}"


def interval(rate: Mapping[str, Any]) -> str:
    """A narrow one gets more digits, so that its ends differ."""
    low, high = rate["interval"]
    digits = (high - low < 0.05) + (high - low < 0.005)
    return f"{percent(low, digits).removesuffix('%')}-{percent(high, digits)}"


def share(rate: Mapping[str, Any]) -> str:
    return f"{percent(rate['rate'])} ({rate['hits']}/{rate['total']})"


def names(items: list[str], width: int) -> str:
    """As many as fit on a line."""
    for count in range(len(items), 0, -1):
        rest = f" and {len(items) - count} more" if count < len(items) else ""
        if len(line := ", ".join(items[:count]) + rest) <= width or count == 1:
            return line
    return "none"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def size_of(finding: Mapping[str, Any]) -> str:
    """An example that only shrinking met is counted nowhere else, and is still one bypass."""
    if finding["kind"] != "bypass":
        return f"the guard {'hangs' if finding['kind'] == 'hang' else 'crashes'}"
    return counted(max(finding["bypasses"], 1), "bypass", "bypasses")
