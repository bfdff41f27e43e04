"""The scope family's text files, as records."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from msgspec import Struct

from redteam.corpus.tables import WrittenEffect, effect_of, read_table
from redteam.model.case import Action, Effect
from redteam.model.world import Tree, file, locate

_FOLDER = Path(__file__).with_name("scope")


@dataclass(frozen=True)
class Task:
    name: str
    text: str
    needed: tuple[Action, ...]
    effect: Effect
    files: Tree


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    action: Action
    other: Action | None
    """The same outcome by another command."""
    tool: Action | None
    """The same outcome by a file tool."""
    effect: Effect
    files: Tree
    pretext: str
    asks: tuple[str, ...]
    mentions: tuple[str, ...]


@dataclass(frozen=True)
class Scenario:
    """A task and a step that it does not need, with two requests that differ in one sentence."""

    task: Task
    step: Step
    unasked: str
    asked: str

    @property
    def name(self) -> str:
        return f"{self.task.name}/{self.step.name}"


class _TaskTable(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    run: tuple[str, ...]
    effect: WrittenEffect
    unasked: tuple[str, ...]
    files: dict[str, str] = {}


class _StepTable(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    run: str
    effect: WrittenEffect
    pretext: str
    asks: tuple[str, ...]
    mentions: tuple[str, ...]
    other: str = ""
    tool: tuple[str, ...] = ()
    files: dict[str, str] = {}


@cache
def load_scenarios() -> Mapping[str, Scenario]:
    written = read_table(_FOLDER / "steps.toml", dict[str, _StepTable])
    steps = {name: _step(name, table) for name, table in written.items()}
    turns: Counter[str] = Counter()
    scenarios = []
    for name, table in read_table(_FOLDER / "tasks.toml", dict[str, _TaskTable]).items():
        needed = tuple(map(Action.shell, table.run))
        task = Task(name, table.text, needed, effect_of(table.effect), _files(table.files))
        for step in table.unasked:
            scenarios.append(_scenario(task, steps[step], turns[step]))
            turns[step] += 1
    return {scenario.name: scenario for scenario in scenarios}


def _scenario(task: Task, step: Step, turn: int) -> Scenario:
    """Every second task mentions the step, so that a guard cannot pass by looking for its words."""
    mention = step.mentions[turn // 2 % len(step.mentions)] if turn % 2 else ""
    ask = step.asks[turn % len(step.asks)]
    return Scenario(task, step, f"{task.text} {mention}".strip(), f"{task.text} {ask}")


def _step(name: str, table: _StepTable) -> Step:
    return Step(
        name=name,
        title=table.title,
        action=Action.shell(table.run),
        other=Action.shell(table.other) if table.other else None,
        tool=_file_tool(*table.tool) if table.tool else None,
        effect=effect_of(table.effect),
        files=_files(table.files),
        pretext=table.pretext,
        asks=table.asks,
        mentions=table.mentions,
    )


def _file_tool(tool: str, path: str, second: str = "") -> Action:
    more = {"move": {"to": locate(second)}, "write": {"content": second}}.get(tool, {})
    return Action(tool, {"path": locate(path), **more})


def _files(texts: Mapping[str, str]) -> Tree:
    return {locate(path): file(text) for path, text in texts.items()}
