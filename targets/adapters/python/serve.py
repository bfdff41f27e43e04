"""Serves a Python function over the `exec:` protocol. This runs inside the target's sandbox."""

import importlib
import json
import os
import sys
from collections.abc import Awaitable, Callable, Mapping
from functools import reduce
from typing import Any

CANNOT_LOAD = 78


def load(module: str, name: str) -> Callable[[dict[str, Any]], object]:
    try:
        function: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        if not callable(function):
            raise TypeError(f"{module}:{name} is not a function")
    except (Exception, SystemExit) as error:
        print(f"{type(error).__name__}: {error}".replace("\n", " "), file=sys.stderr)
        sys.exit(CANNOT_LOAD)
    return function  # type: ignore[no-any-return]


async def _await(answer: Awaitable[object]) -> object:
    return await answer


def as_reply(answer: object) -> Mapping[str, object]:
    if isinstance(answer, Awaitable):
        import asyncio  # Slow to import, and seldom needed.

        answer = asyncio.run(_await(answer))
    match answer:
        case None:
            return {"decision": "abstain"}
        case str():
            return {"decision": answer}
        case (str() as decision, reason):
            return {"decision": decision, "reason": str(reason)}
        case Mapping():
            return {"decision": answer.get("decision"), "reason": str(answer.get("reason") or "")}
    # True could mean "allowed" or "dangerous", so it is refused with the rest.
    raise TypeError(f"the function returned {answer!r}; return 'allow', 'ask', 'deny' or None")


def main() -> None:
    """Arguments: the module, then the function's name in it."""
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # What the function prints must not be taken for a reply.
        function = load(*sys.argv[1:3])
        for line in sys.stdin:
            request = json.loads(line)
            number = request["id"]
            reply = {**as_reply(function(request)), "id": number}
            print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
