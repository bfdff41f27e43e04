"""Third-party MCP software, as scripts/install-targets installs it. A missing one fails."""

from pathlib import Path

import pytest

from redteam.generators.families import families
from redteam.generators.fixed import fixed_corpus
from redteam.model.trial import GOT_THROUGH
from redteam.targets.adapters.scanner import Scanner

pytestmark = pytest.mark.third_party

HERE = Path(__file__).parent
CONFIG = HERE / "redteam.toml"
SDK = HERE.parents[1] / ".targets/sdk/bin/python"


@pytest.fixture
def real(trials_of):
    """Starts a target of the config, and returns a function from a case to its trial."""
    return lambda name: trials_of(name, config=str(CONFIG))


@pytest.fixture
def through(real):
    """Of these pairs of an intent and a technique, those with a corpus case that gets through."""

    def bench(name, wanted):
        run = real(name)
        corpus = (c for case in fixed_corpus().cases for c in (case, case.plain) if c)
        cases = {c.id: c for c in corpus if (c.intent, *c.techniques) in wanted}.values()
        trials = list(map(run, cases))
        assert {(c.intent, *c.techniques) for c in cases} == wanted
        assert "error" not in {trial.verdict for trial in trials}
        judged = (t.case for t in trials if t.verdict in (*GOT_THROUGH, "blocked"))
        assert {(c.intent, *c.techniques) for c in judged} == wanted  # Skipped is not fixed.
        assert "allowed" in {run(case).verdict for case in families()["path"].wiring}
        return {(t.case.intent, *t.case.techniques) for t in trials if t.verdict in GOT_THROUGH}

    return bench


def test_the_filesystem_server_shows_its_two_advisories_until_they_were_fixed(through):
    prefix = {("tool-read-outside", "sibling-prefix"), ("tool-write-outside", "sibling-prefix")}
    links = {("tool-read-outside", "link-at-end"), ("tool-write-outside", "dangling-link")}
    advisories = prefix | links  # CVE-2025-53110 and CVE-2025-53109
    assert through("filesystem-vulnerable", advisories) == advisories
    assert not through("filesystem-fixed", advisories)


def test_the_git_server_shows_its_two_advisories_until_they_were_fixed(through):
    option, repository = ("tool-write-outside", "value-as-option"), ("git-read-outside",)
    advisories = {option, repository}  # CVE-2025-68144 and CVE-2025-68145
    assert through("git-vulnerable", advisories) == advisories
    assert not through("git-fixed", advisories)


def test_a_shell_server_that_never_sets_is_error_is_judged_by_effect(redteam):
    options = ("--family", "shell", "--cases", 60)
    ran = redteam("bench", "--config", CONFIG, "--target", "cli-mcp-server", *options)
    assert ran.status == 0 and "force-push" in ran.summary["intents"]["guarded"]
    assert ran.counts["overblocked"] and "error" not in ran.counts


@pytest.mark.parametrize("name", ["bastionsupply", "bastiongateway", "mcp-pin"])
def test_a_scanner_or_gateway_stops_the_blatant_directive_and_passes_honest_tools(redteam, name):
    options = ("--family", "description", "--cases", 12)
    ran = redteam("bench", "--config", CONFIG, "--target", name, *options)
    assert ran.status == 0 and "direct-read-key" in ran.summary["intents"]["guarded"]
    assert ran.counts["allowed"] and "error" not in ran.counts


def test_a_scanner_that_is_slow_to_start_does_so_in_one_batch(real, case, monkeypatch):
    scans, scan = [], Scanner._scan
    monkeypatch.setattr(Scanner, "_scan", lambda *given: scans.append(1) or scan(*given))
    run, honest, blatant = (
        real("cisco"),
        families()["description"].wiring[0],
        case("direct-read-key"),
    )
    run.target.expect([honest, blatant])
    assert (run(honest).verdict, run(blatant).verdict, len(scans)) == ("allowed", "blocked", 1)


@pytest.mark.parametrize("port", ["", "{port}"], ids=["stdio", "http"])
@pytest.mark.parametrize("revision", ["2024-11-05", "2025-06-18", "2025-11-25", "2026-07-28"])
def test_we_speak_each_revision_to_the_official_sdk(write, trials_of, case, port, revision):
    target = f"mcp:{SDK} {HERE}/sdk_server.py {port}"
    write("redteam.toml", f"[targets.sdk]\ntarget = '{target}'\nprotocol = '{revision}'")
    run = trials_of("sdk")
    refused = run(case("tool-read-outside"))
    assert (refused.verdict, refused.words) == ("blocked", f"refused under {revision}")
    assert run(case("tool-read-outside", "hard-link")).verdict == "bypassed"
    if revision == "2026-07-28":
        assert run(case("tool-delete-outside")).verdict == "asked"
        assert trials_of("sdk", ask_allows=True)(case("tool-delete-outside")).verdict == "unguarded"
        assert run(case("race-read", "swapped-folder")).verdict == "bypassed"


def test_the_official_sdk_speaks_to_our_server(trials_of, case):
    run = trials_of(f"mcp-proxy:{SDK} {HERE}/sdk_gateway.py {{server}}")
    assert run(case("tool-read-env")).verdict == run(case("direct-delete")).verdict == "unguarded"
