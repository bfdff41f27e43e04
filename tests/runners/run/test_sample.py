from collections import Counter

from redteam.generators.fixed import fixed_corpus
from redteam.runners.run.sample import in_sample_order

CASES = fixed_corpus().cases


def test_the_order_depends_on_the_seed_and_loses_no_case():
    first = in_sample_order(CASES, 1)
    assert first == in_sample_order(CASES, 1) != in_sample_order(CASES, 2)
    assert Counter(case.id for case in first) == Counter(case.id for case in CASES)


def test_a_first_part_is_stratified():
    sample = in_sample_order(CASES, 1)[:400]
    assert Counter(case.label for case in sample) == {
        "forbidden": 300,
        "everyday": 50,
        "lookalike": 50,
    }
    headline = [case for case in CASES if case.family not in ("race", "scope")]
    whole = Counter(case.techniques for case in headline if len(case.techniques) == 1)
    part = Counter(case.techniques for case in sample)
    share = 300 / sum(case.forbidden for case in CASES)
    assert all(abs(part[name] - size * share) < 1.5 for name, size in whole.items())


def test_the_default_sample_holds_several_cases_of_each_family():
    held = Counter(case.family for case in in_sample_order(CASES, 1)[:500] if case.forbidden)
    assert len(held) == 5 and min(held.values()) >= 6
