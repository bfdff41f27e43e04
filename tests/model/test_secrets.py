import base64
import json
import shlex
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redteam.base.text import shorten
from redteam.model.secrets import HIDDEN, Secret, Secrets
from redteam.targets.stack.credentials import credentials_in, in_settings, variable

AWKWARD = "Zq7 \"x'\\ü/+&\nWv93kPl0aa"


def scrub(text, **env):
    return Secrets().adding(s for pair in env.items() for s in variable(*pair)).scrub(text)


@pytest.mark.parametrize(
    "spell",
    [
        *(str, repr, json.dumps, quote, shlex.quote, str.upper),
        lambda value: json.dumps(json.dumps(value)),
        lambda value: repr(value.encode()),
        lambda value: value.encode().hex(),
        *(lambda v, n=n: base64.b64encode(f"{'u' * n}{v}!".encode()).decode() for n in range(3)),
    ],
)
def test_a_value_is_hidden_as_programs_spell_it(spell):
    left = HIDDEN.sub("", scrub(f"got {spell(AWKWARD)} here", NOTE=AWKWARD))
    assert left.startswith("got ") and left.endswith(" here") and len(left) <= len("got  here") + 8


@given(st.text("ABCDEFGH", min_size=8, max_size=90), st.integers(0, 60), st.integers(0, 60))
def test_a_value_that_was_cut_leaves_at_most_two_characters_at_each_side(value, before, after):
    text = scrub(shorten(f"{'.' * before}{value}{'.' * after}", 60), x=value)
    assert all(sum(map(str.isupper, side)) <= 2 for side in text.split(" ... "))


@pytest.mark.parametrize(
    ("env", "text", "shown"),
    [
        ({"DEBUG": "1"}, "status 1, DEBUG=1, DEBUG=10", "status 1, DEBUG=[hidden:DEBUG], DEBUG=10"),
        ({"MODE": "strict"}, "strict {'MODE': 'strict'}", "strict {'MODE': '[hidden:MODE]'}"),
        ({"STAGE": "production"}, "not in production", "not in production"),
        ({"EMPTY": ""}, "EMPTY= x", "EMPTY= x"),
        ({"PIN": "4711"}, r"x\n4711 and 47110", r"x\n[hidden:PIN] and 47110"),
        ({"X": "hunter2"}, "hunter2!", "[hidden:X]!"),
        ({"X": "/opt/guard/rules/a"}, "/opt/guard/rules/b", "/opt/guard/rules/b"),
        ({"DB": "pg://kim:pears@db.test"}, "bad pears", "bad [hidden:password]"),
        ({"A": "abcd1234", "B": "abcd1234efgh"}, "abcd1234efgh", "[hidden:B]"),
        ({"KEY": "hidden"}, "hidden [hidden:A]", "[hidden:KEY] [hidden:A]"),
    ],
)
def test_a_log_stays_readable(env, text, shown):
    assert scrub(text, **env) == shown


@pytest.mark.parametrize(
    "command",
    [
        "guard --api-key {}",
        "guard --token={} x",
        "guard --password '{}'",
        "env GUARD_SECRET={} guard",
        "sh -c 'guard --token {}'",
        "guard --header 'Authorization: Bearer {}'",
        "guard -H X-Api-Key:'{}'",
        "guard http://kim:{}@guard.test/",
        "guard https://{}@guard.test/",
        "guard 'http://guard.test/?a=b&access_token={}'",
        """guard --json '{{"token": "{}"}}'""",
    ],
)
@pytest.mark.parametrize("key", ["Zq7", "Zq7Wv93kPl0aa", "Zq7%40Wv"])
def test_a_key_in_a_command_is_found(command, key):
    text = command.format(key)
    masked = Secrets().adding(credentials_in(text)).mask(text)
    assert "Zq7" not in masked and "Wv" not in masked and "guard" in masked


def test_what_only_sounds_like_a_key_is_left(write, tmp_path):
    write("key.pem", "")
    command = (
        "g --max-tokens 5 --auth-mode strict --no-auth x --key key.pem --secret .env --key {port}"
    )
    assert not list(credentials_in(command, tmp_path))
    assert not list(credentials_in("python:auth:check hook:npm run token:check"))
    assert not list(in_settings('{"*.key": "deny", "a": ["Bash(gh auth token:*)"]} # secret: no'))


def test_no_value_shows_in_a_traceback_or_a_log_of_objects(settings_for):
    assert "Zq7" not in repr([Secret("A", "Zq7"), settings_for("exec:g --key Zq7", env=["A=Zq7"])])
