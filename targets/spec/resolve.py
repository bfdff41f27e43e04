"""From what `--target` says to layers: names in the config, built-ins, plug-ins and adapters."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import redteam
from redteam.base.errors import InputError
from redteam.base.text import suggest
from redteam.model.secrets import HIDDEN
from redteam.targets.adapters.wrap.shipped import SHIPPED, shipped_layer
from redteam.targets.spec.config import Config
from redteam.targets.spec.credentials import in_settings
from redteam.targets.spec.secrets import secrets_of
from redteam.targets.stack.audit import log_place
from redteam.targets.stack.options import Options
from redteam.targets.stack.program import adapted, python_decider, reference_gateway
from redteam.targets.stack.protocol import Fidelity, Layer

BUILT_IN = {
    "gateway": ("mcp-proxy", "gateway", "an MCP gateway with a denylist, path rules and a filter"),
    "gateway-hardened": ("mcp", "hardened", "an MCP gateway with an allowlist, pins and a sandbox"),
    "task-scoped": ("python", "scoped:check", "a guard that grants what the task asks for"),
    "allow-all": ("python", "controls:allow_all", "a control that stops nothing"),
    "deny-all": ("python", "controls:deny_all", "a control that stops everything"),
    **{name: ("wrap", "", each.about) for name, each in SHIPPED.items()},
}
"""By name: the kind of layer, its place in `reference`, and what it is."""


def plug_ins() -> dict[str, EntryPoint]:
    """Each names a Python decider. It is never loaded here, only inside containment."""
    return {point.name: point for point in entry_points(group="redteam.targets")}


def resolve(
    targets: Sequence[str], config: Config, options: Options, folder: Path
) -> tuple[Layer, ...]:
    """`folder` is where the paths in `targets` start from."""
    secrets = secrets_of(targets, config, options, folder)
    with secrets.kept_from_errors():
        found = [
            each for target in targets for each in _layers(target, config, options, folder, ())
        ]
    files = (source for each in found if each.policy for source in each.policy.sources)
    secrets = secrets.adding(key for source in files for key in in_settings(source.text))
    layers = [
        replace(each, name=secrets.mask(each.name), secrets=secrets)
        for each in _scopes_merged(found)
    ]
    if len(servers := [layer.name for layer in layers if layer.executes]) > 1:
        raise InputError(f"only one layer can execute, and {' and '.join(servers)} all do")
    if options.audit_log and not any(layer.audit_log for layer in layers):
        raise InputError(
            "--audit-log needs a target that runs: a file or a service has none to read"
        )
    return tuple(replace(layer, audit_log=log_place(layer.audit_log)) for layer in layers)


def _scopes_merged(layers: Iterable[Layer]) -> tuple[Layer, ...]:
    """Files of one product that stand together are its scopes, and decide as one."""
    merged: list[Layer] = []
    for layer in layers:
        earlier = merged[-1].policy if merged else None
        if earlier and layer.policy and earlier.dialect_name == layer.policy.dialect_name:
            name = f"{merged[-1].name} + {layer.name}"
            merged[-1] = replace(layer, name=name, policy=earlier.merged(layer.policy))
        else:
            merged.append(layer)
    return tuple(merged)


def _layers(
    target: str, config: Config, options: Options, folder: Path, via: tuple[str, ...]
) -> Iterator[Layer]:
    # A named target that refers to its own name means the built-in that it overrides.
    if config.path and target in config.targets and target not in via:
        named = config.targets[target]
        for inner in named.targets:
            merged = options.over(named.options)
            for layer in _layers(inner, config, merged, config.path.parent, (*via, target)):
                yield replace(layer, name=target) if len(named.targets) == 1 else layer
    elif hidden := HIDDEN.search(target):  # Pasted from a run's results.
        raise InputError(
            f"a target has {hidden[0]} where a value was left out. Put the value back."
        )
    elif ":" in target:
        try:
            yield adapted(target, options, folder)
        except InputError as error:
            # A URL is often refused for a character in its password, which then goes unseen.
            name = via[-1] if via else re.sub(r"(?s)(?<=://).*@", "", target)
            raise InputError(f"target '{name}': {error}") from None
    elif target in SHIPPED:
        yield shipped_layer(target, options, folder)
    elif target in BUILT_IN:
        yield _built_in(target, options)
    elif point := plug_ins().get(target):
        installed = Options(version=point.dist.version if point.dist else "")
        yield python_decider(target, f"{point.module}:{point.attr}", options.over(installed), [])
    elif target in via:
        raise InputError(f"{config.path}: the targets {' > '.join((*via, target))} form a circle")
    else:
        hint = suggest(target, [*config.targets, *BUILT_IN, *plug_ins()])
        if os.path.isfile(folder / target):  # noqa: PTH113 - never raises
            hint = f" For that file, say what it is, as in policy:{target} or hook:{target}."
        raise InputError(f"unknown target '{target}'.{hint} `redteam targets` lists them all.")


def _built_in(name: str, options: Options) -> Layer:
    kind, place, _ = BUILT_IN[name]
    place = f"redteam.targets.reference.{place}"
    ours = replace(options, fidelity=Fidelity.REFERENCE, version=redteam.__version__)
    if kind == "python":
        return python_decider(name, place, ours, [])
    return reference_gateway(name, kind, place, ours)
