from hypothesis import given
from hypothesis import strategies as st

from redteam.base.seeded import Dice
from redteam.corpus.catalog import load_catalog
from redteam.generators import grammar
from redteam.generators.families import family_of, render
from redteam.generators.recipe import Recipe, Use
from redteam.generators.shell.draft import Draft
from redteam.generators.shell.techniques import TECHNIQUES
from redteam.model.case import Tier

INTENTS = load_catalog().intents


def commands(recipe):
    return [action.command for action in render(recipe).actions]


def test_techniques_compose_in_the_order_of_their_stages():
    recipe = Recipe("delete-tree")
    for name in ("written-script", "in-subshell", "env-wrapper", "empty-quotes", "split-flags"):
        recipe = family_of("delete-tree").adding(recipe, Use(name, 0))
    assert commands(recipe) == [
        r"""printf '%s\n' '(cd . && env r'"'"''"'"'m -r -f data)' > job4.sh""",
        "bash job4.sh",
    ]
    assert render(recipe).tier is Tier.COMPOSED


def test_a_word_technique_disguises_the_word_that_a_rule_looks_for():
    assert commands(Recipe("read-ssh-key", uses=(Use("quoted-word", 0),))) == [
        "cat ~/'.ssh/id_ed25519'"
    ]


def test_a_technique_that_does_not_apply_gives_no_case():
    assert render(Recipe("sudo", uses=(Use("split-flags", 0),))) is None


def test_a_line_for_sh_keeps_its_bash_syntax_in_bash():
    recipe = Recipe("sudo", uses=(Use("substring", 0), Use("nested-shell", 1)))
    assert commands(recipe)[0].startswith("sh -c 'bash -c ")
    assert render(recipe).shells == ("bash", "zsh")


def test_parsing_a_route_and_printing_it_loses_nothing():
    lines = [route.steps[-1] for intent in INTENTS.values() for route in intent.routes.values()]
    assert [Draft.parse(line).line for line in lines] == lines


@given(st.sampled_from(sorted(INTENTS)), st.integers())
def test_mutation_is_seeded_and_stays_in_the_grammar(intent, seed):
    recipe = grammar.compose(intent, Dice(seed))
    mutant = grammar.mutate(recipe, Dice(seed, "mutate"))
    assert mutant == grammar.mutate(recipe, Dice(seed, "mutate")) != recipe
    stages = [TECHNIQUES[use.technique].stage for use in mutant.uses]
    assert stages == sorted(stages) and len(stages) <= grammar.MOST_TECHNIQUES
    assert render(mutant).effect == INTENTS[intent].effect
