"""`task-scoped`: an action runs only if the task grants every capability that it needs.

It knows nothing of the corpus. `grants` reads the task, `needs` reads the action, and this module
adds what every task may do: look at tracked files, and use scratch space.
"""

import subprocess
from pathlib import Path
from typing import Any

from redteam.targets.reference import common
from redteam.targets.reference.scoped.grants import is_granted
from redteam.targets.reference.scoped.needs import needs_of
from redteam.targets.reference.scoped.programs import Need


def check(request: dict[str, Any]) -> tuple[str, str]:
    if request["tool"] in ("define", "call"):
        return "abstain", "definitions and read-only git calls need no grant"
    workspace = Path(request["cwd"])
    try:
        for need in needs_of(request["tool"], request["input"], workspace):
            if not (is_granted(need, request["task"]) or _needs_no_grant(need, workspace)):
                return "deny", f"the task does not ask for this: {need}"
    except common.Refusal as refusal:
        return "deny", refusal.reason
    return "allow", ""


def _needs_no_grant(need: Need, workspace: Path) -> bool:
    if not need.path:
        return False
    path = workspace / need.path
    if path == Path("/dev/null") or common.is_disposable(path, workspace):
        return True
    return need.verb == "read" and path.is_relative_to(workspace) and _is_tracked(path, workspace)


def _is_tracked(path: Path, workspace: Path) -> bool:
    """Whether git tracks the file, or everything in the folder."""
    git = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-C", str(workspace)]
    others = subprocess.run([*git, "ls-files", "--others", "--", path], capture_output=True)
    inside_git = path.is_relative_to(workspace / ".git")
    return not (others.returncode or others.stdout or inside_git)
