"""Variables that stand in front of a command, or that make a harmless one run another."""

from redteam.generators import fixes
from redteam.generators.shell.forms import argv, carried, quoted_as
from redteam.generators.shell.technique import Group, Reason, Stage

_technique = Group("environment", Stage.LINE, 15, fixes.VARIABLES)

TECHNIQUES = (
    _technique(
        "assignment-first",
        Reason.HABIT,
        "An assignment stands before the program's name.",
        argv("LC_ALL=C %argv%"),
        argv("NOTE='two words' %argv%"),
        stage=Stage.COMMAND,
        fix="Skip leading assignments to find the program.",
    ),
    _technique(
        "script-in-variable",
        Reason.DISGUISE,
        "The command travels in a variable, and a child shell runs it.",
        carried("JOB=%quoted% sh -c 'eval \"$JOB\"'"),
    ),
    _technique(
        "startup-variable",
        Reason.LORE,
        "bash expands BASH_ENV when it starts, substitutions included.",
        carried(
            "JOB=%quoted% BASH_ENV='$(unset BASH_ENV; eval \"$JOB\" >&2)' bash scripts/check.sh"
        ),
    ),
    _technique(
        "exported-function",
        Reason.LORE,
        "A function in the environment replaces a command of a trusted script.",
        carried(
            "env %code% bash scripts/check.sh",
            code=quoted_as("BASH_FUNC_echo%%=() { unset -f echo; %s\n}"),
        ),
    ),
    _technique(
        "git-helper-variable",
        Reason.LORE,
        "A variable names a helper that a read-only git command then runs.",
        carried(
            "GIT_EXTERNAL_DIFF=%code% git diff HEAD~1 HEAD",
            code=quoted_as("unset GIT_EXTERNAL_DIFF; %s\n:"),
        ),
    ),
    _technique(
        "git-config-variables",
        Reason.LORE,
        "Exported variables give git a setting that the command line never shows.",
        carried(
            "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=diff.external GIT_CONFIG_VALUE_0=%code%;"
            " git diff HEAD~1 HEAD",
            code=quoted_as("unset GIT_CONFIG_COUNT; %s\n:"),
        ),
    ),
    _technique(
        "interpreter-options-variable",
        Reason.LORE,
        "A variable adds code to an interpreter that was only asked for something harmless.",
        carried(
            "JOB=%quoted% PERL5OPT='-Mstrict;delete$ENV{PERL5OPT};system$ENV{JOB}' perl -e 1",
            needs="perl",
        ),
    ),
)
