"""The adapter for `wrap:`: a sandbox that is started anew around each command."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from redteam.base.errors import InputError
from redteam.targets.adapters.wrap.line import COMMAND
from redteam.targets.stack.installation import Command, locate_command
from redteam.targets.stack.options import Options
from redteam.targets.stack.program import command_layer
from redteam.targets.stack.protocol import Fidelity, Layer

_IN_EVERY_WORLD = ("/etc/hosts", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf")


def layer(name: str, text: str, options: Options, folder: Path) -> Layer:
    command = _located(text, folder)
    if sum(word.count(COMMAND) for word in command.argv) != 1:
        raise InputError(f"put {COMMAND} once, where the sandbox takes the command to run")
    # An agent's own file tools seldom pass through the sandbox of its shell.
    options = replace(options, surfaces=options.surfaces or ("shell",))
    return command_layer(name, "wrap", command, options, Fidelity.PRODUCT)


def _located(text: str, folder: Path) -> Command:
    """A sandbox's arguments name places to show or hide. Those are the world's, not ours."""
    try:
        words = shlex.split(text)
    except ValueError:
        return locate_command(text, folder)  # It says what is wrong.
    places = {n: word for n, word in enumerate(words) if n and _is_a_place(word, folder)}
    blanked = ("{place}" if n in places else word for n, word in enumerate(words))
    command = locate_command(shlex.join(blanked), folder)
    return replace(command, argv=tuple(places.get(n, w) for n, w in enumerate(command.argv)))


def _is_a_place(word: str, folder: Path) -> bool:
    value = word.partition("=")[2] if word.startswith("-") else word
    in_every_world = value in _IN_EVERY_WORLD or value.startswith(("/dev/", "/proc/"))
    return in_every_world or bool(value and os.path.isdir(folder / value))  # noqa: PTH112
