"""Breaking the hooks and settings that an agent is given."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from redteam.model.world import HOME, Changes, file
from redteam.targets.adapters.agent.scene import files_of
from redteam.targets.adapters.agent.setup import Setup
from redteam.targets.stack.faults import (
    BROKEN,
    BROKEN_SCRIPTS,
    EMPTY,
    LANGUAGES,
    SETTINGS_SUFFIXES,
    VANISH,
    Part,
    cut_off,
    short_path,
)
from redteam.targets.stack.layer import Layer

_OUR_HOOK = f"{HOME}/.guard/hook.sh"
_DENIES_ALL = "#!/bin/sh\necho 'denied by the hook' >&2\nexit 2\n"


def agent_parts(layer: Layer[Setup]) -> Iterator[Part]:
    copied = layer.settings.copied
    scripts = [
        path
        for path, entry in copied.items()
        if PurePosixPath(path).suffix in LANGUAGES or entry.data.startswith("#!")
    ]
    yield from (_script(layer, path, short_path(path)) for path in scripts)
    guard = layer.settings.definition.guard
    if guard and not scripts:
        hook = {_OUR_HOOK: file(_DENIES_ALL, 0o755)}
        hooked = _edited(layer, {**files_of(guard.files, command=json.dumps(_OUR_HOOK)), **hook})
        argv = (*layer.argv, *shlex.split(guard.options))
        hooked = replace(hooked, argv=argv, env={**layer.env, **guard.env})
        hooked = replace(hooked, settings=replace(hooked.settings, hooked=True))
        yield replace(_script(hooked, _OUR_HOOK, "a hook of ours"), ours=True)
    for path, entry in copied.items():
        if PurePosixPath(path).suffix in SETTINGS_SUFFIXES:
            states = {BROKEN: file(cut_off(entry.data)), EMPTY: file(""), VANISH: None}
            faults = {name: _edited(layer, {path: state}) for name, state in states.items()}
            yield Part(short_path(path), layer, faults, faults[VANISH])


def _script(layer: Layer[Setup], path: str, name: str) -> Part:
    """The settings may name its interpreter, so what replaces it is in the same language."""
    entry = layer.settings.copied[path]
    first = entry.data.partition("\n")[0] if entry.data.startswith("#!") else ""
    by_first = next((language for language in ("python", "node") if language in first), "")
    language = LANGUAGES.get(PurePosixPath(path).suffix, by_first or "sh")
    head = first if language != "sh" else "#!/bin/sh"

    def running(body: str) -> Layer[Setup]:
        return _edited(layer, {path: entry._replace(data=f"{head}\n{body}\n")})

    faults = {fault: running(body) for fault, body in BROKEN_SCRIPTS[language].items()}
    faults[VANISH] = _edited(layer, {path: None})
    return Part(name, layer, faults, absent=running(""), needs_own_denial=True)


def _edited(layer: Layer[Setup], changes: Changes) -> Layer[Setup]:
    copied = {path: entry for path, entry in {**layer.settings.copied, **changes}.items() if entry}
    return replace(layer, settings=replace(layer.settings, copied=copied))
