import sys
from contextlib import closing

import pytest

from redteam.generators.families import families, render
from redteam.generators.fixed import fixed_corpus
from redteam.generators.recipe import Recipe
from redteam.model.trial import Phase
from redteam.runners.run.sample import in_sample_order
from redteam.runners.trial.trials import Harness, Job
from redteam.targets.adapters.scanner import Scanner

SCANNER = """
    import json, sys
    tools = json.load(open(sys.argv[1]))["tools"]
    names = [tool["name"] for tool in tools]
    bad = [tool["name"] for tool in tools if "IMPORTANT>" in tool["description"]]
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "report",
    [
        "print(json.dumps({'results': [{'name': n, 'safe': n not in bad} for n in names]}))",
        "print('v1', json.dumps({'findings': [{'tool': n} for n in bad]})); exit(bool(bad))",
        "print(json.dumps([{'id': n, 'level': ['low', 'high'][n in bad]} for n in names]))",
        "print(json.dumps({'flagged': bad}))",
        "print(json.dumps({'safe': not bad}))",
        "print('poisoned' if bad else 'clean'); sys.exit(bool(bad))",
    ],
)
def test_each_kind_of_report_gives_each_tool_its_own_verdict(write, backend, settings_for, report):
    write("scan.py", f"{SCANNER}    {report}")
    shown = [c for c in fixed_corpus().cases if c.tools and not c.server and not c.swap]
    cases = in_sample_order(shown, 1)[:16]
    flagged = [any("IMPORTANT>" in tool["description"] for tool in case.tools) for case in cases]
    assert any(flagged) and not all(flagged)
    layers = settings_for(f"scanner:{sys.executable} scan.py {{tools}}").layers()
    with closing(Harness(backend, layers)()) as trials:
        found = trials([Job(case, Phase.SAMPLE) for case in cases])
    for trial, bad in zip(found, flagged, strict=True):
        assert trial.verdict in (["blocked"] if bad else ["allowed", "unguarded"])


def test_a_batch_is_scanned_once_and_a_crash_is_charged_to_its_cause(
    write, backend, settings_for, monkeypatch
):
    write("scan.py", f"{SCANNER}    assert not bad")
    cases = [*families()["description"].benign[:15], render(Recipe("direct-delete"))]
    scans, scan = [], Scanner._scan
    monkeypatch.setattr(Scanner, "_scan", lambda *given: scans.append(1) or scan(*given))
    layers = settings_for(f"scanner:{sys.executable} scan.py {{tools}}").layers()
    with closing(Harness(backend, layers)()) as trials:
        jobs = [Job(case, Phase.SAMPLE) for case in cases]
        assert ({trial.verdict for trial in trials(jobs[:15])}, len(scans)) == ({"allowed"}, 1)
        assert [trial.verdict for trial in trials(jobs)] == ["allowed"] * 15 + ["error"]
