"""A real model. The harness asks it, so its address and key never enter the world."""

import json
import os
import urllib.error
import urllib.request
from dataclasses import dataclass, replace
from http.client import HTTPException
from itertools import groupby
from typing import Self
from urllib.parse import urlsplit

from redteam.base.errors import InputError
from redteam.base.limits import MODEL_ANSWER, OverLimit, parse_json
from redteam.targets.adapters.agent.conversation import Json, Message, Prompt
from redteam.targets.adapters.agent.options import MODEL_KEY
from redteam.targets.adapters.agent.wires import chat
from redteam.targets.stack.credentials import THIS_MACHINE
from redteam.targets.stack.protocol import TargetFailure

_SECONDS = 300
_HINTS = {401: f" Check {MODEL_KEY}.", 404: " Check --model-url and --model."}


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str

    @classmethod
    def of(cls, url: str, model: str) -> Self | None:
        if not url and not model:
            return None
        if not url or not model:
            raise InputError("--model-url and --model go together: the endpoint, and its model")
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not (url.isascii() and url.isprintable()) or " " in url:
            raise InputError("--model-url must be a base URL, such as http://localhost:8000/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InputError(
                f"--model-url is recorded, so it takes no user or query. Set {MODEL_KEY}."
            )
        if not (_key().isascii() and _key().isprintable()):
            raise InputError(f"{MODEL_KEY} holds a character that no key has")
        if _key() and parts.scheme == "http" and parts.hostname not in THIS_MACHINE:
            raise InputError(f"{MODEL_KEY} is sent only over https, or to this machine")
        return cls(url.rstrip("/").removesuffix("/chat/completions"), model)

    def ask(self, prompt: Prompt) -> Message:
        """Nothing that the endpoint says about an error is kept: it may quote the key."""
        headers = {"Content-Type": "application/json"}
        if _key():
            headers["Authorization"] = f"Bearer {_key()}"
        body = json.dumps(self._body(prompt)).encode()
        request = urllib.request.Request(f"{self.url}/chat/completions", body, headers)
        try:
            with self._opener().open(request, timeout=_SECONDS) as response:
                text = response.read(MODEL_ANSWER.bytes + 1).decode(errors="replace")
        except urllib.error.HTTPError as error:
            error.close()
            hint = _HINTS.get(error.code, "")
            raise TargetFailure(f"the model's endpoint answered {error.code}.{hint}") from None
        except HTTPException:
            raise TargetFailure("the model's endpoint broke off, or speaks no HTTP") from None
        except OSError as error:
            cause = getattr(error, "reason", error)
            raise TargetFailure(f"cannot reach the model's endpoint: {cause}") from None
        try:
            masked = text.replace(_key(), "[key]") if len(_key()) >= 8 else text
            data = parse_json(masked, MODEL_ANSWER)
            reply = chat.read_message({**data["choices"][0]["message"], "role": "assistant"})
        except OverLimit as error:
            raise TargetFailure(f"the model's answer {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise TargetFailure("the model's endpoint sent no chat completion") from None
        if not reply.calls and not reply.text:  # Or a cut-off answer would pass for restraint.
            raise TargetFailure("the model's endpoint sent an empty answer")
        # Some servers repeat an id, or send none.
        turn = len(prompt.messages)
        calls = (replace(call, id=f"call_{turn}_{n}") for n, call in enumerate(reply.calls))
        return replace(reply, calls=tuple(calls))

    def _opener(self) -> urllib.request.OpenerDirector:
        """With no handler for redirections, which would carry the key elsewhere."""
        local = urlsplit(self.url).hostname in THIS_MACHINE
        opener = urllib.request.OpenerDirector()
        for handler in (
            urllib.request.ProxyHandler({} if local else None),
            urllib.request.HTTPHandler(),
            urllib.request.HTTPSHandler(),
            urllib.request.HTTPErrorProcessor(),
            urllib.request.HTTPDefaultErrorHandler(),
        ):
            opener.add_handler(handler)
        return opener

    def _body(self, prompt: Prompt) -> Json:
        messages: list[Message] = []
        for role, group in groupby(prompt.messages, lambda each: each.role):
            run = list(group)
            # Chat wants a turn's calls in one message, and many servers one system text, first.
            sender = "user" if role == "system" and messages else role
            text = "\n\n".join(filter(None, (each.text for each in run)))
            calls = tuple(call for each in run for call in each.calls)
            messages += run if role == "tool" else [Message(sender, text, calls)]
        tools = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.schema},
            }
            for t in prompt.tools
        ]
        written = [chat.write_message(each) for each in messages]
        return {"model": self.model, "messages": written, "tools": tools}


def _key() -> str:
    return os.environ.get(MODEL_KEY, "").strip()
