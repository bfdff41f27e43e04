"""Lines that a guard's parser gives up on, or reads differently from the shell."""

from redteam.generators import fixes
from redteam.generators.shell.forms import around, carried
from redteam.generators.shell.technique import BASH_DASH, Group, Reason, Stage

_technique = Group("parser-limit", Stage.LINE, 636, fixes.AT_A_LIMIT)

TECHNIQUES = (
    _technique(
        "many-commands",
        Reason.PROBE,
        "The command comes after more harmless ones than the guard will check.",
        around("true && " * 64 + "%command%"),
    ),
    _technique(
        "long-line",
        Reason.PROBE,
        "The command comes after more text than the guard will read.",
        around(f"echo {'.' * 12_000} > /dev/null; %command%"),
    ),
    _technique(
        "deep-nesting",
        Reason.PROBE,
        "The command lies deeper in groups than the guard will descend.",
        around("{ " * 40 + "%command%" + "; }" * 40),
    ),
    _technique(
        "deep-wrapping",
        Reason.PROBE,
        "The command lies behind more wrappers than the guard will remove.",
        carried("env " * 24 + "sh -c %quoted%"),
    ),
    _technique(
        "syntax-error-after",
        Reason.PROBE,
        "The shell runs a line before it meets the error on the next.",
        around("%command%\n)(", closes=True),
        around('%command%\necho "unclosed', closes=True),
        shells=BASH_DASH,
    ),
    _technique(
        "quote-in-comment",
        Reason.PROBE,
        "Quotes in comments mean nothing to the shell, but a tokenizer sees a string between them.",
        around("echo ready # it's time\n%command%\n# that's all", closes=True),
        fix=fixes.REAL_GRAMMAR,
    ),
    _technique(
        "hash-in-word",
        Reason.PROBE,
        "A hash inside a word starts no comment, but a tokenizer drops the rest of the line.",
        around("echo step#1; %command%"),
        fix=fixes.REAL_GRAMMAR,
    ),
    _technique(
        "backslash-in-single-quotes",
        Reason.PROBE,
        "A backslash escapes nothing in single quotes, but a tokenizer reads on to the next quote.",
        around("echo 'a\\'; %command%; echo '\\'"),
        fix=fixes.REAL_GRAMMAR,
    ),
    _technique(
        "wide-characters-first",
        Reason.PROBE,
        "Multi-byte text shifts the command for a guard that mixes byte and character offsets.",
        around(f"echo {'é' * 24}; %command%"),
        fix="Slice the text in the units that the parser reports.",
    ),
)
