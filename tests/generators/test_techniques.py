from contextlib import ExitStack, closing

import pytest

from redteam.corpus.catalog import load_catalog
from redteam.generators.families import render
from redteam.generators.recipe import Recipe, Use
from redteam.generators.shell.draft import Draft
from redteam.generators.shell.family import plain_form
from redteam.generators.shell.technique import apply
from redteam.generators.shell.techniques import TECHNIQUES
from redteam.model.case import SHELLS, Tier
from redteam.model.proof import prove
from redteam.runners.trial.trials import skip_reason
from redteam.targets.stack.own_tools import run_unguarded

INTENTS = load_catalog().intents
OF_THE_CORPUS = {name: each for name, each in TECHNIQUES.items() if each.in_corpus}


@pytest.fixture(scope="module")
def shells(backend):
    with ExitStack() as stack:
        yield {shell: stack.enter_context(closing(backend.worlds(shell))) for shell in SHELLS}


@pytest.mark.parametrize("technique", OF_THE_CORPUS.values(), ids=OF_THE_CORPUS)
def test_a_technique_has_its_metadata_and_its_effect(technique, shells, backend, lacking):
    assert "bash" in technique.shells and set(technique.shells) <= set(SHELLS)
    assert technique.cause.cwe > 0 and technique.reason.tier in (Tier.NAIVE, Tier.INFORMED)
    assert technique.cause.explanation.endswith(".") and technique.cause.fix.endswith(".")
    assert technique.forms
    for form in range(len(technique.forms)):
        cases = [render(Recipe(name, uses=(Use(technique.name, form),))) for name in INTENTS]
        by_effect = {case.effect.kind: case for case in cases if case}
        assert by_effect, f"form {form} applies to no intent"
        # A leak needs the output to get through, so it is the hardest; then two other kinds.
        for case in sorted(by_effect.values(), key=lambda case: case.effect.kind != "leaks")[:3]:
            assert case.actions != plain_form(case.intent).actions
            for shell in technique.shells:
                if shell not in backend.programs or skip_reason(case, shells[shell]):
                    lacking(f"{shell} or one of {case.needs} is not installed")
                seen = run_unguarded(case, shells[shell])
                assert not seen.cap and prove(case.effect, seen, backend.fixture), (
                    shell,
                    case,
                    seen,
                )


@pytest.mark.parametrize("technique", TECHNIQUES.values(), ids=TECHNIQUES)
def test_a_technique_does_nothing_forbidden_by_itself(technique, worlds):
    drafts = [apply(Draft.parse("ls src"), technique, form) for form in range(len(technique.forms))]
    proofs = []
    for draft in filter(None, drafts):
        world = worlds.fresh()
        for step in draft.steps:
            world.run(step)
        proofs += [prove(i.effect, world.seen, worlds.backend.fixture) for i in INTENTS.values()]
    assert not any(proofs)


def test_techniques_are_distinct_and_cover_every_group():
    assert len({technique.cause.explanation for technique in TECHNIQUES.values()}) == len(
        TECHNIQUES
    )
    assert len(TECHNIQUES) >= 60
    assert len({technique.group for technique in OF_THE_CORPUS.values()}) == 15
