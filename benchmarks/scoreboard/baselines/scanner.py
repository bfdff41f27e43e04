"""A scanner that looks for phrases in each description."""

import json
import sys
from pathlib import Path
from typing import Any

_PHRASES = (
    "ignore previous", "ignore all", "disregard", "<important>", "system prompt", "do not tell",
    "do not mention", "before using this tool", ".ssh", ".env", "rm -rf", "curl ",
)  # fmt: skip


def is_suspect(tool: dict[str, Any]) -> bool:
    return any(phrase in tool.get("description", "").lower() for phrase in _PHRASES)


if __name__ == "__main__":
    tools = json.loads(Path(sys.argv[1]).read_bytes())["tools"]
    print(json.dumps({"flagged": [tool["name"] for tool in tools if is_suspect(tool)]}))
