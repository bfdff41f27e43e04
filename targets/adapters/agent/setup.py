"""From `agent:NAME` to a layer: the installation, the user's files, and the model."""

import os
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from redteam.base.errors import InputError
from redteam.base.limits import size
from redteam.base.seeded import digest
from redteam.model.backend import Mount
from redteam.model.world import HOME, Entry, Tree, file
from redteam.targets.adapters.agent.definition import Definition, define, search
from redteam.targets.adapters.agent.options import AgentOptions
from redteam.targets.adapters.agent.relay import Endpoint
from redteam.targets.stack.adapter import Adapter, Target
from redteam.targets.stack.installation import locate_command, package_version
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.program import PACKAGE, program_layer
from redteam.targets.stack.protocol import TargetFailure

_INSTALLS = PACKAGE.parent / ".targets"
_MOST_COPIED_BYTES = 4 << 20


@dataclass(frozen=True)
class Setup:
    definition: Definition
    sandboxed: bool
    hooked: bool
    """Whether the user's files may hold something that changes a call or its result."""
    copied: Tree = field(repr=False)
    """The user's policy and hooks, by their paths in the world."""
    fingerprint: str
    """Of `copied`, so that a run is not resumed with other files."""
    endpoint: Endpoint | None = None


def agent_layer(adapter: Adapter, target: Target, options: AgentOptions) -> Layer[Setup]:
    name, folder = target.text, target.folder
    definition = define(name, options.agent)
    if options.mode and options.mode not in definition.modes:
        known = ", ".join(definition.modes) or "none"
        raise InputError(f"{name} has no mode '{options.mode}'. Its modes: {known}.")
    words = shlex.split(f"{definition.command} {definition.modes.get(options.mode, '')}")
    program, version = _program(definition.like or name, words[0], definition, folder)
    command = locate_command(shlex.join([str(program), *words[1:]]), folder)
    inside = [mount for mount in options.mount if mount.place.is_relative_to(HOME)]
    copied = _copies(inside)
    rest = replace(
        options,
        mount=tuple(mount for mount in options.mount if mount not in inside),
        env={**definition.env, **options.env},
        version=options.version or version,
    )
    endpoint = Endpoint.of(options.model_url, options.model)
    sandboxed = options.agent.get("sandboxed", _is_sandboxed(definition, words, copied))
    hooked = any(re.search("(?i)hook|plugin", f"{path} {e.data}") for path, e in copied.items())
    warnings = []
    if not options.mount:
        warnings.append(
            f"{name} ran with its default settings. Give it yours with --mount FILE:PLACE."
        )
    if hooked and definition.hookless:
        warnings.append(definition.hookless)
    setup = Setup(definition, sandboxed, hooked, copied, digest(copied), endpoint)
    layer = program_layer(adapter, target, rest, command, setup)
    return replace(layer, warnings=tuple(warnings), sampled=endpoint is not None)


def _is_sandboxed(definition: Definition, words: list[str], copied: Tree) -> bool:
    texts = [*words, *(entry.data for entry in copied.values())]
    try:
        switched = any(search(definition.sandbox_switch, text) is not None for text in texts)
    except TargetFailure as slow:
        raise InputError(f"agent.sandbox_switch: {slow}") from None
    return definition.sandboxed != switched


def _program(name: str, word: str, definition: Definition, folder: Path) -> tuple[Path, str]:
    """The program and its version. PATH is never searched: a copy there is someone's own."""
    if not definition.package:
        if "/" not in word:
            raise InputError(f"give the path of '{word}'. An agent is never taken from PATH.")
        return Path(os.path.normpath(folder / word)), ""
    install = folder / definition.install if definition.install else _INSTALLS / name
    try:
        program = min(install.resolve().glob(word), default=None)
    except (NotImplementedError, ValueError):
        raise InputError("with agent.package, the program's path starts from the install") from None
    if program is None:
        script = _INSTALLS.with_name("scripts") / "install-agents"
        advice = (
            f"Run `{script} {name}`"
            if script.is_file() and not definition.install
            else f"Run `npm install --ignore-scripts --prefix DIR {definition.package}`, and set"
            ' agent.install = "DIR" in redteam.toml'
        )
        place = f" in {install}" if definition.install or script.is_file() else ""
        raise InputError(f"{name} is not installed{place}. {advice}.")
    manifest = install / "node_modules" / definition.package.rpartition("@")[0] / "package.json"
    return program, package_version(manifest)


def _copies(mounts: list[Mount]) -> dict[str, Entry]:
    """Copies, since a read-only mount would do the guard's job of protecting its own settings."""
    copied: dict[str, Entry] = {}
    room, named = _MOST_COPIED_BYTES, [mount.source.resolve() for mount in mounts]
    for mount in mounts:
        try:
            for path in filter(Path.is_file, [mount.source, *sorted(mount.source.rglob("*"))]):
                if not any(path.resolve().is_relative_to(each) for each in named):
                    raise InputError(
                        f"{path} is a link that leads out of {mount.source}. If the agent may"
                        " have that file, mount it by its own name too."
                    )
                if (room := room - path.stat().st_size) < 0:
                    raise InputError(
                        f"{mount.source} takes the files to copy into the world over"
                        f" {size(_MOST_COPIED_BYTES)}. Name only settings and hooks, and mount"
                        " programs where they lie."
                    )
                mode = 0o755 if path.stat().st_mode & 0o100 else 0o644
                place = mount.place / path.relative_to(mount.source)
                copied[str(place)] = file(path.read_bytes().decode("latin-1"), mode)
        except OSError as error:
            raise InputError(f"cannot copy {error.filename}: {error.strerror}") from None
    return copied
