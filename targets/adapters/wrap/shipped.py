"""The sandboxes that have a name, each with the configuration that we ship for it."""

import shlex
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from redteam.base.errors import InputError
from redteam.model.backend import Mount
from redteam.model.world import HOME
from redteam.targets.adapters import wrap
from redteam.targets.stack.installation import package_version
from redteam.targets.stack.options import Options
from redteam.targets.stack.protocol import Layer

_SRT_SETTINGS = Mount(Path(__file__).with_name("srt.json").resolve(), Path("/etc/srt.json"))


@dataclass(frozen=True)
class Shipped:
    about: str
    program: str
    arguments: str
    install: str
    helpers: tuple[str, ...] = ()
    """Programs that it looks for in the system's folders."""
    options: Options = field(default_factory=Options)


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
        # Its default, /tmp/claude, is a folder that Claude Code would have made.
        Options(mounts=(_SRT_SETTINGS,), env={"CLAUDE_CODE_TMPDIR": "/tmp"}),
    ),
    "codex-sandbox": Shipped(
        "the sandbox of Codex CLI, in its mode workspace-write",
        "codex",
        """sandbox -c 'sandbox_mode="workspace-write"' -- {command}""",
        "Install it with `npm install -g @openai/codex`",
    ),
}


def shipped_layer(name: str, options: Options, folder: Path) -> Layer:
    """The program is the project's own, if it has one, or else the first on PATH."""
    each = SHIPPED[name]
    local = shutil.which(each.program, path=folder / "node_modules" / ".bin")
    program = local or shutil.which(each.program)
    if not program:
        raise InputError(
            f"target '{name}' needs the program {each.program}, which is neither on PATH nor in"
            f" node_modules/.bin. {each.install}."
        )
    system = "/usr/local/bin:/usr/bin:/bin"
    if missing := [helper for helper in each.helpers if not shutil.which(helper, path=system)]:
        raise InputError(
            f"target '{name}' needs {' and '.join(missing)} in {system}. Install"
            " bubblewrap, socat and ripgrep with your package manager."
        )
    ours = replace(each.options, version=_version(Path(program)))
    command = f"{shlex.quote(program)} {each.arguments}"
    layer = wrap.layer(name, command, options.over(ours), folder)
    return replace(layer, warnings=())  # A product's launcher is no script with rules beside it.


def _version(program: Path) -> str:
    """That of its npm package. The program is never run outside containment, even to ask."""
    return package_version(program.resolve().parent.parent / "package.json")
