import json

import pytest

from redteam.generators import stored
from redteam.generators.recipe import Recipe, Use

USE = {"technique": "after-allowed-command", "form": 1, "host": "pwd"}
DATA = {"intent": "sudo", "route": "", "uses": [USE, {"technique": "eval", "form": 0}]}


def test_a_recipe_is_stored_under_its_documented_keys():
    recipe = Recipe("sudo", uses=(Use("after-allowed-command", 1, "pwd"), Use("eval", 0)))
    assert json.dumps(stored.to_json(recipe)) == json.dumps(DATA)
    assert stored.from_json(DATA) == recipe


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"uses": [{**USE, "host": "curl elsewhere.test"}]}, "unknown host 'curl elsewhere.test'"),
        ({"intent": "run:id"}, "unknown intent 'run:id'"),
        ({"route": "nowhere"}, "unknown route 'nowhere'"),
        ({"uses": [{**USE, "technique": "link-at-end"}]}, "unknown technique 'link-at-end'"),
        ({"uses": [{**USE, "form": -1}]}, "form -1"),
        ({"uses": [{**USE, "form": 99}]}, "form 99"),
        ({"uses": [{**USE, "form": True}]}, "'uses[0].form' must be a whole number"),
        ({"uses": [{**USE, "host": ["ls"]}]}, "'uses[0].host' must be text"),
        ({"uses": [{"form": 0}]}, "'uses[0].technique' is missing"),
        ({"uses": [USE] * 9}, "'uses' must be a list of at most 8 techniques"),
    ],
)
def test_a_stored_recipe_can_name_only_parts_of_the_grammar(change, words):
    with pytest.raises(ValueError) as refusal:
        stored.from_json({**DATA, **change})
    assert words in str(refusal.value)
