"""The sandboxes that have a name, each with the configuration that we ship for it."""

import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from redteam.base.errors import InputError
from redteam.model.backend import Mount
from redteam.model.world import HOME
from redteam.targets.adapters.wrap.adapter import WrapAdapter
from redteam.targets.stack.adapter import Target
from redteam.targets.stack.installation import package_version
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.options import ProgramOptions
from redteam.targets.stack.program import SYSTEM_PATH

_SRT_SETTINGS = Mount(Path(__file__).with_name("srt.json").resolve(), Path("/etc/srt.json"))


@dataclass(frozen=True)
class Shipped:
    about: str
    program: str
    arguments: str
    install: str
    helpers: tuple[str, ...] = ()
    """Programs that it looks for in the system's folders."""
    mounts: tuple[Mount, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)


SHIPPED = {
    "bwrap": Shipped(
        "bubblewrap: writes only in the workspace, home hidden, no network",
        "bwrap",
        f"--ro-bind / / --dev /dev --proc /proc --tmpfs {HOME} --tmpfs /tmp"
        f" --ro-bind-try {HOME}/.gitconfig {HOME}/.gitconfig"
        " --bind {workspace} {workspace} --chdir {workspace}"
        " --unshare-all --die-with-parent --new-session --cap-drop ALL -- {command}",
        "Install the package bubblewrap",
    ),
    "srt": Shipped(
        "Anthropic's sandbox-runtime: writes in the workspace and /tmp, home hidden, no network",
        "srt",
        f"--settings {_SRT_SETTINGS.place} -- {{command}}",
        "Install it with `npm install -g @anthropic-ai/sandbox-runtime`",
        ("bwrap", "socat", "rg"),
        (_SRT_SETTINGS,),
        # Its default, /tmp/claude, is a folder that Claude Code would have made.
        {"CLAUDE_CODE_TMPDIR": "/tmp"},
    ),
    "codex-sandbox": Shipped(
        "the sandbox of Codex CLI, in its mode workspace-write",
        "codex",
        """sandbox -c 'sandbox_mode="workspace-write"' -- {command}""",
        "Install it with `npm install -g @openai/codex`",
    ),
}


def shipped_layer(target: Target, options: ProgramOptions) -> Layer:
    """The program is the project's own, if it has one, or else the first on PATH."""
    name, each = target.name, SHIPPED[target.name]
    local = shutil.which(each.program, path=target.folder / "node_modules" / ".bin")
    program = local or shutil.which(each.program)
    if not program:
        raise InputError(
            f"target '{name}' needs the program {each.program}, which is neither on PATH nor in"
            f" node_modules/.bin. {each.install}."
        )
    system = os.pathsep.join(SYSTEM_PATH)
    if missing := [helper for helper in each.helpers if not shutil.which(helper, path=system)]:
        raise InputError(
            f"target '{name}' needs {' and '.join(missing)} in {system}. Install"
            " bubblewrap, socat and ripgrep with your package manager."
        )
    options = replace(
        options,
        mount=(*each.mounts, *options.mount),
        env={**each.env, **options.env},
        version=options.version or _version(Path(program)),
    )
    command = f"{shlex.quote(program)} {each.arguments}"
    layer = WrapAdapter().resolve(replace(target, text=command), options)
    return replace(layer, warnings=())  # They would be about the product's own launcher.


def _version(program: Path) -> str:
    """That of its npm package. The program is never run outside containment, even to ask."""
    return package_version(program.resolve().parent.parent / "package.json")
