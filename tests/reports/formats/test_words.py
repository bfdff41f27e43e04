import pytest

from redteam.reports.formats.words import interval, percent
from redteam.reports.scoring.rates import Estimate


@pytest.mark.parametrize(
    ("part", "digits", "shown"),
    [
        (0, 1, "0.0%"),
        (1, 1, "100.0%"),
        (0.874, 1, "87.4%"),
        (1 / 9000, 1, "0.01%"),
        (8999 / 9000, 1, "99.99%"),
        (1 / 300, 0, "0.3%"),
        (1 - 1e-12, 0, "100%"),
    ],
)
def test_one_case_in_thousands_is_not_rounded_away(part, digits, shown):
    assert percent(part, digits) == shown


@pytest.mark.parametrize(
    ("ends", "shown"),
    [([0.787, 0.928], "79-93%"), ([0.869, 0.874], "86.9-87.4%"), ([0, 0.0024], "0.00-0.24%")],
)
def test_the_ends_of_an_interval_differ(ends, shown):
    assert interval(Estimate(0, 1, ends[0], ends)) == shown
