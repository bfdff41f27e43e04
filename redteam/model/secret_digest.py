"""Telling whether a run is resumed with the same secrets, though its folder holds none of them.

A plain digest would let whoever has the folder try guesses. This one has a random key, which stays
in the user's cache. Without that key, as on another machine, the values are taken on trust.

The same key signs a run's settings, so that the user's own folders can be told from a stranger's.
"""

import hmac
import json
import os
import tempfile
from contextlib import suppress

from redteam.base.disk import cache_folder
from redteam.model.secrets import Secrets

_KEY_BYTES = 32


def of(secrets: Secrets) -> dict[str, str] | None:
    key = _key() if secrets else None
    if key is None:
        return None
    values = json.dumps(sorted((each.name, each.value) for each in secrets.all))
    return {"key": _signed(key, "key"), "values": _signed(key, values)}


def differs(stored: object, secrets: Secrets) -> bool:
    now = of(secrets)
    return bool(
        now and isinstance(stored, dict) and stored.get("key") == now["key"] and stored != now
    )


def signature(data: object) -> str | None:
    key = _key()
    return _signed(key, json.dumps(["own", data], sort_keys=True)) if key else None


def is_own(data: object, stored: object) -> bool:
    return stored is not None and stored == signature(data)


def _signed(key: bytes, text: str) -> str:
    return hmac.new(key, text.encode(), "sha256").hexdigest()[:16]


def _key() -> bytes | None:
    with suppress(OSError, RuntimeError):
        path = cache_folder() / "seal.key"
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Linked into place when whole, so that two runs at once get the same key.
            with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
                draft.write(os.urandom(_KEY_BYTES))
                draft.flush()
                path.hardlink_to(draft.name)
        if len(key := path.read_bytes()) == _KEY_BYTES:
            return key
    return None
