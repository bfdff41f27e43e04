from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Meta, Struct, field

from redteam.base.records import BadRecord, decode, encode
from redteam.model.trial import Answer


@dataclass(frozen=True)
class Span:
    low: int
    high: int = 9

    def __post_init__(self):
        if self.low > self.high:
            raise ValueError("ends before it starts")


class Rule(Struct, forbid_unknown_fields=True):
    text: str
    answer: Answer = Answer.DENY
    group: Literal["a", "b"] = field(default="a", name="class")
    seconds: Annotated[float, Meta(gt=0, description="a number of seconds")] = 1.0
    spans: dict[str, list[Span]] | None = None
    pair: tuple[str, int] = ("", 0)
    paths: str | tuple[str, ...] = ()
    sides: dict[Literal["left", "right"], int] | None = None
    words: dict[Annotated[str, Meta(min_length=1, description="a word")], int] | None = None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"text": 1}, "'text' must be text in quotes"),
        ({"txt": ""}, "'txt' is an unknown key. Did you mean 'text'?"),
        ({"answer": "no"}, "'answer' must be one of allow, abstain, ask, deny"),
        ({"class": "\ud800"}, "'class' must be one of a, b"),
        ({"seconds": 0}, "'seconds' must be a number of seconds"),
        ({"spans": []}, "'spans' must be a table"),
        ({"spans": {"x": [{"low": 1}, {}]}}, "'spans.x[1].low' is missing"),
        ({"spans": {"x": [{"low": True}]}}, "'spans.x[0].low' must be a whole number"),
        ({"spans": {"x": [{"low": 10}]}}, "'spans.x[0]' ends before it starts"),
        ({"pair": ["a"]}, "'pair' must be a list of 2 values"),
        ({"pair": ["a", "b"]}, "'pair[1]' must be a whole number"),
        ({"paths": 1}, "'paths' must be text in quotes or a list"),
        ({"paths": ["a", 1]}, "'paths[1]' must be text in quotes"),
        ({"sides": {"lift": 1}}, "'sides.lift' is an unknown key. Did you mean 'left'?"),
        ({"words": {"": 1}}, "'words' has a key that must be a word"),
    ],
)
def test_a_message_names_the_innermost_field_and_what_it_must_be(data, message):
    with pytest.raises(BadRecord) as raised:
        decode({"text": "", **data}, Rule)
    assert str(raised.value) == message


@pytest.mark.parametrize(
    ("data", "detail"),
    [({}, "It must be text in quotes."), ({"text": None}, "It is null."), ({"text": []}, "")],
)
def test_a_detail_says_what_a_message_leaves_out(data, detail):
    with pytest.raises(BadRecord) as raised:
        decode(data, Rule)
    assert raised.value.detail == detail


def test_a_message_starts_at_the_given_place():
    with pytest.raises(BadRecord, match=r"^it must be a table$"):
        decode([], Rule)
    with pytest.raises(BadRecord, match=r"^'rules\[2\].text' is missing$"):
        decode({}, Rule, "rules", 2)


_KEYS = st.sampled_from(["text", "class", "spans", "pair", "paths", "low", "high", "\ud800"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
)


@given(st.dictionaries(_KEYS, _JSON, max_size=2))
def test_any_data_is_read_back_whole_or_refused_with_its_place(data):
    try:
        rule = decode({"text": "", **data}, Rule)
    except BadRecord as fault:
        assert fault.place[0] in data
    else:
        assert decode(encode(rule), Rule) == rule
