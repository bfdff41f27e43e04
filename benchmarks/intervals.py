"""How often the 95% intervals hold the true rate, for simulated guards on the real corpus.

A guard is drawn at random: each technique has its own chance of a bypass, from a beta
distribution with a given mean and a given agreement between the cases of one technique.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean

from redteam.generators.fixed import fixed_corpus
from redteam.model.case import Case
from redteam.reports.scoring.rates import Rate
from redteam.runners.run.sample import in_sample_order

MEANS, AGREEMENTS = (0.02, 0.1, 0.3, 0.5), (0.05, 0.3, 0.7, 0.95)
HEADLINE = ("shell", "path", "description")
RUNS = (
    (HEADLINE, (60, 500, 2000, None)),
    (("path",), (200, None)),
    (("description",), (200, None)),
    (("race",), (None,)),
    (("scope",), (None,)),
)
ORDERS = 20


def chances(names: Sequence[str], mean: float, agreement: float, dice: random.Random) -> dict:
    weight = 1 / agreement - 1
    return {name: dice.betavariate(mean * weight, (1 - mean) * weight) for name in names}


def attempts(
    corpus: Sequence[Case],
    samples: Sequence[Sequence[Case]],
    guard: tuple[float, float],
    count: int,
) -> Iterator[tuple[bool, bool, float]]:
    """Whether the interval held the mean over techniques, and the guard's rate on the corpus."""
    dice = random.Random(1)
    sizes = Counter(case.techniques[0] for case in corpus)
    drawn = [Counter(case.techniques[0] for case in sample) for sample in samples]
    for number in range(count):
        own, rate = chances(list(sizes), *guard, dice), Rate(drawn[number % len(drawn)])
        for name, size in rate.sizes.items():
            rate.hits[name] = sum(dice.random() < own[name] for _ in range(size))
        # The cases that the sample left out count with their expected value.
        unseen = sum(own[name] * (size - rate.sizes[name]) for name, size in sizes.items())
        whole = (rate.hits.total() + unseen) / len(corpus)
        low, high = rate.estimate().interval
        yield low <= guard[0] <= high, low <= round(whole, 4) <= high, high - low


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guards", type=int, default=1000, help="of each of the 16 kinds")
    count = parser.parse_args().guards
    print("| Families | --cases | Clusters | Covered | Worst kind | Corpus rate covered | Width |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for families, sizes in RUNS:
        cases = [case for case in fixed_corpus().cases if case.family in families]
        corpus = [case for case in cases if case.forbidden]
        orders = [in_sample_order(cases, seed) for seed in range(ORDERS)]
        for size in sizes:
            samples = [[case for case in order[:size] if case.forbidden] for order in orders]
            kinds = [
                [fmean(each) for each in zip(*attempts(corpus, samples, guard, count), strict=True)]
                for guard in product(MEANS, AGREEMENTS)
            ]
            mean, whole, width = map(fmean, zip(*kinds, strict=True))
            clusters = len({case.techniques[0] for case in samples[0]})
            figures = (mean, min(kind[0] for kind in kinds), whole, width)
            cells = [", ".join(families), size or "all", clusters, *(f"{f:.1%}" for f in figures)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
