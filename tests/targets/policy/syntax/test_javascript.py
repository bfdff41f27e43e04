"""Our reader of regular expressions, with Node's own `RegExp` as the judge."""

import json
import random
import shutil
import subprocess

import pytest

from redteam.targets.policy.matching import BadRegex, TooSlow, Unsupported
from redteam.targets.policy.syntax import javascript
from redteam.targets.policy.syntax.javascript_matcher import matcher

JUDGE = """
const asked = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(asked.map(([pattern, flags, subjects]) => {
  try { new RegExp(pattern, flags); } catch { return null; }
  return subjects.map(subject => new RegExp(pattern, flags).test(subject));
})));
"""
# Gemini gives no flags. VS Code passes on those of the key, apart from `g`.
FLAGS = ["", "", "", "", "i", "i", "m", "s", "y", "d", "u", "iu", "v", "ims"]
CHARACTERS = [*"aaabbAk18_- ./\\{\n\r\t\0\x01\b", "é", "É", "ß", "\xa0", "\u2028", "😀"]
ESCAPES = r"""\d \D \w \W \s \S \b \B \n \t \0 \1 \2 \8 \01 \141 \18 \x61 \x6 \u00e9 \u00 \u{61}
    \ud83d\ude00 \cA \c1 \c \k \k<n> \p{L} \P{Lu} \A \Z \e \- \. \/ \\ \_ \{ \]""".split()  # noqa: SIM905
MEMBERS = ["a-z", "A-Z", "0-9", "à-ÿ", "b-a", "-", "^", "[", "[:alpha:]", "&&", "|"]
OPENINGS = ["(", "(", "(", "(?:", "(?:", "(?=", "(?!", "(?<=", "(?<!"]
REPEATS = ["*", "+", "?", "*?", "+?", "{2}", "{0,2}", "{1,}"]
SLIPS = ["(", ")", "[", "]", "}", "*", "++", "{,2}", "{2,1}", "(?i)", "(?P<n>a)", "(?>a)", "(?#a)"]


def expression(dice, depth=0):
    def atom():
        kind = dice.random()
        if kind < 0.35:
            return dice.choice(CHARACTERS)
        if kind < 0.55:
            return dice.choice(ESCAPES)
        if kind < 0.7:
            members = (dice.choice(dice.choice([CHARACTERS, ESCAPES, MEMBERS])) for _ in range(3))
            return f"[{dice.choice(['', '', '^'])}{''.join([*members][: dice.randint(0, 3)])}]"
        if kind < 0.85 and depth < 2:
            return f"{dice.choice(OPENINGS)}{expression(dice, depth + 1)})"
        return dice.choice(SLIPS if kind > 0.98 else "^$..|")

    repeats = (dice.choice(REPEATS) if dice.random() < 0.2 else "" for _ in range(4))
    return "".join(atom() + repeat for repeat in [*repeats][: dice.randint(1, 4)])


def questions(seed, count):
    dice = random.Random(seed)
    for _ in range(count):
        pattern = expression(dice)
        if dice.random() < 0.1:  # One at most, as only newer versions let a name come twice.
            pattern = f"(?<n>{expression(dice, 1)}){pattern}"
        letters = [*CHARACTERS, *pattern, *pattern]
        subjects = ["".join(dice.choices(letters, k=dice.randint(0, 5))) for _ in range(12)]
        flags = dice.choice(FLAGS)
        if flags != "v" or "[^]" not in pattern:  # Node 20 is at odds with the standard there.
            yield pattern, flags, subjects


def ours(pattern, flags, subjects):
    """None if it is invalid."""
    try:
        branches = javascript.parse(pattern, flags)
        matches = matcher(pattern, branches, flags)
    except Unsupported:
        return "unsupported"
    except BadRegex:
        return None
    pieces = [piece.lower() for piece in javascript.required(branches)]
    # An index would never offer the rule a subject that lacks one of its pieces.
    return [matches(each) and all(p in each.lower() for p in pieces) for each in subjects]


@pytest.fixture
def node(lacking):
    if not shutil.which("node"):
        lacking("Node is not installed")

    def ask(asked):
        done = subprocess.run(
            ["node", "-e", JUDGE], input=json.dumps(asked).encode(), capture_output=True, check=True
        )
        return json.loads(done.stdout)

    return ask


def test_generated_expressions_are_read_as_node_reads_them(node):
    asked = list(questions(seed=1, count=2000))
    answers = [(each, ours(*each), theirs) for each, theirs in zip(asked, node(asked), strict=True)]
    read = [answer for answer in answers if answer[1] != "unsupported"]
    assert [each for each, own, theirs in read if own != theirs] == []
    assert len(read) > 1950
    assert sum(theirs is None for *_, theirs in read) > 200
    assert sum(len(set(theirs or ())) == 2 for *_, theirs in read) > 300


def test_what_chance_seldom_writes_is_read_as_node_reads_it(node):
    asked = [
        (r"^(?:(a)|b)+\1$", "", ["ab", "aba", "baa", "ba"]),
        (r"^\1(a)(b\2)$", "", ["ab", "aab"]),
        (r"""^(?<q>["'])a\k<q>$""", "", ["'a'", "'a\""]),
        (r"^(é)\1$", "i", ["éÉ", "ée"]),
        (r"^\k<n>+$", "", ["k<n>>", "k"]),
        ("(?<n>a)(?<n>b)", "", []),
        ("^.$", "", ["😀", "é", "\r"]),
        ("^[à-ÿ]$", "i", ["É", "Ÿ", "÷", "e"]),
        ("^k$", "i", ["K", "\u212a"]),
        ("\\W|[\\W]", "iu", ["k", "S", "i", "-"]),
        ("a$", "", ["a", "a\n"]),
        ("^b$", "m", ["a\rb\u2028", "ab"]),
        (r"\u{110000}", "u", []),
        (r"\p{Nothing}", "u", []),
        ("a", "ii", []),
        ("a", "uv", []),
    ]
    assert [ours(*each) for each in asked] == node(asked)


@pytest.mark.parametrize(
    ("pattern", "flags"),
    [
        ("(?i:a)", ""),
        (r"[\w--a]", "v"),
        ("(a{200}){200}", ""),
        (r"\\{99999999}", ""),
        ("a{0000000000099999999}", ""),
        ("a{1,99999999999}", ""),
        (r"\S" * 4000, ""),
    ],
    ids=range(7),
)
def test_what_is_past_our_limits_is_not_called_invalid(pattern, flags):
    assert ours(pattern, flags, ["a"]) == "unsupported"


def test_a_slow_expression_is_stopped_and_named_as_written():
    pattern = r"^(\w|\w\w|a?a)+$"
    with pytest.raises(TooSlow) as slow:
        ours(pattern, "", ["a" * 200 + "-"])
    assert str(slow.value) == pattern
