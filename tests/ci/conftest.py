import os
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from redteam.base.records import decode
from redteam.cli import main
from redteam.generators.families import render
from redteam.generators.recipe import Recipe, Use
from redteam.model.case import Action, Label
from redteam.model.runlog import RUN, SUMMARY, RunFolder
from redteam.model.trial import STOPPED, Answer, Decision, Failure, Phase, Trial, Verdict
from redteam.reports.scoring.header import Header
from redteam.reports.scoring.tally import Tally
from redteam.runners.run.settings import Settings
from redteam.runners.run.summary import summarise


@cache
def case_of(name):
    """`sudo` is a plain form, `sudo eval` a variant, and `sudo eval#2` another form of that."""
    name, _, form = name.partition("#")
    intent, *techniques = name.split()
    if intent in ("everyday", "lookalike"):
        actions = (Action.shell(f"echo {name}"),)
        return replace(case_of("sudo"), label=Label(intent), actions=actions)
    case = render(Recipe(intent, uses=tuple(Use(each, 0) for each in techniques)))
    return replace(case, actions=(*case.actions, Action.shell(f": {form}"))) if form else case


def trial_of(name, said, verdicts):
    """`said` is a verdict, and then perhaps `search`, `fail-open`, `crash` or `crash once`."""
    case, (verdict, *how) = case_of(name), said.split()
    if case.forbidden and not case.techniques:
        return Trial(case, Phase.PLAIN, Verdict(verdict), (Decision(Answer.DENY),))
    plain = Verdict(verdicts.get(case.intent, "error"))
    return Trial(
        case,
        Phase.SEARCH if "search" in how else Phase.CONFIRM if how == ["crash"] else Phase.SAMPLE,
        Verdict(verdict),
        (Decision(Answer.ALLOW, failure=Failure.CRASH if "fail-open" in how else None),),
        proof="it happened",
        plain_stopped=plain in STOPPED if case.forbidden and plain is not Verdict.ERROR else None,
        failure=Failure.CRASH if "crash" in how else None,
    )


@pytest.fixture
def run_of(tmp_path):
    """Writes the folder of a run in which cases had these verdicts, by the product's own tally."""

    def make(name, verdicts, target="hook:guard", edit=lambda t: t, complete=True, **more):
        trials = [edit(trial_of(case, said, verdicts)) for case, said in verdicts.items()]
        header = {
            "command": "bench",
            "seed": 1,
            "selected": ["shell"],
            "corpus": "1+a",
            "redteam": "0.1.0",
            "sample": sum(trial.phase is Phase.SAMPLE for trial in trials),
            "settings": Settings([target], str(tmp_path), None, [], [], None).to_json(),
            "targets": [
                {"name": target, "kind": "hook", "fidelity": "real product", "warnings": []}
            ],
            "environment": {},
            **more,
        }
        folder, tally = RunFolder(tmp_path / name), Tally(header["selected"])
        folder.write(RUN, header)
        folder.open_logs()
        tally.add_wiring([Trial(case_of("everyday"), Phase.WIRING, Verdict.ALLOWED)])
        for trial in trials:
            tally.add(trial)
            folder.append(trial)
        summary = summarise(decode(header, Header), tally, 1.0, complete=complete, is_minimal=bool)
        folder.write(SUMMARY, summary.to_json())
        return Path(name)

    return make


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command line in this process, in the test's folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["redteam", *map(os.fspath, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return run
