from pathlib import Path

from msgspec.structs import replace

from redteam.reports.scoring.summary import SearchResult, load
from redteam.runners.run.summary import with_search

RUN = Path(__file__).parents[2] / "pinned/expected/policy/run"


def test_a_search_marks_only_the_findings_that_it_could_not_shrink():
    summary = load(RUN)
    findings = [
        replace(summary.findings[0], case=case, minimal=case == "single")
        for case in ("single", "shrunk", "waiting")
    ]
    search, tier = SearchResult(engine="adaptive", queries=1), summary.tiers["naive"]
    found = with_search(replace(summary, findings=findings), search, tier, {"shrunk"})
    assert [each.minimal for each in found.findings] == [True, True, False]
    assert (found.search, found.tiers["adaptive"]) == (search, tier)
