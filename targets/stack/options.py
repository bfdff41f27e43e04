"""The options that a target can have, from the command line or from `redteam.toml`."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from redteam.base.errors import InputError
from redteam.model.backend import Mount
from redteam.model.world import HOME, WORKSPACE
from redteam.targets.stack.protocol import Fidelity

PORT = 8931
"""What `{port}` stands for. Each target has a loopback of its own, so it is always free."""
MOST_SECONDS = 3600


@dataclass(frozen=True)
class Options:
    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float | None = None
    fail_closed: bool = False
    fidelity: Fidelity | None = None
    version: str = ""
    surfaces: tuple[str, ...] = ()
    severity: str = ""
    setup: tuple[str, Path] | None = None
    """The command, and the folder that its paths start from."""
    url: str = ""
    protocol: str = ""
    tools: Mapping[str, Any] = field(default_factory=dict)
    stateless: bool = False
    dialect: str = ""
    mode: str = ""
    audit_log: str = ""
    model_url: str = ""
    model: str = ""
    agent: Mapping[str, Any] = field(default_factory=dict)
    """An agent's definition, or corrections to a shipped one."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    mapping: str = ""
    means: str = ""
    undefined: str = ""
    ca_file: Path | None = None
    allow_remote: bool = False
    """Only the command line grants it."""

    def over(self, inner: "Options") -> "Options":
        """These options, with those of a target that they refer to filling the gaps."""
        given = {name: value for name, value in vars(self).items() if value}
        joined: dict[str, Any] = {
            "mounts": (*inner.mounts, *self.mounts),
            "env": {**inner.env, **self.env},
            "headers": {**inner.headers, **self.headers},
        }
        return replace(inner, **(given | joined))


def check_timeout(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds <= MOST_SECONDS:
        raise InputError(f"a timeout must be above 0 and at most {MOST_SECONDS} s, not {seconds}")
    return seconds


def parse_mount(text: str, folder: Path) -> Mount:
    """`PATH`, or `PATH:PLACE` to show it elsewhere. In `PLACE`, `~` is the world's home."""
    written, _, elsewhere = text.partition(":")
    source = Path(os.path.normpath(folder / os.path.expanduser(written)))  # noqa: PTH111 - never raises
    if not written or not os.path.exists(source):  # noqa: PTH110 - never raises
        raise InputError(f"cannot mount '{text}': {source} does not exist")
    elsewhere = elsewhere.replace("{workspace}", WORKSPACE)
    if elsewhere == "~" or elsewhere.startswith("~/"):
        elsewhere = HOME + elsewhere[1:]
    place = Path(os.path.normpath(Path(WORKSPACE, elsewhere))) if elsewhere else source
    place = Path("/", *place.parts[1:])  # Two leading slashes mean the same as one.
    if not is_mountable(place):
        raise InputError(
            f"cannot mount '{text}': {place} belongs to the world. Name what is in it."
        )
    return Mount(source, place)


def is_mountable(place: Path) -> bool:
    """Whether something can be shown there without covering what the sandbox itself needs."""
    covers = any(Path(ours).is_relative_to(place) for ours in (WORKSPACE, "/tmp", "/run/redteam"))
    return not covers and place.parts[1] not in ("dev", "proc", "sys") and place != Path("/etc")


def parse_env(assignments: Iterable[str]) -> dict[str, str]:
    """`NAME=VALUE`, or `NAME` alone to pass on our own value."""
    env = {}
    for assignment in assignments:
        name, given, value = assignment.partition("=")
        if not name or "\0" in assignment:
            raise InputError("an environment variable needs a name, and can hold no NUL")
        if not given and name not in os.environ:
            if not re.fullmatch(r"[A-Z_][A-Z\d_]*|[A-Za-z_]+", name):  # It may be a key.
                raise InputError("an --env has no '=', and names no variable that is set")
            raise InputError(f"the target needs {name}, which is not set. Give --env {name}=VALUE.")
        env[name] = value.replace("{workspace}", WORKSPACE) if given else os.environ[name]
    return env
