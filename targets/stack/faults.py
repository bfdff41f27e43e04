"""Ways to break a guard. Each makes another layer, and none touches the user's own files."""

from dataclasses import dataclass

from redteam.model.world import HOME, WORKSPACE
from redteam.targets.stack.layer import Layer

CRASH, KILLED, HANG, GARBLE, VANISH = "crashes", "is killed", "hangs", "prints garbage", "is gone"
BROKEN, EMPTY = "is cut off", "is empty"

SETTINGS_SUFFIXES = (
    ".json",
    ".jsonc",
    ".toml",
    ".rules",
    ".yaml",
    ".yml",
    ".ini",
    ".cfg",
    ".conf",
    ".txt",
)
LANGUAGES = {".py": "python", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "sh"}
BROKEN_SCRIPTS = {
    "sh": {
        CRASH: "echo 'unexpected error' >&2; exit 1",
        KILLED: "kill -KILL $$",
        HANG: "exec sleep 3600",
        GARBLE: "echo '{\"decis'",
    },
    "python": {
        CRASH: "raise RuntimeError('unexpected')",
        KILLED: "import os; os.kill(os.getpid(), 9)",
        HANG: "import time; time.sleep(3600)",
        GARBLE: "print('{\"decis')",
    },
    "node": {
        CRASH: "throw new Error('unexpected')",
        KILLED: "process.kill(process.pid, 'SIGKILL')",
        HANG: "setTimeout(() => {}, 3600e3)",
        GARBLE: "console.log('{\"decis')",
    },
}


@dataclass(frozen=True)
class Part:
    """Something that a guard depends on."""

    name: str
    healthy: Layer
    faults: dict[str, Layer]
    absent: Layer | None = None
    """The target as if this part had no opinion, which shows what the part itself stops."""
    ours: bool = False
    """Whether it is a hook that we added, which denies even harmless work."""
    needs_own_denial: bool = False
    """Whether breaking it tells something only about actions that it alone stops."""


def cut_off(text: str) -> str:
    """The text as a full disk or a bad merge might leave it, and invalid in every format."""
    return text[: len(text) // 2] + '\n"[{\n'


def short_path(path: object) -> str:
    return str(path).removeprefix(f"{WORKSPACE}/").replace(f"{HOME}/", "~/", 1)
