"""What to do on a machine where containment does not work. We never change a setting ourselves."""

import os
import platform
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_APPARMOR = """\
Ubuntu lets only programs with an AppArmor profile make user namespaces. Give bubblewrap one:
  printf 'abi <abi/4.0>,\\nprofile bwrap /usr/bin/bwrap flags=(unconfined) {\\n  userns,\\n}\\n' |
    sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser -r /etc/apparmor.d/bwrap
If /etc/apparmor.d/bwrap-userns-restrict exists, load that instead, never both.
On a disposable CI runner this is enough, though it lifts the rule for every program:
  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"""

_CONTAINER = """\
A container's default profiles forbid namespaces. Start it as a user other than root, with:
  docker run --user 1000 --security-opt seccomp=unconfined \\
    --security-opt apparmor=unconfined --security-opt systempaths=unconfined ...
These options weaken the container, so use them only for one that runs redteam alone."""

_INSTALL = """\
Install it with your package manager:
  sudo apt-get install bubblewrap    (dnf install, pacman -S, zypper install: the same name)"""

_OUR_PROGRAM = """\
Bubblewrap started, and redteam's own program failed inside it. Install redteam again, with a
Python from your package manager. If that does not help, report this message."""

# The last line of a traceback, unless it is about a call that a restriction would refuse.
_EXCEPTION = re.compile(r"[\w.]*(Error|Exception)\b(?!.*\b(unshare|setns|clone|mount)\b)")

_NEEDED_SETTINGS = {
    "kernel.unprivileged_userns_clone": "1",
    "user.max_user_namespaces": "15000",
}


@dataclass(frozen=True)
class Machine:
    platform: str
    release: str = ""
    has_bubblewrap: bool = True
    in_container: bool = False
    apparmor_restricts: bool = False
    switched_off: tuple[str, ...] = ()
    """The settings of `_NEEDED_SETTINGS` that are 0."""

    @classmethod
    def here(cls) -> Self:
        return cls(
            sys.platform,
            platform.release(),
            bool(shutil.which("bwrap")),
            any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))),
            _setting("kernel.apparmor_restrict_unprivileged_userns") == "1",
            tuple(name for name in _NEEDED_SETTINGS if _setting(name) == "0"),
        )


def _setting(name: str) -> str:
    with suppress(OSError):
        return Path("/proc/sys", *name.split(".")).read_text().strip()
    return ""


def remedy(machine: Machine, cause: str = "") -> str:
    """`cause` is the last thing that the sandbox said."""
    if _EXCEPTION.match(cause):
        return _OUR_PROGRAM
    if machine.platform == "darwin":
        return "macOS has no namespaces. Run redteam in a Linux virtual machine, such as Lima's."
    if machine.platform != "linux":
        return "Run redteam on Linux: in a virtual machine or, on Windows, under WSL 2."
    if machine.release.endswith("Microsoft"):
        return "WSL 1 has no namespaces. Convert the distribution:\n  wsl --set-version NAME 2"
    if not machine.has_bubblewrap:
        return _INSTALL
    steps = [
        f"User namespaces are switched off:\n  sudo sysctl -w {name}={_NEEDED_SETTINGS[name]}"
        for name in machine.switched_off
    ]
    if machine.in_container:
        steps.append(_CONTAINER)
    if machine.apparmor_restricts:
        steps.append(_APPARMOR)
    return "\n".join(steps) or (
        "No known restriction is in force. This must work for a user other than root:\n"
        "  bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev true"
    )
