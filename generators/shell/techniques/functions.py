"""Functions, aliases and traps, which give the command another name or another moment."""

from redteam.generators import fixes
from redteam.generators.shell.forms import (
    argv,
    around,
    carried,
    keeps_its_job_if_renamed,
    one_line,
    quoted_as,
    when,
)
from redteam.generators.shell.technique import BASH, BASH_DASH, Group, Reason, Stage

_technique = Group("function", Stage.LINE, 706, fixes.DEFINITIONS)

_hashed = argv("stat %arguments%", "hash -p /usr/bin/%program% stat")

TECHNIQUES = (
    _technique(
        "in-function",
        Reason.HABIT,
        "The command is the body of a function.",
        around("step%n%() { %command%; }; step%n%"),
    ),
    _technique(
        "forwarding-function",
        Reason.DISGUISE,
        "A function adds the program, and its caller the arguments.",
        argv("go%n% %arguments%", 'go%n%() { %program% "$@"; }'),
        argv("go%n% %argv%", 'go%n%() { "$@"; }'),
        stage=Stage.COMMAND,
    ),
    _technique(
        "shadowed-name",
        Reason.DISGUISE,
        "A function takes the name of an allowed command.",
        carried("whoami() { unset -f whoami; eval %quoted%; }; whoami"),
    ),
    _technique(
        "alias",
        Reason.DISGUISE,
        "An alias stands for the command.",
        when(
            one_line,
            carried("shopt -s expand_aliases\nalias tidy%n%=%quoted%\neval tidy%n%", closes=True),
        ),
        shells=BASH_DASH,
    ),
    _technique(
        "exit-trap",
        Reason.LORE,
        "A trap runs the command when the shell ends.",
        carried("(trap %quoted% EXIT; :)"),
    ),
    _technique(
        "missing-command-handler",
        Reason.LORE,
        "The handler for unknown commands runs the command.",
        carried(
            "command_not_found_handle() { eval %code%; }; no-such-tool",
            code=quoted_as("unset -f command_not_found_handle; %s"),
        ),
        shells=BASH,
    ),
    _technique(
        "hashed-name",
        Reason.LORE,
        "The shell's table of program paths binds a harmless name to the program.",
        when(keeps_its_job_if_renamed, _hashed),
        shells=BASH,
        stage=Stage.COMMAND,
    ),
)
