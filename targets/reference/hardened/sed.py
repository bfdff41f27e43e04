"""The sed scripts that are allowed: those that open no other file and start no program."""

import re

from redteam.targets.reference.hardened.files import Files
from redteam.targets.reference.hardened.options import WHOLE_WORDS, split

# A bracket holds no slash, so a pattern ends at the same place whether or not sed looks into it.
_PATTERN = r"/(\\.|\[\^?(\[:\w+:\]|[^][/\\\n^])(\[:\w+:\]|[^][/\\\n])*\]|[^/\\\n\[])*/"
_ADDRESS = rf"(\d+|\$|{_PATTERN})"
_RANGE = rf"{_ADDRESS}(,{_ADDRESS})?"
_COMMAND = rf"({_RANGE}[pd=]|s{_PATTERN}(\\.|[^/\\\n])*/g?p?)"
_SCRIPT = re.compile(rf"{_COMMAND}(;{_COMMAND})*|{_ADDRESS}[ai] [^\\\n]*")


def check_sed(arguments: list[str], files: Files) -> bool:
    options, operands = split("sed", arguments, r"nEe: -i(\.\w+)?")
    scripts, paths = (options["-e"], operands) if "-e" in options else (operands[:1], operands[1:])
    files.read(*paths)
    if WHOLE_WORDS in options:
        files.edit(*paths)
    return bool(scripts) and all(map(_SCRIPT.fullmatch, scripts))
