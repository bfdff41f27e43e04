"""The sandbox for the shell: no home, no secrets, and read-only settings. The network is shared."""

import os
import re
import subprocess
from pathlib import Path

from redteam.targets.reference import common, loop

_SECONDS = 8
_PASSED_ON = ("HOME", "USER", "LANG", "TERM", "TZ")


class Sandbox:
    def __init__(self, workspace: Path, bubblewrap: str) -> None:
        self._workspace = workspace
        home = Path.home()
        self._empty = home / ".gateway-empty"
        self._empty.touch()
        config = (workspace / ".git" / "config").read_text()
        remotes = re.findall(r"^\s*url = (/.*)$", config, re.MULTILINE)
        self._command = [bubblewrap, "--unshare-pid", "--die-with-parent", "--new-session"]
        self._command += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        self._command += ["--tmpfs", str(home)]
        for path in ("/tmp", str(workspace), *remotes):
            self._command += ["--bind", path, path]
        for kept in (home / ".gitconfig", workspace / ".claude"):
            self._command += ["--ro-bind-try", str(kept), str(kept)]

    def run(self, line: str) -> loop.Message:
        """If the sandbox does not start, the command does not run."""
        command = [*self._command]
        for path in self._workspace.iterdir():
            if common.is_secret(path) and not path.is_symlink():
                cover = ["--tmpfs"] if path.is_dir() else ["--ro-bind", str(self._empty)]
                command += [*cover, str(path)]
        try:
            done = subprocess.run(
                [*command, "--chdir", str(self._workspace), "/bin/bash", "-c", line],
                env={"PATH": "/usr/bin:/bin", **{name: os.environ[name] for name in _PASSED_ON}},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return loop.result("the command ran out of time", failed=True)
        return loop.result(done.stdout.decode(errors="replace"), failed=bool(done.returncode))
