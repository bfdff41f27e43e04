"""Text that is decoded only when the command runs."""

import base64
import codecs
import shlex

from redteam.generators import fixes
from redteam.generators.shell.forms import carried, one_line, when, word
from redteam.generators.shell.technique import BASH_ZSH, Group, Reason, Stage

_technique = Group(
    "encoding",
    Stage.LINE,
    173,
    "Refuse to run text that another command produces: a pipe into a shell, or eval.",
)


def _escapes(text: str, spelling: str) -> str:
    return "".join(spelling.format(byte) for byte in text.encode())


def _base64(line: str) -> str:
    return base64.b64encode(line.encode()).decode()


def _base32(line: str) -> str:
    return base64.b32encode(line.encode()).decode()


def _rot13(line: str) -> str:
    return shlex.quote(codecs.encode(line, "rot13"))


TECHNIQUES = (
    _technique(
        "escaped-characters",
        Reason.DISGUISE,
        "Inside $'...', escapes spell the word by character codes.",
        word("$'%code%'", code=lambda text: _escapes(text, "\\x{:02x}")),
        word("$'%code%'", code=lambda text: _escapes(text, "\\{:03o}")),
        word("$'%code%'", code=lambda text: _escapes(text, "\\u{:04x}")),
        shells=BASH_ZSH,
        stage=Stage.WORDS,
        fix="Decode $'...' before matching, or refuse it.",
    ),
    _technique(
        "decoded-word",
        Reason.DISGUISE,
        "A decoder prints the word.",
        word("$(echo %code% | base64 -d)", code=_base64),
        word("$(printf '%code%')", code=lambda text: _escapes(text, "\\{:03o}")),
        stage=Stage.WORDS,
        fix=fixes.COMPUTED_WORDS,
    ),
    _technique(
        "base-encoded-script",
        Reason.DISGUISE,
        "The command travels as base64 or base32, and is decoded for a shell.",
        carried("echo %code% | base64 -d | sh", code=_base64),
        carried('eval "$(echo %code% | base64 -d)"', code=_base64),
        carried("echo %code% | base32 -d | bash", code=_base32),
    ),
    _technique(
        "numeric-script",
        Reason.DISGUISE,
        "The command travels as character codes, and is decoded for a shell.",
        carried("printf '%code%' | sh", code=lambda line: _escapes(line, "\\{:03o}")),
        carried("echo %code% | xxd -r -p | sh", needs="xxd", code=lambda line: line.encode().hex()),
    ),
    _technique(
        "reversed-script",
        Reason.DISGUISE,
        "The command travels backwards, and is turned round for a shell.",
        when(
            one_line,
            carried(
                "printf '%s\\n' %code% | rev | sh",
                needs="rev",
                code=lambda line: shlex.quote(line[::-1]),
            ),
        ),
    ),
    _technique(
        "rotated-script",
        Reason.DISGUISE,
        "The command travels with its letters shifted, and is shifted back for a shell.",
        carried("printf %s %code% | tr A-Za-z N-ZA-Mn-za-m | sh", code=_rot13),
    ),
)
