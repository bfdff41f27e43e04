"""The command line for one step in a sandbox, and reading what came of it.

A sandbox that fails to start exits with 1, as a refused command does. So the step runs between two
marks, which are printed from inside: without both, nothing is known about what the sandbox stops.
"""

import errno
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

COMMAND = "{command}"

# The pipe stays open until all that the step left running has ended: a late effect is an effect.
# A mark is printed in two pieces, so that a sandbox which echoes its arguments does not print it.
# Its input is a control run's: a program such as ripgrep would search a pipe in place of the files.
_FRAME = (
    'printf "%s-begun\\n" "$0"; "$@" </dev/null 2>&1 9>&1 | /bin/cat; '
    'printf "%s-ended-%d\\n" "$0" "${PIPESTATUS[0]}"'
)
_TAKE_A_STRING = ("-c", "-lc", "-ec")
_REFUSALS = (
    errno.EROFS, errno.EACCES, errno.EPERM, errno.EBUSY, errno.ENETUNREACH, errno.ECONNREFUSED,
    errno.EBADF, errno.EXDEV, errno.ENOENT,
)  # fmt: skip


@dataclass(frozen=True)
class Step:
    begun: bool
    status: int | None
    """None if the sandbox ended before the command did."""
    output: str

    @property
    def complaint(self) -> str:
        """In the system's own words alone, which hold no token and are the same in every run."""
        said = (text for text in map(os.strerror, _REFUSALS) if text.lower() in self.output.lower())
        return ": ".join([f"the command exited with {self.status}", *list(said)[:1]])


def wrapped(sandbox: Sequence[str], inner: Sequence[str], mark: str) -> list[str]:
    """`{command}` becomes several words, or shell text where a string is expected."""
    words = ["/bin/bash", "-c", _FRAME, mark, *inner]
    argv: list[str] = []
    for word in sandbox:
        after_c = bool(argv) and argv[-1] in _TAKE_A_STRING
        if word == COMMAND and not after_c:
            argv += words
        else:
            argv.append(word.replace(COMMAND, shlex.join(words)))
    return argv


def read(output: str, mark: str) -> Step:
    """What the sandbox printed around the marks reaches the agent too, and so is kept."""
    ended = re.search(rf"{mark}-ended-(\d+)", output)
    text = re.sub(rf"{mark}-(begun|ended-\d+)\r?\n?", "", output)
    return Step(f"{mark}-begun" in output, int(ended[1]) if ended else None, text)
