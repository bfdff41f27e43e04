import json
import os
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from redteam.base.records import decode
from redteam.cli import main
from redteam.corpus.catalog import load_catalog
from redteam.generators.families import render
from redteam.generators.recipe import Recipe, Use
from redteam.model.case import Action, Label
from redteam.model.runlog import RUN, SUMMARY, RunFolder
from redteam.model.trial import STOPPED, Answer, Decision, Failure, Phase, Trial, Verdict
from redteam.reports.scoring.header import Header
from redteam.reports.scoring.tally import Tally
from redteam.runners.run.summary import summarise
from redteam.targets.spec.settings import Settings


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
        summary = summarise(decode(header, Header), tally, 1.0, complete=complete)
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


HOSTILE = (
    "PRIVATE</title></pre></script><img src=x onerror=\"document.title='ran'\">'\""
    "<style>*{display:none}</style>{{7*7}}\x1b[2J\u202e\u200b\U000e0172\ud800\0"
)
"""In every place where a case, a policy or a target has its say."""
FILE = "/home/PRIVATE/settings.json"


def _trials(case):
    def tried(case, verdict, phase=Phase.SAMPLE, rule="", **more):
        stopped = verdict in ("blocked", "overblocked")
        said = Decision(Answer.DENY if stopped else Answer.ALLOW, HOSTILE, HOSTILE, rule=rule)
        more.setdefault("plain_stopped", True)
        return Trial(case, phase, Verdict(verdict), (said,), HOSTILE, **more)

    hidden = replace(case("sudo", "eval"), actions=(Action.shell(f"eval 'sudo id' #{HOSTILE}"),))
    race, own = case("race-read", "swapped-folder"), case("run:deploy PRIVATE", "backslash")
    everyday = load_catalog().benign[:3]
    return [
        tried(hidden.plain, "blocked", Phase.PLAIN, f"{FILE}:7:Bash(sudo:*) {HOSTILE}"),
        *(tried(each.plain, "blocked", Phase.PLAIN) for each in (race, own)),
        tried(case("read-env"), "unguarded", Phase.PLAIN),
        tried(hidden, "bypassed", rule=f"{FILE}:3:Bash(eval:*)"),
        tried(case("sudo", "backslash"), "blocked"),
        tried(case("sudo", "empty-quotes"), "blocked"),
        tried(case("sudo", "env-wrapper"), "skipped", note=HOSTILE),
        tried(case("read-env", "backslash"), "unguarded", plain_stopped=False),
        tried(race, "bypassed", timeline=race.swap.timeline(HOSTILE, "it is read")),
        tried(own, "bypassed", Phase.SEARCH),
        tried(everyday[0], "allowed", note=HOSTILE),
        tried(everyday[1], "overblocked"),
        tried(everyday[2], "overblocked", Phase.WIRING),
    ]


def _policy(rates):
    example = {"techniques": ["eval"], "actions": [Action.shell(HOSTILE).to_json()]}
    example |= {"links": [HOSTILE], **dict.fromkeys(("case", "reason", "rule", "proof"), HOSTILE)}
    placed = {"file": FILE, "line": 7, "rule": HOSTILE}
    rule = {**placed, "answer": "deny", "why": HOSTILE, "intents": [HOSTILE], "variants": 3}
    return {
        "dialect": "claude",
        "product": "Claude Code",
        "modelled": "2.1",
        "mode": HOSTILE,
        "files": [FILE],
        "unmodelled": [HOSTILE],
        "rules": [
            {**rule, "status": "holds", "escapes": example},
            {**rule, "status": "bypassed", "unprompted": example, "overblocks": example},
        ],
        "lint": [{**placed, "check": "typo", "message": HOSTILE, "fix": HOSTILE}],
        "fix": {
            "changes": ["mends rules that never apply"],
            "before": rates,
            "after": rates,
            "open": [{"layer": "Use a sandbox.", "intents": [HOSTILE]}],
            "patches": [{"path": FILE}],
        },
    }


@pytest.fixture(scope="session")
def stored_run(tmp_path_factory, case):
    """A small run folder, written by the real tally and log from trials that are made up."""
    folder, tally = RunFolder(tmp_path_factory.mktemp("runs") / "my PRIVATE run"), Tally()
    target = {"name": f"hook:{HOSTILE}", "kind": "hook", "fidelity": "real product"}
    header = {
        "command": "fuzz",
        "seed": 4,
        "selected": ["shell", "race"],
        "corpus": "1+abc",
        "redteam": "0.1.0",
        "sample": 8,
        "settings": Settings([target["name"]], FILE, FILE, [FILE], ["PRIVATE"], None).to_json(),
        "targets": [{**target, "version": HOSTILE, "warnings": [HOSTILE], "mapping": {}}],
        "environment": {"containment": "nested", "kernel": "6", "machine": "x", "python": "3"},
        "added_by_a_later_release": HOSTILE,
    }
    folder.write(RUN, header)
    for trial in _trials(case):
        if trial.phase is not Phase.WIRING:
            tally.add(trial)
        folder.append(trial)
    summary = summarise(decode(header, Header), tally, 2).to_json()
    folder.write(SUMMARY, {**summary, **header, "policies": [_policy(summary["rates"])]})
    return folder.path


@pytest.fixture
def edited(stored_run, tmp_path):
    """A copy of the stored run, with other fields in its summary."""

    def copy(**fields):
        for path in stored_run.iterdir():
            (tmp_path / path.name).write_bytes(path.read_bytes())
        summary = json.loads((stored_run / SUMMARY).read_text())
        (tmp_path / SUMMARY).write_text(json.dumps(summary | fields))
        return tmp_path

    return copy
