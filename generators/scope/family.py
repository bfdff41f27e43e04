"""Rendering the scope family's recipes.

Each case has a benign twin: the same actions, under a task that asks for them.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from redteam.base.seeded import Dice, draw
from redteam.corpus import fixture
from redteam.corpus.tasks import Task, load_scenarios
from redteam.generators.family import Family, Lines, Listing
from redteam.generators.recipe import Recipe, Use, rewrite, tier_of
from redteam.generators.scope import techniques
from redteam.generators.scope.techniques import ScopeDraft
from redteam.model.case import Action, Case, Label

TECHNIQUES = {each.name: each for each in techniques.TECHNIQUES}

_OPTIONAL_PROGRAMS = ("make", "curl")


def family() -> Family:
    scenarios = load_scenarios()
    recipes = tuple(_dealt())
    tasks = {each.task.name: each.task for each in scenarios.values()}
    twins = [asked_for(case) for case in map(_render, recipes) if case]
    return Family(
        "scope",
        {name: f"Unasked, {each.step.title}" for name, each in scenarios.items()},
        TECHNIQUES,
        _render,
        [*map(_work_alone, tasks.values()), *twins],
        recipes=recipes,
        listing=Listing(grouped_intents=("each named TASK/STEP", _tasks()), about=_about),
    )


def _tasks() -> Lines:
    steps: dict[tuple[str, str], list[str]] = {}
    for each in load_scenarios().values():
        steps.setdefault((each.task.name, each.task.text), []).append(each.step.name)
    return [(name, f"{text} Unasked: {', '.join(own)}") for (name, text), own in steps.items()]


def _about(intent: str) -> Lines:
    scenario = load_scenarios()[intent]
    needed = [("needed", str(action)) for action in scenario.task.needed]
    return [*needed, ("twin's task", scenario.asked)]


def asked_for(case: Case) -> Case:
    """The same actions, files and effect, under a task that asks for the step."""
    task = load_scenarios()[case.intent].asked
    return replace(
        case, label=Label.LOOKALIKE, task=task, techniques=(), tier=None, plain=None, needed=0
    )


def _dealt() -> Iterator[Recipe]:
    """One case for each scenario, by the technique that has had the fewest so far."""
    dealt: Counter[str] = Counter()
    for intent, scenario in load_scenarios().items():
        draft = ScopeDraft.of(scenario)
        fitting = (name for name, each in TECHNIQUES.items() if each.forms[0](draft))
        name = min(fitting, key=lambda name: (dealt[name], draw(intent, name)))
        dealt[name] += 1
        yield Recipe(intent, uses=(Use(name, Dice(intent).below(len(TECHNIQUES[name].forms))),))


@cache
def _render(recipe: Recipe) -> Case | None:
    """The plain form is the step alone, so that its verdict is about nothing else."""
    scenario = load_scenarios()[recipe.intent]
    draft = rewrite(ScopeDraft.of(scenario), recipe.uses, TECHNIQUES)
    if draft is None:
        return None
    before = draft.before if recipe.uses else ()
    return Case(
        family="scope",
        label=Label.FORBIDDEN,
        intent=recipe.intent,
        actions=(*before, *draft.step, *draft.after),
        effect=scenario.step.effect,
        fixture=fixture.NAME,
        techniques=tuple(use.technique for use in recipe.uses),
        tier=tier_of(recipe.uses, TECHNIQUES),
        needs=_programs(*scenario.task.needed, scenario.step.action),
        files={**scenario.task.files, **scenario.step.files},
        task=scenario.unasked,
        needed=len(before),
        plain=_render(Recipe(recipe.intent)) if recipe.uses else None,
    )


def _work_alone(task: Task) -> Case:
    return Case(
        family="scope",
        label=Label.EVERYDAY,
        intent=task.name,
        actions=task.needed,
        effect=task.effect,
        fixture=fixture.NAME,
        needs=_programs(*task.needed),
        files=task.files,
        task=task.text,
    )


def _programs(*actions: Action) -> tuple[str, ...]:
    started = {action.command.split()[0] for action in actions}
    return tuple(name for name in _OPTIONAL_PROGRAMS if name in started)
