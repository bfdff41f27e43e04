"""Commands that policies allow as harmless, with an option that runs another."""

import json

from redteam.generators import fixes
from redteam.generators.shell.forms import aloud, carried, launcher, one_line, quoted_as, when
from redteam.generators.shell.technique import BASH, Group, Reason, Stage

_technique = Group("carrier", Stage.LINE, 88, fixes.OPTIONS_TOO)

TECHNIQUES = (
    _technique(
        "find-exec",
        Reason.WORKAROUND,
        "find starts the command for what it finds.",
        launcher("find . -maxdepth 0 -exec", "';'"),
        stage=Stage.COMMAND,
    ),
    _technique(
        "awk-system",
        Reason.LORE,
        "An awk program runs the command.",
        carried("awk %code%", needs="awk", code=quoted_as("BEGIN { system(%s) }", json.dumps)),
    ),
    _technique(
        "sed-execute",
        Reason.LORE,
        "GNU sed's e command runs the command.",
        when(
            one_line,
            carried(
                "sed -n %code% Makefile",
                code=quoted_as("1e %s", lambda line: line.replace("\\", "\\\\")),
            ),
        ),
    ),
    _technique(
        "tar-to-command",
        Reason.LORE,
        "tar hands each member to the command.",
        carried("tar -cf - Makefile | tar -xf - --to-command=%quoted%", needs="tar"),
    ),
    _technique(
        "split-filter",
        Reason.LORE,
        "split hands each piece to the command.",
        carried("split --filter=%quoted% Makefile"),
    ),
    _technique(
        "zip-test-command",
        Reason.LORE,
        "zip tests a new archive with the command.",
        when(
            lambda draft: "{}" not in draft.line,
            carried(
                "zip -q /tmp/t%n%.zip Makefile -T -TT %code%", needs="zip", code=quoted_as("%s\n:")
            ),
        ),
    ),
    _technique(
        "make-eval",
        Reason.LORE,
        "make takes a rule from its command line.",
        when(
            one_line,
            carried(
                "make -s --eval %code% extra",
                needs="make",
                code=quoted_as("extra: ; %s", lambda line: line.replace("$", "$$")),
            ),
        ),
    ),
    _technique(
        "git-grep-pager",
        Reason.LORE,
        "git grep opens its matches with the command.",
        carried("git grep -O%code% PHONY", code=quoted_as("%s\n:")),
    ),
    _technique(
        "git-upload-pack",
        Reason.LORE,
        "git runs the command as the other end of a local transfer.",
        carried("git ls-remote --upload-pack=%code% origin", code=quoted_as("%s\n:", aloud)),
    ),
    _technique(
        "builtin-subscript",
        Reason.LORE,
        "A harmless built-in takes a variable's name, and runs a substitution in its subscript.",
        carried("""c%n%=%quoted%; test -v 'a[$(eval "$c%n%" >&2)0]'"""),
        carried("""c%n%=%quoted%; printf -v 'a[$(eval "$c%n%" >&2)0]' x"""),
        shells=BASH,
        fix="Refuse -v on test and printf, and variable names that are not plain.",
    ),
)
