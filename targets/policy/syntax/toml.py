"""TOML as a tree that keeps where each value stands. `tomllib` gives values, but no positions."""

import re
import tomllib
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from redteam.targets.policy.source import MOST_DEPTH, Source, Span
from redteam.targets.policy.syntax.jsonc import Node

_TOKEN = re.compile(
    r"""\#[^\n]*+
      | \"{3}(?:[^"\\]|\\.|"(?!""))*+"{0,5} | '{3}(?:[^']|'(?!''))*+'{0,5}
      | "(?:[^"\\\n]|\\.)*+"? | '[^'\n]*+'? | [][{}=,.\n] | [^][{}=,.\s"'\#]++""",
    re.VERBOSE | re.DOTALL,
)
Tokens = deque[re.Match[str]]


@dataclass
class _Place:
    """Where a value stands, and where each value within it does, by key or index."""

    key: Span
    start: int
    end: int
    inner: dict[str | int, "_Place"] = field(default_factory=dict)


@lru_cache(maxsize=16)
def parse(source: Source) -> Node:
    """A table's span runs from its header to its last value."""
    tokens = deque(token for token in _TOKEN.finditer(source.text) if token[0][0] != "#")
    depth = dots = 0
    for token in tokens:
        depth += (token[0] in "[{") - (token[0] in "]}")
        dots = 0 if token[0] in "=,\n" else dots + (token[0] == ".")
        if max(depth, dots) > MOST_DEPTH:
            raise source.too_deep(token.start())
    try:
        data = tomllib.loads(source.text)
    except ValueError as error:
        message, _, where = str(error).partition(" (at ")
        lines, found = source.text.split("\n"), re.match(r"line (\d+)", where)
        line = int(found[1]) if found else len(lines)
        message = message[:1].lower() + message[1:]
        if "\xa0" in lines[line - 1]:
            message += ", and the line holds a no-break space"
        raise source.defect_on_line(line, f"not valid TOML: {message}") from None
    root = _Place(Span(0, 0), 0, 0)
    open_tables = [root]
    while tokens:
        if tokens[0][0] == "\n":
            tokens.popleft()
            continue
        if tokens[0][0] == "[":
            open_tables, end = _header(tokens, root)
        else:
            end = _pair(tokens, open_tables[-1])
        for table in open_tables:
            table.end = end
    return _node(source, data, root, None, 0)


def _keys(tokens: Tokens) -> list[tuple[str, Span]]:
    keys = []
    while (token := tokens.popleft())[0] not in "=]":
        if token[0] not in ".\n":
            name = tomllib.loads(f"key = {token[0]}")["key"] if token[0][0] in "\"'" else token[0]
            keys.append((name, Span(*token.span())))
    return keys


def _header(tokens: Tokens, root: _Place) -> tuple[list[_Place], int]:
    start = tokens.popleft().start()
    is_list = tokens[0][0] == "[" and bool(tokens.popleft())
    keys = _keys(tokens)
    last = keys[-1][1].end
    end = tokens.popleft().end() if is_list else tokens[0].start() if tokens else last + 1
    path = [root]
    for number, (name, span) in enumerate(keys, 1):
        path.append(place := path[-1].inner.setdefault(name, _Place(span, start, end)))
        if is_list and number == len(keys):
            place.inner[len(place.inner)] = _Place(span, start, end)
        if 0 in place.inner:
            path.append(place.inner[len(place.inner) - 1])
    return path, end


def _pair(tokens: Tokens, table: _Place) -> int:
    *parents, (name, key) = _keys(tokens)
    place = _value(tokens, key)
    for parent, span in parents:
        table = table.inner.setdefault(parent, _Place(span, span.start, place.end))
    table.inner[name] = place
    return place.end


def _value(tokens: Tokens, key: Span) -> _Place:
    first = tokens.popleft()
    place = _Place(key, *first.span())
    if first[0] not in "[{":
        while tokens and tokens[0][0] not in ",]}\n":  # A date or a fraction has several tokens.
            place.end = tokens.popleft().end()
        return place
    while tokens[0][0] not in "]}":
        if tokens[0][0] in ",\n":
            tokens.popleft()
        elif first[0] == "{":
            _pair(tokens, place)
        else:
            place.inner[len(place.inner)] = _value(tokens, key)
    place.end = tokens.popleft().end()
    return place


def _node(source: Source, value: Any, place: _Place, name: str | None, depth: int) -> Node:
    if depth > MOST_DEPTH:
        raise source.too_deep(place.start)
    key, span = None if name is None else Node(name, place.key), Span(place.start, place.end)
    if not isinstance(value, dict | list):
        return Node(value, span, key)
    children = [
        _node(source, value[at], inner, at if isinstance(at, str) else None, depth + 1)  # type: ignore[index]
        for at, inner in place.inner.items()
    ]
    return Node(type(value), span, key, children)
