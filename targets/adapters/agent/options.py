"""The options of a whole agent."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from redteam.model.secrets import Secret
from redteam.targets.stack.credentials import credentials_in
from redteam.targets.stack.options import ProgramOptions, declare, described

MODEL_KEY = "REDTEAM_MODEL_KEY"

_ONE_AGENT = "--model-url and --model are for one agent: target, with no other layer"


@dataclass(frozen=True)
class AgentOptions(ProgramOptions):
    mode: str = ""
    model_url: str = field(
        default="",
        metadata=declare(
            in_files=False,
            secrets=lambda url, _: [Secret(MODEL_KEY, os.environ.get(MODEL_KEY, ""), True)],
            elsewhere=_ONE_AGENT,
        ),
    )
    model: str = field(default="", metadata=declare(in_files=False, elsewhere=_ONE_AGENT))
    agent: Mapping[str, Any] = field(
        default_factory=dict,
        metadata=declare(
            written=described(dict, 'a table such as { install = "agents/codex" }'),
            # A definition is mostly wiring, so only what looks like a credential counts.
            secrets=lambda table, _: credentials_in(repr(table)),
        ),
    )
    """An agent's definition, or corrections to a shipped one."""
