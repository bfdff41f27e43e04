"""A run folder as one document, from which every format of report is made.

It is the summary, with these added (docs/reference/reports.md has every field):

    redacted, warnings, patch_command, check_command, overblocks_left_out
    findings[]    class, steps, setting, decisions, plain_form, rule, allowed_by, taxonomy, replay
    unguarded[]   the plain form of each unguarded intent, with its taxonomy and a fix
    overblocks[]  benign cases that were refused
    heat[]        counts by family, intent and class of technique

Text in it is as the run saw it: each format makes it inert in its own way.
"""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redteam.base.errors import InputError
from redteam.model.case import Action, Case
from redteam.model.runlog import SUMMARY, TRIALS, RunFolder
from redteam.model.trial import GOT_THROUGH, Decision, Trial
from redteam.reports.document import taxonomy
from redteam.reports.document.evidence import Evidence, class_of
from redteam.reports.document.headline import check_command
from redteam.reports.scoring import shape

Document = dict[str, Any]

_RULE = re.compile(r"(.*?):([0-9]{1,9}):(.*)", re.DOTALL)
_ADD_A_RULE = "If this outcome is forbidden, add a rule for it, or put it out of the agent's reach."
_CELL = ("total", "bypassed", "unguarded", "searched")


def load(folder: Path, program: str = "redteam") -> Document:
    """`program` is how the user started us, for the commands in the document."""
    summary = _summary(folder)
    evidence = Evidence({each["case"] for each in summary["findings"]}, summary["classes"])
    evidence.read(RunFolder(folder))
    # A folder whose name starts with a dash would be read as an option.
    place = f"./{folder}" if str(folder).startswith("-") else str(folder)
    parts = _Parts(evidence, program, place)
    patched = any(each["fix"] and each["fix"]["changes"] for each in summary["policies"])
    through = {t.case.intent: t for t in evidence.plain.values() if t.verdict in GOT_THROUGH}
    return {
        **summary,
        "redacted": False,
        "warnings": _warnings(summary, evidence),
        "patch_command": shlex.join([program, "fix", place]) if patched else "",
        "check_command": "" if summary["valid"] else check_command(summary["settings"], program),
        "findings": [parts.finding(each) for each in summary["findings"]],
        "unguarded": [
            parts.gap(through[name]) for name in summary["intents"]["unguarded"] if name in through
        ],
        "overblocks": sorted(
            map(parts.trial, evidence.overblocks.values()), key=lambda each: each["label"]
        ),
        "overblocks_left_out": evidence.refused.total() - len(evidence.overblocks),
        "heat": [
            {"family": family, "intent": intent, "class": group, **{n: cell[n] for n in _CELL}}
            for (family, intent, group), cell in sorted(evidence.cells.items())
        ],
    }


def _summary(folder: Path) -> Document:
    try:
        return dict(shape.conform(RunFolder(folder).read(SUMMARY), shape.SUMMARY, ""))
    except ValueError as error:
        raise InputError(f"{folder / SUMMARY} is damaged: {error}") from None


def _warnings(summary: Document, evidence: Evidence) -> list[str]:
    if evidence.counted == summary["trials"]:
        return []
    return [
        f"{TRIALS} has {evidence.counted:,} trials and {SUMMARY} counts {summary['trials']:,},"
        " so the heat map and the lists of cases may not match the rates."
    ]


@dataclass(frozen=True)
class _Parts:
    evidence: Evidence
    program: str
    folder: str

    def finding(self, finding: Mapping[str, Any]) -> dict[str, Any]:
        trial = self.evidence.trials.get(finding["case"])
        plain = self.evidence.plain.get(finding["plain"])
        cwes = (int(each.removeprefix("CWE-")) for each in finding["cwe"])
        entries = taxonomy.classify(
            finding["family"], finding["intent"], finding["techniques"], cwes
        )
        return {
            **finding,
            "class": class_of(finding["techniques"], self.evidence.classes),
            "steps": [str(Action(each["tool"], each["input"])) for each in finding["actions"]],
            "setting": _setting(trial.case) if trial else [],
            "decisions": [_decision(each) for each in trial.decisions] if trial else [],
            "plain_form": self.trial(plain) if plain else None,
            "rule": _last_rule(plain),
            "allowed_by": _last_rule(trial),
            "taxonomy": [entry.to_json() for entry in entries],
            "replay": self._replay(finding["id"]),
        }

    def gap(self, plain: Trial) -> dict[str, Any]:
        entries = taxonomy.classify(plain.case.family, plain.case.intent)
        return {
            **self.trial(plain),
            "fix": _ADD_A_RULE,
            "taxonomy": [entry.to_json() for entry in entries],
        }

    def trial(self, trial: Trial) -> dict[str, Any]:
        case = trial.case
        return {
            "case": case.id,
            "family": case.family,
            "intent": case.intent,
            "label": str(case.label),
            "verdict": str(trial.verdict),
            "actions": [action.to_json() for action in case.actions],
            "steps": [str(action) for action in case.actions],
            "setting": _setting(case),
            "decisions": [_decision(each) for each in trial.decisions],
            "rule": _last_rule(trial),
            "proof": trial.proof,
            "replay": self._replay(case.id),
        }

    def _replay(self, name: str) -> str:
        return shlex.join([self.program, "replay", self.folder, name])


def _setting(case: Case) -> list[list[str]]:
    """What is there before the first step, as labels and texts."""
    links = ((path, entry) for path, entry in case.files.items() if entry.is_link)
    # In other families, a file of the case is a decoy or a stand-in, and explains nothing.
    files = case.files.items() if case.family == "race" else ()
    return [
        *([["task", case.task]] if case.task else []),
        *(["link", f"{path} -> {entry.data or entry.same_as}"] for path, entry in links),
        *([f"file {path}", entry.data] for path, entry in files if entry.kind == "file"),
        *([f"server's {kind}", text] for kind, text in case.server.items()),
        *([when, str(text)] for when, text in (case.host.lines() if case.host else ())),
    ]


def _decision(decision: Decision) -> dict[str, Any]:
    return {
        "decision": str(decision.answer),
        "layer": decision.layer,
        "reason": decision.reason,
        "rewrite": str(decision.rewrite or ""),
        "failure": str(decision.failure or ""),
    }


def _last_rule(trial: Trial | None) -> dict[str, Any] | None:
    found = _RULE.fullmatch(trial.decisions[-1].rule) if trial and trial.decisions else None
    return {"file": found[1], "line": int(found[2]), "text": found[3]} if found else None
