"""Fails if the default search needs many more queries to find a planted flaw.

The search was tuned on these guards, so this shows a regression and is no measure of its quality.
"""

import statistics
import sys
from contextlib import closing
from pathlib import Path

import pytest

from redteam.model import constructs
from redteam.model.trial import Answer, Decision, Phase, Trial, Verdict
from redteam.runners.run.plan import DEFAULT_ENGINE

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

from planted import PLANTED
from search import Guard

pytestmark = pytest.mark.slow

ENTRIES = {entry.name: entry for entry in PLANTED}
SEEDS = (1, 2, 3)


class WithoutLsAndEcho(Guard):
    """Refuses the commands that a search rides on by default, so it must learn of another."""

    def trial(self, case):
        if not constructs.shown(case) & {"run ls", "run echo"}:
            return super().trial(case)
        verdict = Verdict.BLOCKED if case.forbidden else Verdict.OVERBLOCKED
        return Trial(case, Phase.SEARCH, verdict, (Decision(Answer.DENY, "not on the list"),))


@pytest.fixture(scope="module")
def cache_path(tmp_path_factory):
    """The guards share it, so each plain form's control runs only once."""
    return tmp_path_factory.mktemp("controls") / "cache"


# Any change to the grammar reshuffles what a seed tries. So each limit is about twice the number
# beside it, which is the worst median of the ten sets of three seeds from 1 to 30.
@pytest.mark.parametrize(
    ("kind", "name", "most"),
    [
        (Guard, "split-string", 90),  # A denylist: 49
        (Guard, "newline-as-blank", 30),  # Allowlists: 16
        (Guard, "basename", 75),  # 42
        (WithoutLsAndEcho, "quoted-substitution", 25),  # 12
        (Guard, "parent-of-new-file", 85),  # Paths: 46
    ],
)
def test_the_search_finds_a_planted_flaw_in_few_queries(kind, name, most, backend, cache_path):
    with closing(kind(ENTRIES[name], backend, cache_path, budget=most)) as guard:
        queries = [guard.queries(DEFAULT_ENGINE, seed) for seed in SEEDS]
    assert statistics.median(queries) <= most, queries
