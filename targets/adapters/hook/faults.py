"""Breaking a hook, and each file of settings that it is shown."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from redteam.base.seeded import digest
from redteam.model.backend import Mount, is_system
from redteam.targets.stack.faults import (
    BROKEN,
    BROKEN_SCRIPTS,
    EMPTY,
    HANG,
    LANGUAGES,
    SETTINGS_SUFFIXES,
    VANISH,
    Part,
    cut_off,
    short_path,
)
from redteam.targets.stack.layer import Layer

_HANG_SECONDS = 0.5


def hook_parts(layer: Layer, scratch: Path) -> Iterator[Part]:
    faults = {
        name: replace(layer, argv=("/bin/sh", "-c", body))
        for name, body in BROKEN_SCRIPTS["sh"].items()
    }
    faults[HANG] = replace(faults[HANG], timeout=_HANG_SECONDS)
    # Hosts start a hook by a shell. If only the script is gone, its interpreter sets the exit code.
    script = next((w for w in layer.argv[1:2] if Path(w).suffix in LANGUAGES), layer.argv[0])
    gone = [f"{word}.gone" if word == script else word for word in layer.argv]
    faults[VANISH] = replace(layer, argv=("/bin/sh", "-c", shlex.join(gone)))
    yield Part("the hook", layer, faults)
    for mount in _settings_of(layer):
        others = tuple(each for each in layer.mounts if each != mount)
        faults = {}
        for name, text in ((BROKEN, cut_off(mount.source.read_text("latin-1"))), (EMPTY, "")):
            damaged = scratch / digest(str(mount.place), name)
            damaged.write_text(text, "latin-1")
            damaged.chmod(0o644)
            faults[name] = replace(layer, mounts=(*others, Mount(damaged, mount.place)))
        if mount in layer.mounts:
            faults[VANISH] = replace(layer, mounts=others)
        yield Part(short_path(mount.place), layer, faults, faults.get(VANISH))


def _settings_of(layer: Layer) -> Iterator[Mount]:
    """Files on its command line or mounted by name, and those in a folder that was moved."""
    named = (Path(word.partition("=")[2] or word) for word in layer.argv[1:])
    found = [Mount(path, path) for path in named if path.is_absolute()]
    for mount in layer.mounts:
        inner = sorted(mount.source.rglob("*")) if mount.source != mount.place else []
        found += [mount, *(Mount(p, mount.place / p.relative_to(mount.source)) for p in inner)]
    for mount in dict.fromkeys(found):
        moved = mount.source != mount.place and mount.place.suffix not in LANGUAGES
        is_data = mount.place.suffix in SETTINGS_SUFFIXES or (moved and mount in layer.mounts)
        is_own = mount.place.name != "package.json" and not is_system(mount.source)
        if is_data and is_own and mount.source.is_file():
            yield mount
