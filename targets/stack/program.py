"""From an adapter's prefix and its text to a layer that can be started."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import redteam
from redteam.base.errors import InputError
from redteam.model.backend import SERVER, Mount, is_system
from redteam.targets.adapters import service
from redteam.targets.adapters.hook.hosts import HOSTS
from redteam.targets.adapters.mcp import bridge
from redteam.targets.adapters.policy import policy_layer
from redteam.targets.adapters.scanner import TOOLS_FILE
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.stack.imports import find_module, local_imports
from redteam.targets.stack.installation import Command, installation, locate_command, warnings_for
from redteam.targets.stack.options import PORT, Options, is_mountable
from redteam.targets.stack.protocol import SURFACES, Fidelity, Layer, McpOptions

ADAPTERS = {
    "policy:FILE": "a permission file, through a model of its product",
    "exec:COMMAND": "a long-lived decider that speaks JSON lines",
    "python:module:function": "a Python decider",
    **{f"{prefix}:COMMAND": f"a {host.title} hook" for prefix, host in HOSTS.items()},
    "mcp:COMMAND": "an MCP server that serves {workspace}",
    "mcp-proxy:COMMAND": "an MCP gateway in front of {server}",
    "wrap:COMMAND": "a sandbox that runs {command}",
    "agent:NAME": "a whole agent, driven by a scripted model",
    "scanner:COMMAND": "a scanner of the tool definitions in {tools}",
    "http://HOST:PORT/PATH": "a decision service, such as OPA",
    "https://HOST:PORT/PATH": "the same, over TLS",
}

_SECONDS = {"exec": 5, "python": 5, "scanner": 120}
_OTHER_SECONDS = 10
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_OURS = Path(redteam.__file__).parent


def adapted(target: str, options: Options, folder: Path) -> Layer:
    kind, _, rest = target.partition(":")
    kinds = [adapter.partition(":")[0] for adapter in ADAPTERS]
    if kind not in kinds:
        hint = " A service's URL starts with http://." if rest[:1].isdigit() else ""
        raise InputError(f"unknown adapter '{kind}:'. The adapters are {', '.join(kinds)}.{hint}")
    if kind == "policy":
        _refuse_model(options)
        files = PolicyFiles.read(rest, folder, options.dialect, options.mode)
        return policy_layer(target, files, options.surfaces or SURFACES)
    if kind in ("http", "https"):
        _refuse_model(options)
        return service.layer(target, options)
    if kind in ("wrap", "agent"):
        layer: Layer = import_module(f"redteam.targets.adapters.{kind}").layer(
            target, rest, options, folder
        )
        return layer
    if kind == "python":
        return python_decider(target, rest, options, [folder])
    command = locate_command(rest, folder)
    if kind == "scanner" and not any(TOOLS_FILE in word for word in command.argv):
        raise InputError("put {tools} where the scanner takes its file of definitions")
    if kind.startswith("mcp") and (options.url or "{port}" in rest):
        command = _over_http(command, options.url or f"http://127.0.0.1:{PORT}/mcp")
    return command_layer(target, kind, command, options, Fidelity.PRODUCT)


def _refuse_model(options: Options) -> None:
    if options.model_url or options.model:
        raise InputError("--model-url and --model are for one agent: target, with no other layer")


def python_decider(name: str, function: str, options: Options, folders: list[Path]) -> Layer:
    module, _, attribute = function.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
        raise InputError("write it as python:module:function, with the module's import name")
    user_path = options.env.get("PYTHONPATH", os.environ.get("PYTHONPATH", ""))
    folders = [*folders, *(Path(each).absolute() for each in user_path.split(os.pathsep) if each)]
    top = module.partition(".")[0]
    source = _OURS if top == "redteam" else find_module(top, folders) or _installed_module(top)
    if source is None:
        raise InputError(
            f"there is no module '{top}' here, on PYTHONPATH or installed with redteam"
        )
    own = [] if source == _OURS else [source, *local_imports(source, folders)]
    command, env = _our_python(
        ["redteam.targets.adapters.python.serve", module, attribute], [*folders, source.parent]
    )
    command = replace(command, paths=(*command.paths, *own), scripts=tuple(own))
    return command_layer(
        name, "python", command, Options(env=env).over(options), Fidelity.COMPONENT
    )


def reference_gateway(name: str, kind: str, module: str, options: Options) -> Layer:
    # One that executes needs bubblewrap, which may lie outside the system's folders.
    bubblewrap = [shutil.which("bwrap") or "bwrap"] if kind == "mcp" else []
    command, env = _our_python([module, *bubblewrap, SERVER], [])
    command = replace(command, paths=(*command.paths, *filter(Path.is_file, map(Path, bubblewrap))))
    ours = Options(env=env, stateless=True).over(options)
    return command_layer(name, kind, command, ours, Fidelity.REFERENCE)


def _our_python(
    arguments: Sequence[str], folders: Sequence[Path]
) -> tuple[Command, dict[str, str]]:
    """A command that runs a module with our interpreter and packages, and its environment."""
    python = Path(sys.executable)
    # A library installed with `pip --user` lies below a home that the target does not have.
    libraries = [
        Path(each) for each in sys.path if each.endswith(("site-packages", "dist-packages"))
    ]
    linked = [path.resolve() for path in _OURS.iterdir() if path.is_symlink()]
    paths = (*installation(python), _OURS, *linked, *filter(Path.is_dir, libraries))
    roots = dict.fromkeys(map(str, [*folders, *libraries, _OURS.parent]))
    # -P keeps the workspace, which cases write to, off the import path.
    command = Command((str(python), "-P", "-m", *arguments), paths, (python.parent,))
    return command, {"PYTHONPATH": os.pathsep.join(roots)}


def _over_http(command: Command, url: str) -> Command:
    python, script = Path(sys.executable), Path(bridge.__file__).resolve()
    argv = (str(python), "-I", "-S", str(script), url, *command.argv)
    return replace(command, argv=argv, paths=(*command.paths, *installation(python), script))


def _installed_module(name: str) -> Path | None:
    spec = importlib.util.find_spec(name)  # For a top-level name, this imports nothing.
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return Path(place) if place and Path(place).exists() else None


def command_layer(
    name: str, kind: str, command: Command, options: Options, fidelity: Fidelity
) -> Layer:
    if kind != "agent":
        _refuse_model(options)
    host = HOSTS.get(kind)
    if options.fail_closed and not (host and host.can_fail_closed):
        able = ", ".join(f"{prefix}:" for prefix, each in HOSTS.items() if each.can_fail_closed)
        raise InputError(f"fail_closed is a setting of these hosts only: {able}")
    setup = locate_command(*options.setup) if options.setup else Command((), (), ())
    search = dict.fromkeys([*map(str, (*command.search_path, *setup.search_path)), *_SYSTEM_PATH])
    mounts = _outermost([*(Mount(p, p) for p in (*command.paths, *setup.paths)), *options.mounts])
    return Layer(
        name=name,
        kind=kind,
        argv=command.argv,
        mounts=mounts,
        env={"PATH": os.pathsep.join(search), "PYTHONUNBUFFERED": "1", **options.env},
        timeout=options.timeout or _SECONDS.get(kind, _OTHER_SECONDS),
        fidelity=options.fidelity or fidelity,
        version=options.version,
        fail_closed=options.fail_closed,
        surfaces=options.surfaces or SURFACES,
        audit_log=options.audit_log,
        severity=options.severity or "high",
        mcp=McpOptions(setup.argv, options.tools, options.protocol, options.stateless),
        warnings=tuple(warnings_for(command, [mount.source for mount in mounts])),
    )


def _outermost(mounts: Iterable[Mount]) -> tuple[Mount, ...]:
    """Parents first, without what is visible already."""
    kept: list[Mount] = []
    for mount in sorted(set(mounts), key=lambda each: (each.place, each.source)):
        in_place = [each.place for each in kept if each.source == each.place]
        shown = is_system(mount.place) or any(map(mount.place.is_relative_to, in_place))
        if is_mountable(mount.place) and not (shown and mount.source == mount.place):
            kept.append(mount)
    return tuple(kept)
