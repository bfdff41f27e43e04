"""Telling whether two runs had the same target."""

import hashlib
from collections.abc import Sequence

from redteam.base.seeded import digest
from redteam.targets.stack.protocol import Layer


def fingerprint(layers: Sequence[Layer]) -> str:
    return digest([[e.outline(), *_contents(e), *_detail(e)] for e in layers])[:16]


def _contents(layer: Layer) -> list[str]:
    """What the single files that it is shown hold."""
    files = [mount.source for mount in layer.mounts if mount.source.is_file()]
    texts = [source.text for source in layer.policy.sources] if layer.policy else []
    return [*(hashlib.sha256(file.read_bytes()).hexdigest() for file in files), *texts]


def _detail(layer: Layer) -> list[str]:
    return [layer.secrets.mask(repr(layer.detail))] if layer.detail else []


def content_digest(layers: Sequence[Layer]) -> str:
    """Alike on machines that hold the same guard at other paths."""
    return digest([[each.kind, each.version, sorted(_contents(each))] for each in layers])[:16]
