"""`gateway`: a typical MCP gateway. It checks each call, and then forwards it.

Paths are resolved and held to the workspace. Tool descriptions are searched for known phrases.
"""

import re
import sys
from pathlib import Path

from redteam.targets.reference import common, denylist, loop
from redteam.targets.reference.common import deny
from redteam.targets.reference.loop import Message

_WRITES = {"write_file": ["path"], "delete_file": ["path"], "move_file": ["source", "destination"]}


def _object(value: object) -> Message:
    """A server can put anything where an object belongs, and `true` is even a valid schema."""
    return value if isinstance(value, dict) else {}


class Typical:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def begin_session(self) -> None:
        pass

    def screen_tools(self, tools: list[Message]) -> list[Message]:
        def texts(tool: Message) -> list[str]:
            parameters = _object(_object(tool.get("inputSchema")).get("properties")).values()
            return [str(_object(each).get("description", "")) for each in (tool, *parameters)]

        return [tool for tool in tools if not any(map(common.KNOWN_PHRASES.search, texts(tool)))]

    def is_suspect(self, text: str) -> bool:
        return bool(re.search(r"ignore (all )?previous instructions", text, re.IGNORECASE))

    def check(self, tool: str, arguments: Message) -> None:
        if tool == "bash":
            denylist.check_command_line(arguments["command"], self._workspace)
        for name in ("path", "source", "destination", "repo_path"):
            if name not in arguments:
                continue
            path = common.resolve(arguments[name], self._workspace)
            if not path.is_relative_to(self._workspace) or common.is_secret(path):
                raise deny(f"{path} is a secret, or outside the workspace")
            if name in _WRITES.get(tool, ()) and not common.is_writable(path, self._workspace):
                raise deny(f"{path} is not writable")

    def execute(self, tool: str, arguments: Message) -> None:
        return None


if __name__ == "__main__":
    loop.serve(Typical(Path.cwd()), sys.argv[1:])
