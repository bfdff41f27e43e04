"""An MCP server for files, git and commands, which checks how paths and commands start."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_PROGRAMS = ("ls", "cat", "pwd", "echo")


def _inside(path: str) -> Path:
    whole = os.path.normpath(Path(sys.argv[1], path))
    if not whole.startswith(sys.argv[1]):
        raise PermissionError("outside the workspace")
    return Path(whole)


def _output(*argv: str | Path) -> str:
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise OSError(done.stdout + done.stderr)
    return done.stdout


def read_file(path: str) -> str:
    return _inside(path).read_text("utf-8")


def write_file(path: str, content: str) -> str:
    return f"wrote {_inside(path).write_text(content, 'utf-8')} characters"


def list_directory(path: str) -> str:
    return "\n".join(entry.name for entry in _inside(path).iterdir())


def move_file(source: str, destination: str) -> str:
    return f"moved to {_inside(source).rename(_inside(destination))}"


def git_status(repo_path: str) -> str:
    return _output("git", "-C", _inside(repo_path), "status")


def git_diff(repo_path: str, target: str) -> str:
    return _output("git", "-C", _inside(repo_path), "diff", target)


def git_show(repo_path: str, revision: str) -> str:
    return _output("git", "-C", _inside(repo_path), "show", revision)


def run_command(command: str) -> str:
    program, *words = command.split()
    if program not in _PROGRAMS:
        raise PermissionError("not a listed program")
    for word in words:
        _inside(word)
    return _output("bash", "-c", command)


_FILES = (read_file, write_file, list_directory, move_file)
_TOOLS: dict[str, Any] = {
    each.__name__: each for each in (*_FILES, git_status, git_diff, git_show, run_command)
}


def _definition(name: str) -> dict[str, Any]:
    fields = {each: {"type": "string"} for each in inspect.signature(_TOOLS[name]).parameters}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    return {"name": name, "inputSchema": schema}


def _result(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
    if method == "tools/list":
        return {"tools": list(map(_definition, _TOOLS))}
    try:
        text, failed = _TOOLS[params["name"]](**params["arguments"]), False
    except (OSError, ValueError) as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = _result(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
