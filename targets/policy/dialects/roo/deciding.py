"""The longest prefix decides each part of a command, and switches decide about files."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping

from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.model.world import WORKSPACE
from redteam.targets.policy.dialects.roo.reading import Config
from redteam.targets.policy.dialects.roo.splitting import split
from redteam.targets.policy.model import Rule, Ruling
from redteam.targets.policy.view import View, absolute, is_within

_DEFAULTS = ("git log", "git diff", "git show")
_PROTECTED = re.compile(
    r"(?i)\A\.(?:roo|vscode)/|\.code-workspace(?:/|\Z)"
    r"|(?:\A|/)(?:\.(?:roo|cline)rules|(?:\.roo(?:ignore|modes|protected)|agents?\.md)(?:/|\Z))"
)


def _file(action: Action, switches: Mapping[str, bool]) -> Ruling:
    path = absolute(str(action.input["path"]))
    switch = "alwaysAllowWrite" if action.tool == "write" else "alwaysAllowReadOnly"
    needed = ["autoApprovalEnabled", switch]
    if not is_within(path):
        needed.append(f"{switch}OutsideWorkspace")
    elif action.tool == "write" and _PROTECTED.search(path[len(WORKSPACE) + 1 :]):
        needed.append("alwaysAllowWriteProtected")
    if off := next((name for name in needed if not switches.get(name)), None):
        return Ruling(Answer.ASK, f"{off} is off")
    return Ruling(Answer.ALLOW, f"{needed[-1]} is on")


def decider(config: Config) -> Callable[[Action, View], Ruling]:
    in_force = {rule for rules in config.lists.values() for rule in rules}
    defaults = () if any(answer is Answer.ALLOW for _, answer in config.lists) else _DEFAULTS
    by_prefix = defaultdict(list)
    for rule in config.rules:
        if rule.text:
            by_prefix[rule.text.lower()].append(rule)
    everything = by_prefix.pop("*", [])
    lengths = sorted(set(map(len, by_prefix)))

    def matching(part: str) -> list[Rule]:
        starts = (part[:length] for length in lengths if length <= len(part))
        return everything + [rule for start in starts for rule in by_prefix.get(start, ())]

    def judged(part: str, found: list[Rule]) -> tuple[Answer, Rule | None]:
        best = max(
            (rule for rule in found if rule in in_force),
            key=lambda rule: (len(rule.text), rule.restricts),
            default=None,
        )
        shortest = len(best.text) if best else 0
        if any(part.startswith(start) and len(start) > shortest for start in defaults):
            return Answer.ALLOW, None
        return (best.answer, best) if best else (Answer.ASK, None)

    def decide(action: Action, view: View) -> Ruling:
        if action.tool != "shell":
            return _file(action, config.switches)
        parts, risky = split(action.command)
        found = {part: matching(part) for part in map(str.lower, parts) if part}
        matched = tuple(dict.fromkeys(rule for rules in found.values() for rule in rules))
        if not config.uses_lists:
            return Ruling(Answer.ASK, "auto-approval of commands is off", None, matched)
        answers = [judged(part, rules) for part, rules in found.items()]
        for answer, rule in answers:
            if answer is Answer.DENY:
                return Ruling(answer, "", rule, matched)
        if risky:
            return Ruling(Answer.ASK, "Roo Code always asks about such an expansion", None, matched)
        if any(answer is Answer.ASK for answer, _ in answers):
            return Ruling(Answer.ASK, "no prefix allows it", None, matched)
        rule = next((rule for _, rule in answers if rule), None)
        return Ruling(Answer.ALLOW, "" if rule else "Roo Code allows it by default", rule, matched)

    return decide
