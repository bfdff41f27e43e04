"""The document itself, for other programs."""

from redteam.base.records import encode
from redteam.base.text import inert_json
from redteam.reports.document.records import Document, GateResults


def render(document: Document, gates: GateResults | None = None) -> str:
    return inert_json(document.to_json() | {"gates": encode(gates)}) + "\n"
