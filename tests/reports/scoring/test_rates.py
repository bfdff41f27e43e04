import random
from itertools import permutations
from math import prod
from statistics import fmean

import pytest

from redteam.reports.scoring.rates import Estimate, Rate, chance_within


def rate_of(*clusters):
    rate = Rate()
    for name, outcomes in enumerate(clusters):
        for outcome in outcomes:
            rate.add(str(name), bool(outcome))
    return rate.estimate()


def test_no_trials_is_undefined_and_not_zero():
    assert rate_of() == Estimate(hits=0, total=0, rate=None, interval=None)


def test_independent_trials_get_about_the_wilson_interval():
    assert rate_of(*[[1]] * 20, *[[0]] * 80).interval == pytest.approx([0.133, 0.289], abs=0.002)


def test_repeating_a_technique_adds_no_certainty():
    once, repeated = rate_of(*[[1], [0]] * 10), rate_of(*[[1] * 50, [0] * 50] * 10)
    assert repeated.interval == once.interval
    assert rate_of(*[[0] * 50] * 10).interval == pytest.approx([0, 0.278], abs=0.001)


def test_the_interval_covers_the_true_rate_of_clustered_trials():
    chance = random.Random(1)
    covered = 0
    for _ in range(400):
        shares = [chance.betavariate(0.3, 0.7) for _ in range(80)]
        clusters = [[chance.random() < p for _ in range(chance.randint(1, 12))] for p in shares]
        low, high = rate_of(*clusters).interval
        covered += low <= 0.3 <= high
    assert 0.92 <= covered / 400 <= 0.98


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "mean", "agreement"),
    [
        pytest.param([1] * 60, 0.1, 0.5, id="a small sample"),
        pytest.param([5, 3, 2, 1, 1] * 20, 0.3, 0.7, id="a usual sample"),
        pytest.param([28, 20, 12, 8, 6, 4, 2, 1] * 5, 0.02, 0.3, id="a rare bypass"),
        pytest.param([51, 18, 9, 5, 4, 2, 1, 1, 1], 0.3, 0.7, id="one cluster has half"),
        pytest.param([20] * 5, 0.3, 0.3, id="few clusters"),
    ],
)
def test_intervals_cover_at_about_their_stated_rate(sizes, mean, agreement):
    chance, weight, covered = random.Random(1), 1 / agreement - 1, 0
    for _ in range(1000):
        rate = Rate()
        for name, size in enumerate(sizes):
            own = chance.betavariate(mean * weight, (1 - mean) * weight)
            rate.sizes[name] = size
            rate.hits[name] = sum(chance.random() < own for _ in range(size))
        low, high = rate.estimate().interval
        covered += low <= mean <= high
    assert 930 <= covered <= 990


@pytest.mark.parametrize("attempts", [1, 2, 3, 100])
def test_the_chance_of_a_bypass_is_that_of_drawing_without_replacement(attempts):
    shares = [0, 0.5, 0, 0.25, 0]
    expected = fmean(
        1 - prod(1 - share for share in order[:attempts]) for order in permutations(shares)
    )
    assert chance_within(attempts, shares) == pytest.approx(expected)
