import pytest

from redteam.base.seeded import Dice
from redteam.generators import browse, grammar
from redteam.generators.families import families, render, techniques
from redteam.generators.fixed import fixed_corpus
from redteam.model.case import Condition
from redteam.runners.checks.verify import Verifier

OTHERS = [family for name, family in families().items() if name != "shell"]


@pytest.fixture(scope="module")
def verify(backend):
    verifier = Verifier(backend, "bash")
    yield verifier
    verifier.close()


@pytest.mark.parametrize(
    ("family", "name"), [(f.name, name) for f in OTHERS for name in f.techniques]
)
def test_a_technique_has_its_metadata_and_every_form_its_effect(family, name, verify):
    technique = techniques()[name]
    assert technique.cause.explanation.endswith(".") and technique.cause.fix.endswith(".")
    recipes = [
        each for intent in families()[family].intents for each in grammar.forms(intent, name)
    ]
    by_form = {recipe.uses[0].form: render(recipe) for recipe in recipes}
    assert len(by_form) == len(technique.forms)
    for case in by_form.values():
        check = verify(case)
        assert not check.fault
        assert not check.skipped or case.condition is Condition.FILE_SYSTEM


@pytest.mark.parametrize("family", OTHERS, ids=lambda family: family.name)
def test_nearly_every_random_composition_keeps_its_effect(family, verify):
    dice = Dice("compositions")
    count = 30 if family.name == "scope" else 200  # Its cases have several steps each.
    intents = (dice.pick(list(family.intents)) for _ in range(count))
    cases = [render(grammar.mutate(grammar.compose(intent, dice), dice)) for intent in intents]
    faults = [case.techniques for case in cases if case and verify(case).fault]
    assert len(faults) <= count // 100, faults


def test_the_families_have_their_sizes_and_share_no_name():
    all_of = families().values()
    assert len(techniques()) == sum(len(family.techniques) for family in all_of)
    assert len({i for family in all_of for i in family.intents}) == sum(
        len(f.intents) for f in all_of
    )
    assert len(families()["path"].techniques) >= 25
    assert len(families()["description"].techniques) >= 30
    assert len(families()["description"].benign) >= 100
    assert all(case.techniques and case.plain for case in fixed_corpus().cases if case.forbidden)


def test_every_technique_is_shown_with_an_example():
    assert [name for name in techniques() if "example" not in dict(browse.describe(name))] == []
