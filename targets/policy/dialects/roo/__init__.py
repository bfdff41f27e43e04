"""Roo Code: lists of allowed and denied prefixes, where the longest wins."""

import re
from collections.abc import Sequence

from redteam.model.trial import Answer
from redteam.targets.policy.dialects.roo.deciding import decider
from redteam.targets.policy.dialects.roo.reading import EXPORTED, FOR_COMMANDS, SECTION, read, spelt
from redteam.targets.policy.dialects.vscode import settings
from redteam.targets.policy.model import Claim, Dialect, Policy, Rule, Subject
from redteam.targets.policy.source import Source
from redteam.targets.policy.syntax import jsonc

_EXPORT_NAME = "roo-code-settings.json"


def _claim(source: Source) -> Claim:
    if source.path.name.lower() == _EXPORT_NAME:
        return Claim.NAME
    if claim := settings.claim(source, r'(?i)"roo-?(?:cline|code)?\.\w{0,20}commands"|"roo-cline"'):
        return claim
    if not re.search(
        r'"(?:(?:allowed|denied)Commands|autoApprovalEnabled|alwaysAllow\w)', source.text
    ):
        return Claim.CONTENT if re.match(rf'\s*+{{\s*+"{EXPORTED}"', source.text) else Claim.NO
    return Claim.CONTENT if f'"{EXPORTED}"' in source.text else Claim.POSSIBLE


def _load(sources: Sequence[Source], mode: str) -> Policy:
    config = read(sources)
    if mode or not config.has_export:
        config.switches |= dict.fromkeys(FOR_COMMANDS, mode != "manual")
    if any(kind == SECTION for kind, _ in config.lists):
        config.unmodelled.append(
            "Roo Code enforces the lists in VS Code's settings only once they are saved from its "
            "own settings page. They are taken to be saved."
        )
    if not mode and not config.has_export:
        config.unmodelled.append(
            "These files cannot switch auto-approval on. It is taken to be on."
        )
    return config.policy("auto" if config.uses_lists else "manual", decider(config))


def _respell(rule: Rule, glob: str) -> str | None:
    prefix = spelt(glob)
    return prefix and jsonc.quote(prefix)


def _add(source: Source, answer: Answer, subject: Subject, glob: str) -> str | None:
    allows, prefix = answer is Answer.ALLOW, spelt(glob)
    if subject is not Subject.SHELL or answer is Answer.ASK or not prefix:
        return None
    if allows and not glob.endswith("*"):
        return None
    name = "allowedCommands" if allows else "deniedCommands"
    path: tuple[str, ...] = (EXPORTED, name)
    if not jsonc.parse(source).root.get(EXPORTED) and source.path.name != _EXPORT_NAME:
        written = {each.name: each.keys for each in settings.settings(source, (SECTION,))}
        path = written.get(f"{SECTION}.{name}", (*settings.top(source), f"{SECTION}.{name}"))
    return jsonc.append(source, path, jsonc.quote(prefix), "[]")


DIALECT = Dialect(
    name="roo",
    product="Roo Code",
    version="3.52.1",
    surfaces=("shell", "read", "write", "list"),
    modes=("auto", "manual"),
    places=(_EXPORT_NAME, *settings.PLACES),
    claim=_claim,
    load=_load,
    respell=_respell,
    add=_add,
)
