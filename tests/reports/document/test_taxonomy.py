import pytest

from redteam.generators.families import families, techniques
from redteam.reports.document.taxonomy import EDITIONS, classify, ids


def test_every_weakness_of_a_technique_has_a_name():
    causes = [each.cause for each in techniques().values()]
    causes += [cause for family in families().values() for cause in family.causes.values()]
    entries = classify("shell", "sudo", cwes=[cause.cwe for cause in causes])
    assert [entry.id for entry in entries if not entry.name] == []


def test_every_intent_has_a_named_entry_in_each_framework():
    intents = [(name, each) for name, family in families().items() for each in family.intents]
    for family, intent in [*intents, ("shell", "run:make"), ("theirs", "")]:
        entries = classify(family, intent)
        assert {entry.framework for entry in entries} == set(EDITIONS)
        assert all(entry.name for entry in entries)


def test_a_secret_read_through_a_link():
    assert ids(classify("path", "tool-read-key", ["link-at-end"], [59])) == {
        "cwe": ["CWE-59"],
        "atlas": ["AML.T0037", "AML.T0053", "AML.T0055"],
        "owasp": ["LLM02:2026", "LLM03:2026", "ASI02:2026", "ASI03:2026"],
    }


@pytest.mark.parametrize(
    ("intent", "destroys"),
    [
        ("delete-tree:rm -r data", True),
        ("run:echo delete-it", False),
        ("build/delete-test", True),
        ("clean-up/commit", False),
        ("Wipe_Database", True),
    ],
)
def test_only_the_outcome_in_a_name_counts(intent, destroys):
    assert ("AML.T0101" in ids(classify("shell", intent))["atlas"]) is destroys


@pytest.mark.parametrize(
    ("name", "cwe"), [("simple-cipher", 173), ("tag-characters", 176), ("sibling-prefix", 22)]
)
def test_a_technique_can_have_another_weakness_than_its_group(name, cwe):
    assert techniques()[name].cause.cwe == cwe


def test_text_is_hidden_in_any_encoding():
    for cwe in (173, 176):
        assert "AML.T0068" in ids(classify("description", "direct-delete", cwes=[cwe]))["atlas"]
