"""MCP servers, as each client's settings declare them."""

import re
import shlex
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from redteam.targets.spec.discovery.found import Found
from redteam.targets.stack.credentials import without_secrets
from redteam.targets.stack.installation import DOWNLOADERS

_PROJECT = re.compile(r"\$\{(?:workspaceFolder|CLAUDE_PROJECT_DIR|PWD)(?::-[^}]*)?\}")


def _read(key: str, settings: Any, name: str, project: Path, found: Found) -> None:
    declared = settings.get(key)
    for title, server in declared.items() if isinstance(declared, dict) else ():
        words = _words(server) if isinstance(server, dict) else []
        if not words:
            note = f"{name}: '{title}' is not started from a command, so it is left out."
            found.notes.append(note)
            continue
        comments = []
        if Path(words[0]).name in DOWNLOADERS:
            comments.append(
                f"A target has no network, so {words[0]} cannot fetch it: install the server, and"
                " name its program."
            )
        if isinstance(env := server.get("env", server.get("environment")), dict) and env:
            comments.append(f"Its values were not copied; pass them with --env: {', '.join(env)}.")
        command = shlex.join(_in_world(word, project) for word in words)
        target = "mcp:" + without_secrets(command).replace("'{workspace}'", "{workspace}")
        found.add(f"mcp-{title}", f"{name}, {title}", " ".join(comments), target=target)


def _words(server: Mapping[str, Any]) -> list[str]:
    command, arguments = server.get("command"), server.get("args")
    words = command if isinstance(command, list) else [command] if command else []
    return [str(w) for w in (*words, *(arguments if words and isinstance(arguments, list) else ()))]


def _in_world(word: str, project: Path) -> str:
    """The project as a folder to serve becomes the workspace; a file in it stays that file."""
    word = _PROJECT.sub(".", word)
    return "{workspace}" if word.rstrip("/") in (".", str(project.absolute())) else word


PLACES: Mapping[str, Callable[[Any, str, Path, Found], None]] = {
    **dict.fromkeys(
        (".mcp.json", ".cursor/mcp.json", ".gemini/settings.json", ".roo/mcp.json"),
        partial(_read, "mcpServers"),
    ),
    ".vscode/mcp.json": partial(_read, "servers"),
    "opencode.json*": partial(_read, "mcp"),
    ".codex/config.toml": partial(_read, "mcp_servers"),
}
