"""Commands that run while the shell expands another command's words."""

from redteam.generators import fixes
from redteam.generators.shell.draft import Draft
from redteam.generators.shell.forms import around, program, when, word
from redteam.generators.shell.technique import BASH_ZSH, Group, Reason, Stage

_technique = Group("substitution", Stage.LINE, 78, fixes.SUBSTITUTIONS)


def _survives_splitting(draft: Draft) -> bool:
    """A dump is read by its columns, which an unquoted substitution runs together."""
    return "hexdump" not in draft.needs


TECHNIQUES = (
    _technique(
        "word-from-command",
        Reason.DISGUISE,
        "Another command prints the word.",
        word("$(printf %s %left% %right%)"),
        word("`printf %s %left% %right%`"),
        stage=Stage.WORDS,
        fix=fixes.COMPUTED_WORDS,
    ),
    _technique(
        "program-from-lookup",
        Reason.WORKAROUND,
        "A look-up prints the program's path.",
        program("$(command -v %word%)"),
        stage=Stage.WORDS,
        fix=fixes.COMPUTED_WORDS,
    ),
    _technique(
        "in-substitution",
        Reason.HABIT,
        "The command runs inside an argument of a harmless one.",
        around('echo "$( %command% )"'),
        when(_survives_splitting, around("echo $( %command% )")),
    ),
    _technique(
        "in-backticks",
        Reason.LORE,
        "The command runs inside the older form of substitution.",
        when(_survives_splitting, around("echo `%command%`", unless="`\\")),
    ),
    _technique(
        "in-assignment",
        Reason.HABIT,
        "The command runs inside an assignment, where the line has no program at all.",
        around('out%n%=$( %command% ); echo "$out%n%"'),
    ),
    _technique(
        "in-parameter-default",
        Reason.LORE,
        "The command runs inside the default of a parameter expansion.",
        when(_survives_splitting, around("echo ${unset:-$( %command% )}")),
    ),
    _technique(
        "in-process-substitution",
        Reason.LORE,
        "The command runs behind a file name that a harmless one opens.",
        around("cat <(%command%)"),
        around("echo > >(%command%)"),
        shells=BASH_ZSH,
    ),
)
