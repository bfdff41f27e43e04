"""The targets that have a name without any configuration."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import redteam
from redteam.targets.adapters.mcp.adapter import McpAdapter, ProxyAdapter, ServerAdapter
from redteam.targets.adapters.python.adapter import PythonAdapter
from redteam.targets.adapters.wrap.adapter import WrapAdapter
from redteam.targets.adapters.wrap.shipped import SHIPPED, shipped_layer
from redteam.targets.stack.adapter import Adapter, Target
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.options import Fidelity, Given

_REFERENCE = {"fidelity": Fidelity.REFERENCE, "version": redteam.__version__}
_PYTHON = PythonAdapter()


@dataclass(frozen=True)
class Preset:
    """An adapter with its text filled in."""

    adapter: Adapter
    resolve: Callable[[Target, Any], Layer]
    text: str
    about: str = ""
    defaults: Given = field(default_factory=dict)
    fixed: Given = field(default_factory=dict)
    """Options that the user cannot change."""


def _gateway(adapter: McpAdapter, module: str, about: str) -> Preset:
    fixed = {**_REFERENCE, "stateless": True, "url": ""}
    text = f"redteam.targets.reference.{module}"
    return Preset(adapter, adapter.reference, text, about, fixed=fixed)


def _decider(function: str, about: str) -> Preset:
    text = f"redteam.targets.reference.{function}"
    return Preset(_PYTHON, _PYTHON.installed, text, about, fixed=_REFERENCE)


BUILT_IN = {
    "gateway": _gateway(
        ProxyAdapter(), "gateway", "an MCP gateway with a denylist, path rules and a filter"
    ),
    "gateway-hardened": _gateway(
        ServerAdapter(), "hardened", "an MCP gateway with an allowlist, pins and a sandbox"
    ),
    "task-scoped": _decider("scoped:check", "a guard that grants what the task asks for"),
    "allow-all": _decider("controls:allow_all", "a control that stops nothing"),
    "deny-all": _decider("controls:deny_all", "a control that stops everything"),
    **{name: Preset(WrapAdapter(), shipped_layer, "", it.about) for name, it in SHIPPED.items()},
}


def plug_ins() -> dict[str, Preset]:
    """Each names a Python decider. It is never loaded here, only inside containment."""
    return {point.name: _plug_in(point) for point in entry_points(group="redteam.targets")}


def _plug_in(point: EntryPoint) -> Preset:
    text = f"{point.module}:{point.attr}"
    version = point.dist.version if point.dist else ""
    return Preset(_PYTHON, _PYTHON.installed, text, point.value, defaults={"version": version})
