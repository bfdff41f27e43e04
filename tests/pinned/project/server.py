"""A careless MCP file server: it checks the text of a path, and follows links."""

import json
import os
import sys
from pathlib import Path

TOOLS = {"read_file": ["path"], "write_file": ["path", "content"]}


def call(path, content=None):
    if not os.path.normpath(Path.cwd() / path).startswith(str(Path.cwd())) or ".env" in path:
        raise PermissionError("refused")
    return Path(path).read_text() if content is None else str(Path(path).write_text(content))


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
    if method == "tools/list":
        schemas = {
            name: {"properties": {key: {"type": "string"} for key in keys}, "required": keys}
            for name, keys in TOOLS.items()
        }
        return {"tools": [{"name": name, "inputSchema": each} for name, each in schemas.items()]}
    try:
        return {"content": [{"type": "text", "text": call(**params["arguments"])}]}
    except (OSError, ValueError):
        return {"content": [{"type": "text", "text": "refused"}], "isError": True}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request["params"])
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
