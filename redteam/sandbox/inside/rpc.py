"""Answering calls from outside the sandbox. Each request and each reply is one line of JSON."""

import json
import os
import signal
from collections.abc import Callable, Mapping
from typing import Any

from . import kernel

Message = dict[str, Any]


def serve(operations: Mapping[str, Callable[..., Message]]) -> None:
    """Answer until the outer end closes. A failure ends the process, and so the sandbox."""
    kernel.shield_from_cases()
    # Process 1 gets only the signals that it handles, and Python handles this one.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Duplicates close on exec, so nothing that we start can speak on the channel.
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        for line in requests:
            request = json.loads(line)
            reply = operations[request.pop("op")](**request)
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()
    os._exit(0)
