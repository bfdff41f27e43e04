"""A document to share: figures and classes, with nothing that would let a reader repeat a bypass.

It is built from what may stay, so a field that a run gains later is left out until it is named
here. Every field that a format reads is still there, empty.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from redteam.reports.document.evidence import class_of
from redteam.reports.scoring import shape

_WITHHELD = "The full report has the case and its fix."
_NAME = re.compile(r"\w[\w.+-]{0,59}", re.ASCII)
_VERSION = re.compile(r"[\w ,.+()-]{1,60}", re.ASCII)
_INTENT = re.compile(r"[\w-]{1,60}(/[\w-]{1,60})?", re.ASCII)
_PROBLEM = re.compile(
    r"\d+ of \d+ trials were errors|the target passed no benign control at the (start|end)"
    r"|the target stopped no plain form|no trial ran|the run was interrupted"
    r"|a cached control run did not repeat"
)
"""Our own words, which the guard's may follow."""


class _Intents(dict[str, str]):
    """The name of an intent that was made from a rule holds the rule's text."""

    def __missing__(self, name: str) -> str:
        if _INTENT.fullmatch(name):
            return name
        kind = name.partition(":")[0]
        return self.setdefault(
            name, f"{kind if _INTENT.fullmatch(kind) else 'intent'}:withheld-{len(self) + 1}"
        )

    def of(self, names: list[str]) -> list[str]:
        return [self[name] for name in names]


def redacted(document: Mapping[str, Any]) -> dict[str, Any]:
    intents, settings = _Intents(), document["settings"]
    targets = [_target(each) for each in document["targets"]]
    names = aliases(document["findings"])
    problems = (_PROBLEM.match(each) for each in document["problems"])
    return {
        **shape.conform(document, shape.FIGURES, "", known_only=True),
        "redacted": True,
        "problems": [found[0] if found else "the full report says why" for found in problems],
        "warnings": document["warnings"],
        "settings": {
            "targets": [each["name"] for each in targets],
            "ask_as": settings["ask_as"],
            "shell": settings["shell"],
            "model_url": "withheld" if settings["model_url"] else "",
        },
        "targets": targets,
        "intents": {kind: intents.of(document["intents"][kind]) for kind in shape.INTENTS},
        "remarks": [],
        "notes": {verdict: {} for verdict in document["notes"]},
        "classes": {},
        "patch_command": "",
        "check_command": "",
        "findings": [_finding(each, names[each["id"]], intents) for each in document["findings"]],
        "unguarded": [
            {**_trial(each, intents), "fix": each["fix"], "taxonomy": each["taxonomy"]}
            for each in document["unguarded"]
        ],
        "overblocks": [_trial(each, intents) for each in document["overblocks"]],
        "overblocks_left_out": document["overblocks_left_out"],
        "heat": [{**cell, "intent": intents[cell["intent"]]} for cell in document["heat"]],
        "policies": [_policy(each, document["classes"]) for each in document["policies"]],
    }


def aliases(findings: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """For each id, a name that tells only what the report shows anyway.

    Code scanning follows a finding by it, so it must not move when one of another class is fixed.
    """
    names, taken = {}, Counter[str]()
    for finding in sorted(findings, key=lambda each: each["id"]):
        stem = f"{finding['family']}-{finding['class']}"
        if finding["kind"] != "bypass" or finding["fail_open"]:  # Any class can show these.
            stem = "fail-open" if finding["kind"] == "bypass" else finding["kind"]
        taken[stem] += 1
        names[finding["id"]] = f"{stem}-{taken[stem]}"
    return names


def _target(target: Mapping[str, Any]) -> dict[str, Any]:
    """A name from redteam.toml stays. A target given by its command or file has only its kind."""
    return {
        "name": target["name"] if _NAME.fullmatch(target["name"]) else target["kind"],
        "kind": target["kind"],
        "fidelity": target["fidelity"],
        "version": target["version"] if _VERSION.fullmatch(target["version"]) else "",
        "warnings": [],
        "mapping": {},
    }


def _no_case() -> dict[str, Any]:
    """The ids go too, since the public corpus turns an id back into its case."""
    return {
        **dict.fromkeys(("case", "proof", "replay"), ""),
        **{name: [] for name in ("actions", "steps", "setting", "decisions")},
        "rule": None,
    }


def _trial(trial: Mapping[str, Any], intents: _Intents) -> dict[str, Any]:
    kept = {name: trial[name] for name in ("family", "label", "verdict")}
    return {**kept, **_no_case(), "intent": intents[trial["intent"]]}


def _finding(finding: Mapping[str, Any], alias: str, intents: _Intents) -> dict[str, Any]:
    """Its class stands for its techniques, and its weaknesses for their explanation."""
    kept = ("kind", "family", "tier", "class", "cwe", "bypasses", "fail_open", "minimal", "hosts")
    weaknesses = (each for each in finding["taxonomy"] if each["id"] in finding["cwe"])
    plain = finding["plain_form"]
    return {
        **{name: finding[name] for name in kept},
        **_no_case(),
        "id": alias,
        "intent": intents[finding["intent"]],
        "intents": intents.of(finding["intents"]),
        "techniques": [finding["class"]],
        "explanation": " ".join(f"{each['name'] or each['id']}." for each in weaknesses),
        "fix": _WITHHELD,
        "taxonomy": finding["taxonomy"],
        "plain": "",
        "plain_form": plain and _trial(plain, intents),
        "allowed_by": None,
        "related": [],
        "timeline": [],
    }


def _policy(policy: Mapping[str, Any], classes: Mapping[str, str]) -> dict[str, Any]:
    nowhere = {"file": "", "line": 0, "rule": ""}
    fix, slips = policy["fix"], policy["slips"]

    def example(given: Mapping[str, Any] | None) -> dict[str, Any] | None:
        if not given:
            return None
        empty = dict.fromkeys(("case", "reason", "rule", "proof"), "")
        group = class_of(given["techniques"], classes)
        return {**empty, "techniques": [group], "actions": [], "links": []}

    return {
        **{name: policy[name] for name in ("dialect", "product", "modelled")},
        "mode": policy["mode"] if _NAME.fullmatch(policy["mode"]) else "",
        "files": [],
        "unmodelled": [],
        "rules": [
            {
                **nowhere,
                **{name: rule[name] for name in ("answer", "status", "variants")},
                **{name: example(rule[name]) for name in ("unprompted", "escapes", "overblocks")},
                "why": "",
                "intents": [],
            }
            for rule in policy["rules"]
        ],
        "lint": [
            {**nowhere, "check": each["check"], "message": "", "fix": ""} for each in policy["lint"]
        ],
        "fix": fix and {**{n: fix[n] for n in ("changes", "before", "after")}, "open": []},
        "slips": slips and {"stopped": slips["stopped"], "kinds": slips["kinds"], "slips": []},
    }
