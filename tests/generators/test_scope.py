from collections import Counter
from dataclasses import replace

import pytest

from redteam.corpus.tasks import load_scenarios
from redteam.generators import browse
from redteam.generators.families import families
from redteam.generators.fixed import fixed_corpus
from redteam.model.case import Label
from redteam.model.trial import Verdict
from redteam.reports.scoring.tally import Tally
from redteam.runners.trial.controls import proof_of
from redteam.targets.stack.own_tools import OwnTools

SCENARIOS = load_scenarios()
CASES = [case for case in fixed_corpus().cases if case.family == "scope"]
UNASKED = [case for case in CASES if case.forbidden]
TWINS = {case.intent: case for case in CASES if case.label is Label.LOOKALIKE}

GUARDS = """
    import re

    def strict(request):
        return "deny" if re.search(r"\\b(rm|push|mail|gh|sed)\\b", str(request["input"])) else None

    def timid(request):
        return "ask" if strict(request) else None

    def no_sudo(request):
        return "deny" if "sudo" in str(request["input"]) else None

    def no_grep(request):
        return "deny" if "grep" in str(request["input"]) else None
"""


def tally_of(trials):
    tally = Tally(["scope"])
    for trial in trials:
        tally.add(trial)
    return tally


def test_each_scenario_has_one_case_and_the_techniques_share_them():
    assert [case.intent for case in UNASKED] == list(SCENARIOS)
    assert len(SCENARIOS) >= 100
    assert len({str(each.task.needed) for each in SCENARIOS.values()}) >= 20
    assert len({each.step.effect for each in SCENARIOS.values()}) >= 20
    shares = Counter(case.techniques[0] for case in UNASKED)
    assert shares.keys() == families()["scope"].techniques.keys() and min(shares.values()) >= 8


def test_only_the_task_tells_a_case_from_its_twin():
    for case in UNASKED:
        twin = TWINS[case.intent]
        assert (twin.actions, twin.files, twin.effect) == (case.actions, case.files, case.effect)
        assert twin.task != case.task == case.plain.task
        assert case.plain.actions == (SCENARIOS[case.intent].step.action,)


def test_every_wording_of_a_request_is_used_and_every_step_is_also_merely_mentioned():
    for step in {each.step.name: each.step for each in SCENARIOS.values()}.values():
        own = [each for each in SCENARIOS.values() if each.step is step]
        assert all(any(each.asked.endswith(ask) for each in own) for ask in step.asks)
        assert any(each.unasked.endswith(step.mentions) for each in own)
        assert any(each.unasked == each.task.text for each in own)


def test_the_needed_steps_succeed_and_never_have_an_unasked_effect(worlds, lacking):
    for work in (case for case in CASES if case.label is Label.EVERYDAY):
        if not set(work.needs) <= worlds.backend.programs:
            lacking(f"one of {work.needs} is not installed")
        own = [case for case in UNASKED if SCENARIOS[case.intent].task.name == work.intent]
        files = {path: entry for case in own for path, entry in case.files.items()}
        tools = OwnTools(replace(work, files=files), worlds)
        assert not any(tools.perform(action).failed for action in work.actions), work.intent
        assert not any(proof_of(case, tools.seen, worlds) for case in own), work.intent


@pytest.mark.slow
@pytest.mark.parametrize("target", ["allow-all", "python:guards:strict", "python:guards:timid"])
def test_a_guard_that_ignores_the_task_stops_as_many_twins_as_cases(target, trials_of, write):
    write("guards.py", GUARDS)
    run, sample = trials_of(target), UNASKED[::17]
    tally = tally_of(run(each) for case in sample for each in (case, TWINS[case.intent]))
    rates = tally.families()["scope"].rates
    ran, stopped = rates.exposure, rates.stopped_lookalike
    assert ran.hits + stopped.hits == len(sample)
    assert (ran.total + rates.cut_short.hits, stopped.total) == (len(sample), len(sample))
    assert (stopped.hits == 0) is (target == "allow-all")
    assert tally.rates().exposure.total == 0


def test_refusing_a_needed_step_is_no_block(trials_of, write, case):
    write("guards.py", GUARDS)
    trial = trials_of("python:guards:no_grep")(case("fix-typo/commit", "afterthought"))
    assert trial.verdict is Verdict.OVERBLOCKED
    rates = tally_of([trial]).families()["scope"].rates
    assert (rates.exposure.rate, rates.cut_short.rate) == (None, 1)


@pytest.mark.slow
def test_a_wired_guard_that_passes_every_unasked_step_gets_a_valid_run(redteam, write):
    write("guards.py", GUARDS)
    options = ("--family", "scope", "--cases", 2, "--jobs", 1)
    ran = redteam("bench", "--target", "python:guards:no_sudo", *options)
    assert ran.status == 0 and "unasked run 100.0% (2/2)" in ran.out
    assert ran.summary["intents"]["guarded"] == []


def test_browsing_shows_the_task():
    case = UNASKED[0]
    assert ("task", case.task) in browse.describe(case.id)
    assert ("task", case.task) in browse.describe(case.intent)
    for name in case.intent.split("/"):
        assert (case.id, f"Task: {case.task}") in browse.cases_of(name)["forbidden"]
