"""The format's version, and the limits that docs/reference/limits.md states."""

from redteam.base.formats import format_fault
from redteam.base.limits import Limit

FORMAT = 1

MOST_BYTES = 128 << 20
"""Of all the rows together, as JSON."""
MOST_ROWS = 100_000
MOST_VALUES = 8_000_000
MOST_ROW_BYTES = 1 << 20
MOST_FILES = 256
"""Of a dataset, and of those that one case adds to the world."""
MOST_DEPTH = 32
ROW = Limit(MOST_ROW_BYTES, 50_000, MOST_DEPTH)
MOST_STEPS = 64
MOST_TECHNIQUES = 16


class Fault(Exception):
    """What is wrong with a row. The reader adds where that is."""


def check_format(version: object) -> None:
    if fault := format_fault(version, FORMAT):
        raise Fault(fault)


def check_file_count(count: int) -> None:
    if count > MOST_FILES:
        raise Fault(f"'files' has over {MOST_FILES} entries")
