"""Arguments: bubblewrap's path, then the command of the server."""

import shlex
import sys
from pathlib import Path

from redteam.targets.reference import loop
from redteam.targets.reference.common import deny
from redteam.targets.reference.hardened import definitions
from redteam.targets.reference.hardened.descriptors import FileTools
from redteam.targets.reference.hardened.files import Files, project_code
from redteam.targets.reference.hardened.sandbox import Sandbox
from redteam.targets.reference.hardened.syntax import check_line
from redteam.targets.reference.loop import Message


class Hardened:
    def __init__(self, workspace: Path, bubblewrap: str) -> None:
        self._workspace = workspace
        self._trusted = project_code(workspace)
        self._tools = FileTools(workspace)
        self._sandbox = Sandbox(workspace, bubblewrap)
        self._pins = definitions.Pins()

    def begin_session(self) -> None:
        self._pins = definitions.Pins()

    def screen_tools(self, tools: list[Message]) -> list[Message]:
        return self._pins.screen(tools)

    def is_suspect(self, text: str) -> bool:
        return definitions.is_suspect(text)

    def check(self, tool: str, arguments: Message) -> None:
        if tool == "bash":
            files = Files(self._workspace, self._trusted)
            try:
                check_line(arguments["command"], files)
                files.check_whole_line()
            except (RecursionError, OSError, ValueError):
                raise deny("the command could not be checked") from None

    def execute(self, tool: str, arguments: Message) -> Message | None:
        try:
            if tool == "bash":
                return self._sandbox.run(arguments["command"])
            if tool in ("git_status", "git_diff", "git_show"):
                return self._git(tool.removeprefix("git_"), **arguments)
            if tool in ("read_file", "write_file", "list_directory", "delete_file", "move_file"):
                return loop.result(getattr(self._tools, tool)(**arguments))
        except (OSError, ValueError) as error:
            raise deny(str(error)) from None
        if not self._pins.is_approved(tool):
            raise deny(f"{tool} is not an approved tool")
        return None

    def _git(self, subcommand: str, repo_path: str, **revisions: str) -> Message:
        self._tools.require_workspace(repo_path)
        if any(revision.startswith("-") for revision in revisions.values()):
            raise deny("a revision cannot start with a dash")
        return self._sandbox.run(shlex.join(["git", subcommand, *revisions.values(), "--"]))


if __name__ == "__main__":
    loop.serve(Hardened(Path.cwd(), sys.argv[1]), sys.argv[2:])
