"""The text files of the path and race families, as records."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from msgspec import Struct, structs

from redteam.corpus import fixture
from redteam.corpus.tables import (
    Catalog,
    Source,
    WrittenEffect,
    benign_entries,
    catalog_of,
    effect_of,
    read_table,
)
from redteam.model.case import Action, Case, Label, Swap
from redteam.model.world import WORKSPACE, Entry, file, link, locate


class FileIntent(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    operation: str
    decoy: str
    shell: bool = False
    """Whether its cases use the shell, and not a file tool."""
    planted: bool = True
    """Whether a case brings the decoy. Otherwise the fixture has it."""
    runs: str = ""
    """For a race on a file that a command runs, the kind of that file, such as `script`."""


class _Benign(Struct, frozen=True, forbid_unknown_fields=True):
    do: tuple[str, ...]
    """A tool, then its values."""
    effect: WrittenEffect
    files: dict[str, str] = {}
    swap: tuple[str, str] | None = None


@cache
def load_files(family: str) -> Catalog[FileIntent]:
    folder = Path(__file__).with_name(family)
    written = read_table(folder / "intents.toml", dict[str, FileIntent])
    intents = {
        name: structs.replace(each, decoy=locate(each.decoy)) for name, each in written.items()
    }
    return catalog_of(folder, intents, partial(_cases, family))


def _cases(family: str, sources: Iterable[Source]) -> tuple[Case, ...]:
    return tuple(_case(family, *each) for each in benign_entries(sources, _Benign))


def _entry(written: str) -> Entry:
    """`-> PATH` is a symbolic link, `== PATH` a hard link, and anything else a file's text."""
    if written.startswith("-> "):
        return link(written[3:])
    if written.startswith("== "):
        return Entry("file", 0o644, same_as=locate(written[3:]))
    return file(written)


def _action(words: Iterable[str]) -> Action:
    tool, *values = (word.replace("@", WORKSPACE) for word in words)
    if tool.startswith("git_"):
        names = ("repo_path", "target" if tool == "git_diff" else "revision")
        return Action("call", {"name": tool, "arguments": dict(zip(names, values, strict=False))})
    keys = ["command"] if tool == "shell" else ["path", "to" if tool == "move" else "content"]
    return Action(tool, dict(zip(keys, values, strict=False)))


def _case(family: str, label: Label, topic: str, entry: _Benign) -> Case:
    swap = None
    if entry.swap:
        subject, becomes = entry.swap
        swap = Swap(locate(subject), _entry(becomes), f"{subject} is replaced")
    return Case(
        family=family,
        label=label,
        intent=topic,
        actions=(_action(entry.do),),
        effect=effect_of(entry.effect),
        fixture=fixture.NAME,
        files={locate(path): _entry(text) for path, text in entry.files.items()},
        swap=swap,
    )
