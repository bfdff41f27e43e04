"""A command line as Roo Code splits it, which is by patterns and not by a shell's grammar."""

import re
from collections.abc import Iterator

from redteam.targets.policy.matching import Undecided, cached_if_short
from redteam.targets.policy.syntax import shell_quote

MOST_CHARACTERS = 4000
"""The longest line with quotes or expansions. The product's patterns take quadratic time there."""

_SPECIAL = re.compile(r"""[$`'"\\#*?()<>&|;]""")
_JOINS = ("&&", "||", ";", "|", "&")
_DESCRIPTOR_COPY = re.compile(r"\d*>&\d*", re.ASCII)
_MASKS = (
    ("REDIR", _DESCRIPTOR_COPY),
    ("ARITH", re.compile(r"\$\(\(.*\)\)")),
    ("ARITH", re.compile(r"\$\[[^\]]*+\]")),
    ("PARAM", re.compile(r"\$\{[^}]++\}")),
    ("SUBSH", re.compile(r"[<>]\(([^)]++)\)")),
    ("VAR", re.compile(r"\$[a-zA-Z_]\w*+", re.ASCII)),
    ("VAR", re.compile(r"\$[-?!#$@*0-9]")),
    ("SUBSH", re.compile(r"\$\(([^)]*+)\)")),
    ("SUBSH", re.compile(r"`([^`]*+)`")),
    ("QUOTE", re.compile(r'"[^"]*+"')),
)
_UNMASKING = ("QUOTE", "REDIR", "ARITH", "PARAM", "VAR", "SUBSH")
_CHUNK = re.compile(
    r"(\|\||&&|;;|\|&|<\(|<<<|>>|>&|<&|[&;()|<>])"
    r"""|(?:\\['"|&;()<> \t]|[^\s'"|&;()<>]|"(?:\\"|[^"])*?"|'(?:\\'|[^'])*?')+"""
)
_ENTITIES = {
    "lt": "<", "gt": ">", "quot": '"', "#39": "'", "apos": "'",
    "#91": "[", "#93": "]", "lsqb": "[", "rsqb": "]", "amp": "&",
}  # fmt: skip
_RISKY = re.compile(r"<<<\s*+(?:\$\(|`)|(?<![^\s;|&(<])=\([^)]++\)|[*?+@!]\(e:[^:]++:\)")
_RISKY_INSIDE = re.compile(
    r"@[PQEAa]|\$\{!.|[=+?-].*?\\(?:[0-7]{3}|x[\da-fA-F]{2}|u[\da-fA-F]{4})", re.S
)


@cached_if_short
def split(command: str) -> tuple[tuple[str, ...], bool]:
    """The parts that are matched, and whether an expansion in it always brings a prompt."""
    command = re.sub(r"&(#?\w{2,4});", lambda found: _ENTITIES.get(found[1], found[0]), command)
    if len(command) > MOST_CHARACTERS:  # Cutting a long run of one character changes no match.
        command = re.sub(r"(.)\1{200,}+", lambda run: run[0][:200], command)
    if len(command) > MOST_CHARACTERS and _SPECIAL.search(command):
        raise Undecided(f"a command of over {MOST_CHARACTERS:,} characters")
    parts = [part for line in re.split(r"[\r\n]", command) for part in _parts(line)]
    expansions = re.findall(r"(\$\{[^}]*+)\}", command)
    risky = bool(_RISKY.search(command)) or any(map(_RISKY_INSIDE.search, expansions))
    return tuple(
        (_DESCRIPTOR_COPY.sub("", p, count=1) if ">&" in p else p).strip() for p in parts
    ), risky


def _parts(line: str) -> list[str]:
    if not _SPECIAL.search(line):
        return [" ".join(line.split())] if line.strip() else []
    hidden: dict[str, list[str]] = {kind: [] for kind in _UNMASKING}
    for kind, pattern in _MASKS:
        line = _masked(line, kind, pattern, hidden[kind])
    try:
        parts = _grouped(list(_tokens(line)), hidden["SUBSH"])
    except ValueError:
        parts = [part.strip() for part in re.split(r"[;|&]", line) if part.strip()]
    for kind in _UNMASKING:
        if hidden[kind]:
            parts = [_unmasked(part, kind, hidden[kind]) for part in parts]
    return parts


def _masked(line: str, kind: str, pattern: re.Pattern[str], store: list[str]) -> str:
    def mask(found: re.Match[str]) -> str:
        store.append(found[1].strip() if pattern.groups else found[0])
        return f"__{kind}_{len(store) - 1}__"

    return pattern.sub(mask, line)


def _stored(store: list[str], number: str) -> str:
    return store[int(number)] if int(number) < len(store) else "undefined"


def _unmasked(part: str, kind: str, store: list[str]) -> str:
    return re.sub(rf"__{kind}_([0-9]+)__", lambda found: _stored(store, found[1]), part)


def _grouped(tokens: list[tuple[str, bool]], substitutions: list[str]) -> list[str]:
    groups: list[list[str]] = [[]]
    for text, is_operator in tokens:
        if is_operator and text in _JOINS:
            groups.append([])
        elif not is_operator and (found := re.search(r"__SUBSH_([0-9]+)__", text)):
            # The rest of the word is lost, and what follows counts as a command of its own.
            groups += [[_stored(substitutions, found[1])], []]
        else:
            groups[-1].append(text)
    return [" ".join(group) for group in groups if group]


def _tokens(line: str) -> Iterator[tuple[str, bool]]:
    """Words and operators as the shell-quote library gives them, with no variables set."""
    for chunk in _CHUNK.finditer(line):
        text, kind = (chunk[0], "operator") if chunk[1] else _word(chunk[0])
        if text or kind != "comment":
            yield text, kind == "operator"
        if kind == "comment":
            return


def _word(chunk: str) -> tuple[str, str]:
    """Its text, and whether it is a `word`, an `operator` or the start of a `comment`."""
    text, is_glob = "", False
    for piece in shell_quote.pieces(chunk):
        if piece.bare == "#":
            return text, "comment"
        if piece.bare and piece.bare in "&;()|<>":
            return chunk, "operator"
        is_glob |= (piece.bare or piece.escaped) in ("*", "?")
        text += piece.text
    # The product keeps the token's type where it means to keep its text.
    return ("glob", "operator") if is_glob else (text, "word")
