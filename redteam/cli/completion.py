"""`completion`, and the answers that its scripts ask for.

Typer's own scripts break at the colon of `hook:COMMAND`, and one of them evaluates the answers,
which here include names from a project's `redteam.toml`.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from redteam.base.errors import RedteamError


class Shell(StrEnum):
    bash = "bash"
    zsh = "zsh"
    fish = "fish"


# With no answer, each shell falls back on file names.
_SCRIPTS = {
    Shell.bash: """\
_redteam() {
  local line=${COMP_LINE:0:COMP_POINT} words answer
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local last=${words[${#words[@]}-1]}
  local kept=${last%"$2"} # Bash replaces only what follows a colon or an equals sign.
  COMPREPLY=()
  while IFS= read -r answer; do
    COMPREPLY+=("${answer#"$kept"}")
    [[ $answer == *: ]] && compopt -o nospace 2>/dev/null
  done < <("${1/#\\~/$HOME}" complete -- "${words[@]:1}" 2>/dev/null)
  return 0
}
complete -o default -F _redteam redteam
""",
    Shell.zsh: """\
#compdef redteam
_redteam() {
  local -a answers
  answers=(${(f)"$(${~words[1]} complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#answers )); then
    compadd -- ${answers:#*:}
    compadd -S '' -- ${(M)answers:#*:}
  else
    compset -P '--[^=]#='
    compset -P '[^/]#:'
    _files
  fi
}
if [[ $funcstack[1] == _redteam ]]; then _redteam "$@"; else compdef _redteam redteam; fi
""",
    Shell.fish: """\
function __redteam_answers
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l answers ($words[1] complete -- $words[2..] "$last" 2>/dev/null)
    if set -q answers[1]
        printf '%s\\n' $answers
    else
        __fish_complete_path "$last"
    end
end
complete --command redteam --no-files --arguments '(__redteam_answers)'
""",
}
_HARMLESS = re.compile(r"[\w.:=+-]+", re.ASCII)
"""An answer lands on the user's command line unquoted."""


def completion(shell: Annotated[Shell, typer.Argument(help="bash, zsh or fish.")]) -> None:
    """Print a script for tab completion. Installs nothing.

    \b
    bash, in ~/.bashrc:   eval "$(redteam completion bash)"
    zsh, after compinit:  eval "$(redteam completion zsh)"
    fish, in config.fish: redteam completion fish | source
    """
    print(_SCRIPTS[shell], end="")


def complete(context: typer.Context, words: Annotated[list[str], typer.Argument()]) -> None:
    """Print what the last word could become."""
    for answer in answers(context.find_root(), words):
        print(answer)


def answers(context: Any, words: Sequence[str]) -> list[str]:
    command = context.command
    *before, last = words
    while before and before[0] in getattr(command, "commands", ()):
        command = command.commands[before.pop(0)]
    options = {name: each for each in command.params for name in each.opts if name[0] == "-"}
    name, equals, _ = last.partition("=")
    found: Iterable[str]
    if before and before[-1] in options and not options[before[-1]].is_flag:
        found = _values(options[before[-1]], context)
    elif equals and name in options:
        found = (f"{name}={value}" for value in _values(options[name], context))
    elif last.startswith("-"):
        found = [*(name for name, each in options.items() if not each.hidden), "--help"]
    elif hasattr(command, "commands"):
        found = (name for name, each in command.commands.items() if not each.hidden)
    else:
        arguments = (each for each in command.params if each.param_type_name == "argument")
        found = (value for each in arguments for value in _values(each, context))
    return sorted({each for each in found if each.startswith(last) and _HARMLESS.fullmatch(each)})


def _values(parameter: Any, context: Any) -> Iterable[str]:
    if parameter.name == "target":
        return _targets()
    if parameter.name == "dialect":
        from redteam.targets.policy.loading import NAMES

        return NAMES
    if parameter.name == "ignore":
        from redteam.targets.policy.model import Check

        return list(Check)
    return _choices(parameter, context)


def _targets() -> list[str]:
    from redteam.targets.adapters.registry import ADAPTERS
    from redteam.targets.spec.built_in import BUILT_IN, plug_ins
    from redteam.targets.spec.config import load_config

    names = [*BUILT_IN, *plug_ins(), *(f"{prefix}:" for prefix in ADAPTERS)]
    with suppress(RedteamError):  # The command itself will say what is wrong with the file.
        names += load_config(None, Path.cwd()).targets
    return names


def _choices(parameter: Any, context: Any) -> list[str]:
    """As its help shows them, which is the one place where all versions of typer keep them."""
    usage, _ = parameter.get_help_record(context) or ("", "")
    listed = None if parameter.metavar else re.search(r"[\w-]+(\|[\w-]+)+", usage)
    return listed[0].split("|") if listed else []
