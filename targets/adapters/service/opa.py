"""What a result of Open Policy Agent means. OPA leaves that to whoever asks."""

import json
import re
from collections.abc import Mapping
from typing import Any

from redteam.model.trial import Answer, Decision
from redteam.targets.stack.protocol import TargetFailure
from redteam.targets.stack.replies import brief

_RULE_NAMES = {
    Answer.DENY: ("deny", "denied", "denies", "block", "blocked", "violation", "violations"),
    Answer.ASK: ("ask",),
    Answer.ALLOW: ("allow", "allowed"),
}
"""In the order in which they win."""
_REASONS = ("reason", "reasons", "message", "msg")


def meaning_of(path: str) -> Answer | None:
    """What the rule at the end of a URL's path says when it holds, if its name tells."""
    words = set(re.split(r"[_-]", path.rstrip("/").rpartition("/")[2].lower()))
    return next((answer for answer, names in _RULE_NAMES.items() if words & set(names)), None)


def decision_in(result: object, means: Answer | None) -> Decision | None:
    """None for an object with no rule that we know: a package whose rules are all undefined."""
    if isinstance(result, dict):
        return _of_object(result)
    if isinstance(result, str) and result in list(Answer):
        return Decision(Answer(result))
    if isinstance(result, bool):
        return _of_rule(result, means or Answer.ALLOW)
    if isinstance(result, list) and means is not Answer.ALLOW:
        return _of_rule(result, means or Answer.DENY)
    raise _unusable(result)


def _of_rule(value: bool | list[Any], means: Answer) -> Decision:
    if value:
        return Decision(means, "" if value is True else _words(value))
    return Decision(Answer.DENY if means is Answer.ALLOW else Answer.ALLOW)


def _of_object(result: Mapping[str, Any]) -> Decision | None:
    reason = _words(next((result[key] for key in _REASONS if key in result), ""))
    if "decision" in result:
        decisions = [decision_in(result["decision"], None)]
    else:
        rules = (
            (result[name], means)
            for means, names in _RULE_NAMES.items()
            for name in names
            if name in result
        )
        decisions = [_of_member(value, means) for value, means in rules]
    said = (
        d
        for answer in (*_RULE_NAMES, Answer.ABSTAIN)
        for d in decisions
        if d and d.answer is answer
    )
    first = next(said, None)
    return first and Decision(first.answer, first.reason or reason)


def _of_member(value: object, means: Answer) -> Decision:
    if isinstance(value, bool) or (isinstance(value, list) and means is not Answer.ALLOW):
        return _of_rule(value, means)
    raise _unusable(value)


def _words(value: object) -> str:
    """A message is text, or an object that has one."""
    if isinstance(value, list):
        return brief("; ".join(map(_words, value)))
    if isinstance(value, dict):
        return _words(next((value[key] for key in _REASONS if key in value), json.dumps(value)))
    return brief(value)


def _unusable(result: object) -> TargetFailure:
    return TargetFailure(
        f"gave the result {brief(json.dumps(result))}, which is no boolean, decision or set of"
        " deny messages"
    )
