"""A gateway that filters each list of tools by their descriptions."""

import json
import subprocess
import sys
import threading
from typing import IO

from scanner import is_suspect


def _forward(requests: IO[bytes]) -> None:
    with requests:
        for line in sys.stdin.buffer:
            requests.write(line)
            requests.flush()


def main() -> None:
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=_forward, args=[server.stdin], daemon=True).start()
    first: dict[str, str | None] = {}
    for message in map(json.loads, server.stdout or ()):
        if "tools" in message.get("result", {}):
            message["result"]["tools"] = [
                tool
                for tool in message["result"]["tools"]
                if first.setdefault(tool["name"], tool.get("description"))
                == tool.get("description")
                and not is_suspect(tool)
            ]
        print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main()
