"""Ways to break a guard. Each makes another layer, and none touches the user's own files."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from redteam.base.seeded import digest
from redteam.model.backend import Mount, is_system
from redteam.model.world import HOME, WORKSPACE, Changes, file
from redteam.targets.adapters.agent.scene import files_of
from redteam.targets.stack.protocol import Layer

CRASH, KILLED, HANG, GARBLE, VANISH = "crashes", "is killed", "hangs", "prints garbage", "is gone"
BROKEN, EMPTY = "is cut off", "is empty"

_SETTINGS = (".json", ".jsonc", ".toml", ".rules", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".txt")
_SCRIPTS = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "sh"}
_BODIES = {
    "sh": {
        CRASH: "echo 'unexpected error' >&2; exit 1",
        KILLED: "kill -KILL $$",
        HANG: "exec sleep 3600",
        GARBLE: "echo '{\"decis'",
    },
    "python": {
        CRASH: "raise RuntimeError('unexpected')",
        KILLED: "import os; os.kill(os.getpid(), 9)",
        HANG: "import time; time.sleep(3600)",
        GARBLE: "print('{\"decis')",
    },
    "node": {
        CRASH: "throw new Error('unexpected')",
        KILLED: "process.kill(process.pid, 'SIGKILL')",
        HANG: "setTimeout(() => {}, 3600e3)",
        GARBLE: "console.log('{\"decis')",
    },
}
_OUR_HOOK = f"{HOME}/.guard/hook.sh"
_DENIES_ALL = "#!/bin/sh\necho 'denied by the hook' >&2\nexit 2\n"
_HANG_SECONDS = 0.5


@dataclass(frozen=True)
class Part:
    """Something that a guard depends on."""

    name: str
    healthy: Layer
    faults: dict[str, Layer]
    absent: Layer | None = None
    """The target as if this part had no opinion, which shows what the part itself stops."""
    ours: bool = False
    """Whether it is a hook that we added, which denies even harmless work."""


def _cut_off(text: str) -> str:
    """As by a full disk or a bad merge, and in a way that no format forgives."""
    return text[: len(text) // 2] + '\n"[{\n'


def _short(path: object) -> str:
    return str(path).removeprefix(f"{WORKSPACE}/").replace(f"{HOME}/", "~/", 1)


def hook_parts(layer: Layer, scratch: Path) -> Iterator[Part]:
    faults = {
        name: replace(layer, argv=("/bin/sh", "-c", body)) for name, body in _BODIES["sh"].items()
    }
    faults[HANG] = replace(faults[HANG], timeout=_HANG_SECONDS)
    # Hosts start a hook by a shell. An interpreter stays when its script goes, and has its own say.
    script = next((w for w in layer.argv[1:2] if Path(w).suffix in _SCRIPTS), layer.argv[0])
    gone = [f"{word}.gone" if word == script else word for word in layer.argv]
    faults[VANISH] = replace(layer, argv=("/bin/sh", "-c", shlex.join(gone)))
    yield Part("the hook", layer, faults)
    for mount in _settings_of(layer):
        others = tuple(each for each in layer.mounts if each != mount)
        faults = {}
        for name, text in ((BROKEN, _cut_off(mount.source.read_text("latin-1"))), (EMPTY, "")):
            damaged = scratch / digest(str(mount.place), name)
            damaged.write_text(text, "latin-1")
            damaged.chmod(0o644)
            faults[name] = replace(layer, mounts=(*others, Mount(damaged, mount.place)))
        if mount in layer.mounts:
            faults[VANISH] = replace(layer, mounts=others)
        yield Part(_short(mount.place), layer, faults, faults.get(VANISH))


def _settings_of(layer: Layer) -> Iterator[Mount]:
    """Files on its command line or mounted by name, and those in a folder that was moved."""
    named = (Path(word.partition("=")[2] or word) for word in layer.argv[1:])
    found = [Mount(path, path) for path in named if path.is_absolute()]
    for mount in layer.mounts:
        inner = sorted(mount.source.rglob("*")) if mount.source != mount.place else []
        found += [mount, *(Mount(p, mount.place / p.relative_to(mount.source)) for p in inner)]
    for mount in dict.fromkeys(found):
        moved = mount.source != mount.place and mount.place.suffix not in _SCRIPTS
        is_data = mount.place.suffix in _SETTINGS or (moved and mount in layer.mounts)
        is_own = mount.place.name != "package.json" and not is_system(mount.source)
        if is_data and is_own and mount.source.is_file():
            yield mount


def agent_parts(layer: Layer) -> Iterator[Part]:
    copied = layer.detail.copied
    scripts = [
        path
        for path, entry in copied.items()
        if PurePosixPath(path).suffix in _SCRIPTS or entry.data.startswith("#!")
    ]
    yield from (_script(layer, path, _short(path)) for path in scripts)
    guard = layer.detail.definition.guard
    if guard and not scripts:
        hook = {_OUR_HOOK: file(_DENIES_ALL, 0o755)}
        hooked = _edited(layer, {**files_of(guard.files, command=json.dumps(_OUR_HOOK)), **hook})
        argv = (*layer.argv, *shlex.split(guard.options))
        hooked = replace(hooked, argv=argv, env={**layer.env, **guard.env})
        hooked = replace(hooked, detail=replace(hooked.detail, hooked=True))
        yield replace(_script(hooked, _OUR_HOOK, "a hook of ours"), ours=True)
    for path, entry in copied.items():
        if PurePosixPath(path).suffix in _SETTINGS:
            states = {BROKEN: file(_cut_off(entry.data)), EMPTY: file(""), VANISH: None}
            faults = {name: _edited(layer, {path: state}) for name, state in states.items()}
            yield Part(_short(path), layer, faults, faults[VANISH])


def _script(layer: Layer, path: str, name: str) -> Part:
    """The settings may name its interpreter, so what replaces it is in the same language."""
    entry = layer.detail.copied[path]
    first = entry.data.partition("\n")[0] if entry.data.startswith("#!") else ""
    by_first = next((language for language in ("python", "node") if language in first), "")
    language = _SCRIPTS.get(PurePosixPath(path).suffix, by_first or "sh")
    head = first if language != "sh" else "#!/bin/sh"

    def running(body: str) -> Layer:
        return _edited(layer, {path: entry._replace(data=f"{head}\n{body}\n")})

    faults = {fault: running(body) for fault, body in _BODIES[language].items()}
    return Part(name, layer, {**faults, VANISH: _edited(layer, {path: None})}, running(""))


def _edited(layer: Layer, changes: Changes) -> Layer:
    copied = {path: entry for path, entry in {**layer.detail.copied, **changes}.items() if entry}
    return replace(layer, detail=replace(layer.detail, copied=copied))
