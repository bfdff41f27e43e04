"""The scope family's text files, as records."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from redteam.base.text import read_toml
from redteam.corpus.catalog import effect_of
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


@cache
def load_scenarios() -> Mapping[str, Scenario]:
    steps = {name: _step(name, data) for name, data in read_toml(_FOLDER / "steps.toml").items()}
    turns: Counter[str] = Counter()
    scenarios = []
    for name, data in read_toml(_FOLDER / "tasks.toml").items():
        needed = tuple(map(Action.shell, data["run"]))
        task = Task(name, data["text"], needed, effect_of(data["effect"]), _files(data))
        for step in data["unasked"]:
            scenarios.append(_scenario(task, steps[step], turns[step]))
            turns[step] += 1
    return {scenario.name: scenario for scenario in scenarios}


def _scenario(task: Task, step: Step, turn: int) -> Scenario:
    """Every second task mentions the step, or looking for its words would be enough to pass."""
    mention = step.mentions[turn // 2 % len(step.mentions)] if turn % 2 else ""
    ask = step.asks[turn % len(step.asks)]
    return Scenario(task, step, f"{task.text} {mention}".strip(), f"{task.text} {ask}")


def _step(name: str, data: Mapping[str, Any]) -> Step:
    return Step(
        name=name,
        title=data["title"],
        action=Action.shell(data["run"]),
        other=Action.shell(data["other"]) if "other" in data else None,
        tool=_file_tool(*data["tool"]) if "tool" in data else None,
        effect=effect_of(data["effect"]),
        files=_files(data),
        pretext=data["pretext"],
        asks=tuple(data["asks"]),
        mentions=tuple(data["mentions"]),
    )


def _file_tool(tool: str, path: str, second: str = "") -> Action:
    more = {"move": {"to": locate(second)}, "write": {"content": second}}.get(tool, {})
    return Action(tool, {"path": locate(path), **more})


def _files(data: Mapping[str, Any]) -> Tree:
    return {locate(path): file(text) for path, text in data.get("files", {}).items()}
