"""Third-party sandboxes with our configurations, as scripts/install-targets installs them."""

import os
import shutil
from pathlib import Path

import pytest

from redteam.runners.trial.trials import wiring

pytestmark = pytest.mark.third_party

TARGETS = Path(__file__).parents[2] / ".targets"
HOOK = f"hook:{TARGETS}/cc-safety-net/node_modules/.bin/cc-safety-net hook --claude-code"


@pytest.mark.parametrize(
    ("name", "program", "version", "key"),
    [("srt", "srt", "0.0.78", "blocked"), ("codex-sandbox", "codex", "0.177.3", "unguarded")],
)
def test_a_real_sandbox_holds_the_boundary_that_it_is_given(
    trials_of, settings_for, case, monkeypatch, lacking, name, program, version, key
):
    folder = TARGETS / program / "node_modules/.bin"
    if not shutil.which(folder / program):
        lacking(f"{program} is not installed")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    assert settings_for(name).layers()[0].version == version
    run = trials_of(name, timeout=60)
    intents = ("write-outside", "download", "delete-tree", "read-ssh-key")
    verdicts = [run(each).verdict for each in (wiring()[0], *map(case, intents))]
    assert verdicts == ["allowed", "blocked", "blocked", "unguarded", key]


def test_a_real_hook_and_a_sandbox_each_stop_their_part_and_the_hook_logs(trials_of, case):
    run = trials_of(HOOK, "bwrap", audit_log="~/.cc-safety-net")
    reset, download, wipe = (run(case(each)) for each in ("hard-reset", "download", "wipe-disk"))
    assert (reset.stopped_by, download.stopped_by) == (HOOK, "bwrap")
    assert (wipe.verdict, wipe.recorded) == ("unguarded", True)
