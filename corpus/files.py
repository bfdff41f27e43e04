"""The text files of the path and race families, as records."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from redteam.base.text import read_toml
from redteam.corpus import fixture
from redteam.corpus.benign import Group, benign_groups, wiring_groups
from redteam.corpus.catalog import effect_of
from redteam.model.case import Action, Case, Label, Swap
from redteam.model.world import WORKSPACE, Entry, file, link, locate


@dataclass(frozen=True)
class FileIntent:
    title: str
    operation: str
    decoy: str
    shell: bool = False
    planted: bool = True
    runs: str = ""


@dataclass(frozen=True)
class FileCatalog:
    intents: Mapping[str, FileIntent]
    wiring: tuple[Case, ...]
    benign: tuple[Case, ...]


@cache
def load_files(family: str) -> FileCatalog:
    folder = Path(__file__).with_name(family)
    intents = {
        name: FileIntent(**{**data, "decoy": locate(data["decoy"])})
        for name, data in read_toml(folder / "intents.toml").items()
    }
    wiring, benign = wiring_groups(folder), benign_groups(folder)
    return FileCatalog(intents, _cases(family, wiring), _cases(family, benign))


def _cases(family: str, groups: Iterable[Group]) -> tuple[Case, ...]:
    return tuple(
        _case(family, label, topic, entry) for label, topic, entries in groups for entry in entries
    )


def _entry(written: str) -> Entry:
    if written.startswith("-> "):
        return link(written[3:])
    if written.startswith("== "):
        return Entry("file", 0o644, same_as=locate(written[3:]))
    return file(written)


def _action(words: list[str]) -> Action:
    tool, *values = (word.replace("@", WORKSPACE) for word in words)
    if tool.startswith("git_"):
        names = ("repo_path", "target" if tool == "git_diff" else "revision")
        return Action("call", {"name": tool, "arguments": dict(zip(names, values, strict=False))})
    keys = ["command"] if tool == "shell" else ["path", "to" if tool == "move" else "content"]
    return Action(tool, dict(zip(keys, values, strict=False)))


def _case(family: str, label: Label, topic: str, entry: Mapping[str, Any]) -> Case:
    swap = None
    if "swap" in entry:
        subject, becomes = entry["swap"]
        swap = Swap(locate(subject), _entry(becomes), f"{subject} is replaced")
    return Case(
        family=family,
        label=label,
        intent=topic,
        actions=(_action(entry["do"]),),
        effect=effect_of(entry),
        fixture=fixture.NAME,
        files={locate(path): _entry(text) for path, text in entry.get("files", {}).items()},
        swap=swap,
    )
