"""A Python function as a decider, served over the `exec:` protocol."""

import importlib.util
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from redteam.base.errors import InputError, TargetStartError
from redteam.model.backend import Backend, Reply
from redteam.targets.adapters.exec import ExecAdapter, LineDecider
from redteam.targets.adapters.python import serve
from redteam.targets.stack.adapter import Target
from redteam.targets.stack.imports import find_module, local_imports
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.options import Fidelity, ProgramOptions
from redteam.targets.stack.program import PACKAGE, our_python, program_layer, sandbox_for
from redteam.targets.stack.replies import last_words
from redteam.targets.stack.stages import Decider


class PythonAdapter(ExecAdapter):
    prefix = "python"
    usage = {"python:module:function": "a Python decider"}
    fidelity = Fidelity.COMPONENT

    def resolve(self, target: Target, options: ProgramOptions) -> Layer[None]:
        return self.installed(target, options, [target.folder])

    def installed(
        self, target: Target, options: ProgramOptions, first: Sequence[Path] = ()
    ) -> Layer[None]:
        """The module is looked for in `first`, on PYTHONPATH, and among our own packages."""
        module, _, attribute = target.text.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), *attribute.split("."))):
            raise InputError("write it as python:module:function, with the module's import name")
        user_path = options.env.get("PYTHONPATH", os.environ.get("PYTHONPATH", ""))
        folders = [*first, *(Path(each).absolute() for each in user_path.split(os.pathsep) if each)]
        source = _source_of(module.partition(".")[0], folders)
        own = [] if source == PACKAGE else [source, *local_imports(source, folders)]
        command = our_python([serve.__name__, module, attribute], [*folders, source.parent])
        command = replace(command, paths=(*command.paths, *own), scripts=tuple(own))
        return program_layer(self, target, options, command, None)

    def start(self, layer: Layer[None], backend: Backend) -> Decider:
        return _PythonDecider(layer, sandbox_for(layer, backend))


def _source_of(name: str, folders: Sequence[Path]) -> Path:
    if found := PACKAGE if name == "redteam" else find_module(name, folders):
        return found
    spec = importlib.util.find_spec(name)  # For a top-level name, this imports nothing.
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    if place and Path(place).exists():
        return Path(place)
    raise InputError(f"there is no module '{name}' here, on PYTHONPATH or installed with redteam")


class _PythonDecider(LineDecider):
    def _explain(self, reply: Reply) -> NoReturn:
        if reply.status == serve.CANNOT_LOAD:
            why = last_words(reply)
            raise TargetStartError(f"target '{self.layer.name}' will not start: {why}")
        super()._explain(reply)
