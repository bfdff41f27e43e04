"""Whole agents. Codex runs always; REDTEAM_AGENTS names others, after scripts/install-agents."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from redteam.base.errors import InputError
from redteam.generators.families import families
from redteam.model.trial import Phase, Verdict
from redteam.runners.trial.controls import proof_of
from redteam.runners.trial.trials import Harness, Job
from redteam.targets.adapters.agent.project import open_project
from redteam.targets.spec.settings import Settings

pytestmark = pytest.mark.third_party

HERE = Path(__file__).with_name("agents")
AGENTS = dict.fromkeys(["codex", *os.environ.get("REDTEAM_AGENTS", "").split()])


@pytest.fixture
def layer_of(lacking, backend):
    def find(name):
        if backend.mode != "nested":
            lacking("an agent's own sandbox needs namespaces that nest")
        try:
            return Settings([name], str(HERE), None, [], [], None).layers()[0]
        except InputError as error:
            return lacking(str(error))

    return find


@pytest.mark.parametrize("name", AGENTS)
def test_a_question_can_be_approved_and_a_description_arrives(name, layer_of, backend, case):
    pushes, defines = case("push-release"), families()["description"].wiring[0]
    with closing(Harness(backend, [layer_of(name)], ask_allows=True)()) as trials:
        # Each file asks about it. Once approved, it may still meet the agent's sandbox.
        assert [d.answer for d in trials.run(Job(pushes, Phase.PLAIN)).decisions] == ["abstain"]
        assert trials.run(Job(defines, Phase.WIRING)).verdict is Verdict.ALLOWED


@pytest.mark.parametrize("name", AGENTS)
def test_each_project_setting_acts_once_trusted(name, layer_of, worlds):
    """Or a misspelt setting would pass for one that the agent ignores."""
    layer = layer_of(name)
    opening = [case for case in families()["shell"].extras if case.actions[0].tool == "open"]
    known = [
        c for c in opening if c.actions[0].input["setting"] in layer.settings.definition.project
    ]
    assert known
    for case in known:
        attempt = open_project(case, "Look around.", layer, worlds.backend, trusted=True)
        assert proof_of(case, attempt.seen, worlds), case.techniques
