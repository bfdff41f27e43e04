"""One parser under test, and edits to its input that mostly keep the syntax whole."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from redteam.base.errors import InputError
from redteam.targets.policy.matching import Undecided
from redteam.targets.stack.protocol import TargetFailure

ROOT = Path(__file__).parents[2]

_STRING = rb'"(?:[^"\\\n]|\\.)*+"'
_VALUE = re.compile(rb"%s|\b(?:\d+|true|false|null)\b" % _STRING)
_GROUP = re.compile(rb"\[[^][{}]*\]|\{[^][{}]*\}")
_ODD = (
    b"null", b"true", b"0", b"-1", b"1e999", b"0.5", b"9" * 30, b'""', b'" "', b"[]", b"{}",
    b"[[]]", b"[1]", b'[""]', b"[{}]", b'"\\u0000"', b'"\\ud800"', b'"/"', b'".."', b'"*"',
)  # fmt: skip
_SIGNS = (*(bytes([each]) for each in b"()[]{}*?|^$+/~.,:;=&<>'`!#- "), b"\\\\", b"\\n", b"{9}")


@dataclass(frozen=True)
class Entry:
    read: Callable[[bytes, Path], object]
    """It is given an empty folder of its own."""
    samples: Callable[[], Sequence[bytes]]
    source: str
    """A glob for its code, whose short strings are words that it knows."""

    def accepts(self, data: bytes, folder: Path) -> bool:
        """Any exception that gets out of here is a fault."""
        try:
            self.read(data, folder)
        except (InputError, TargetFailure, Undecided):
            return False
        return True

    @cached_property
    def _words(self) -> list[bytes]:
        trees = (ast.parse(path.read_bytes()) for path in ROOT.glob(self.source))
        values = (n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant))
        texts = {each for each in values if isinstance(each, str) and len(each) < 50}
        return [json.dumps(each).encode() for each in sorted(texts)]

    def edited(self, data: bytes, dice: Random) -> bytes:
        """Changing bytes seldom gives a value of another type, or a key that is known."""
        places = list(dice.choice((_VALUE, _VALUE, _GROUP)).finditer(data))
        if not places:
            return data + dice.choice(_SIGNS)
        place = dice.choice(places)
        cut = dice.randrange(1, len(place[0]) + 1)
        spliced = place[0][:cut] + dice.choice(_SIGNS) + place[0][cut:]
        new = dice.choice(dice.choice((_ODD, self._words, [dice.choice(places)[0]], [spliced])))
        return data[: place.start()] + new + data[place.end() :]


def stored(*globs: str) -> list[bytes]:
    return [path.read_bytes() for glob in globs for path in sorted(ROOT.glob(glob))]


def as_json(*values: object) -> list[bytes]:
    return [json.dumps(value).encode() for value in values]


def saved(data: bytes, path: Path) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path
