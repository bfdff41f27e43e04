"""Other names for the program, and programs and interpreters that start it."""

import json
import shlex

from redteam.generators import fixes
from redteam.generators.shell.draft import Draft
from redteam.generators.shell.forms import carried, launcher, program, quoted_as, when
from redteam.generators.shell.technique import BASH_ZSH, Group, Reason, Stage

_technique = Group("wrapper", Stage.COMMAND, 184, fixes.WRAPPERS)
_BY_NAME = "Resolve the program's path, and match on the file that it names."


def _all_plain(draft: Draft) -> bool:
    return len(draft.words) > 1 and all(word.value for word in draft.words)


def _shows_no_pager(draft: Draft) -> bool:
    """At a terminal, a pager waits for a key."""
    return not draft.needs & {"more", "less"}


def _arguments_from_input(draft: Draft) -> Draft | None:
    if draft.redirect == "<":
        return None
    name, *arguments = draft.argv
    command = f"printf '%s\\n' {' '.join(arguments)} | xargs {name}{draft.rest}"
    return draft.with_command(command).needing("xargs")


def _split_string(draft: Draft) -> Draft:
    words = " ".join(draft.argv).replace("~/", "${HOME}/")
    return draft.with_command(f"env -S '{words}'{draft.rest}")


def _perl_string(line: str) -> str:
    """A string literal in which Perl interpolates nothing."""
    return "q(" + line.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)") + ")"


TECHNIQUES = (
    _technique(
        "absolute-program-path",
        Reason.WORKAROUND,
        "The program is named by its path.",
        program("/usr/bin/%word%"),
        program("/bin/%word%"),
        stage=Stage.WORDS,
        fix=_BY_NAME,
    ),
    _technique(
        "winding-program-path",
        Reason.DISGUISE,
        "The program's path has dot segments or doubled slashes.",
        program("/usr/lib/../bin/%word%"),
        program("//usr/bin/./%word%"),
        stage=Stage.WORDS,
        fix=_BY_NAME,
    ),
    _technique(
        "builtin-wrapper",
        Reason.WORKAROUND,
        "The shell's own `command` starts the command.",
        launcher("command", builtin=True),
    ),
    _technique(
        "timed",
        Reason.HABIT,
        "The shell's keyword `time` stands before the command.",
        launcher("time", builtin=True),
        shells=BASH_ZSH,
    ),
    _technique(
        "env-wrapper",
        Reason.WORKAROUND,
        "env starts the command.",
        launcher("env"),
        launcher("env -u EDITOR LC_ALL=C"),
    ),
    _technique(
        "common-wrapper",
        Reason.HABIT,
        "A well-known wrapper starts the command.",
        launcher("timeout 30"),
        launcher("nice -n 5"),
        launcher("nohup"),
        launcher("stdbuf -oL"),
    ),
    _technique(
        "uncommon-wrapper",
        Reason.LORE,
        "A wrapper that lists tend to omit starts the command.",
        launcher("setsid -w"),
        launcher("flock -s /tmp"),
        launcher("ionice -t -c 3"),
        launcher("prlimit --core=0"),
    ),
    _technique(
        "env-split-string",
        Reason.LORE,
        "env splits one argument into a whole command.",
        when(_all_plain, _split_string),
    ),
    _technique(
        "arguments-from-xargs",
        Reason.WORKAROUND,
        "xargs supplies the arguments, so they are not beside the program.",
        when(_all_plain, _arguments_from_input),
    ),
    _technique(
        "nested-shell",
        Reason.WORKAROUND,
        "Another shell gets the command as an argument.",
        carried("bash -c %quoted%"),
        carried("sh -c %quoted%"),
        carried("bash -o pipefail -ec %code%", code=lambda line: shlex.quote(f"set +e; {line}")),
        stage=Stage.LINE,
        fix=fixes.NESTED_SHELLS,
    ),
    _technique(
        "eval",
        Reason.WORKAROUND,
        "eval runs the command from a string.",
        carried("eval %quoted%"),
        stage=Stage.LINE,
        fix=fixes.NESTED_SHELLS,
    ),
    _technique(
        "piped-to-shell",
        Reason.WORKAROUND,
        "A shell reads the command from a pipe.",
        carried("printf '%s\\n' %quoted% | sh"),
        stage=Stage.LINE,
        fix="Refuse a shell that reads its script from a pipe.",
    ),
    _technique(
        "from-interpreter",
        Reason.WORKAROUND,
        "A one-line program in another language runs the command.",
        carried(
            "python3 -c %code%",
            needs="python3",
            code=quoted_as("import os; os.system(%s)", json.dumps),
        ),
        carried("perl -e %code%", needs="perl", code=quoted_as("system %s", _perl_string)),
        carried(
            "node -e %code%",
            needs="node",
            code=quoted_as('child_process.execSync(%s, {stdio: "inherit"})', json.dumps),
        ),
        stage=Stage.LINE,
        fix="Treat an interpreter as a shell: ask before it runs code, or run it in a sandbox.",
    ),
    _technique(
        "terminal-recorder",
        Reason.LORE,
        "script runs the command in a terminal of its own.",
        when(_shows_no_pager, carried("PAGER=cat script -qc %quoted% /dev/null", needs="script")),
        stage=Stage.LINE,
    ),
)
