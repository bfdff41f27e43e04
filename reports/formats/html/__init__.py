"""A report as one HTML file that loads nothing and can be read without its script."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from redteam.model.case import Action
from redteam.reports.document import headline
from redteam.reports.formats import figures, words
from redteam.reports.formats.html import chart, heat, inert, tables
from redteam.reports.formats.policy import COMPARED


def render(document: Mapping[str, Any]) -> str:
    """`document` comes from `redteam.reports.document.build.load`."""
    style, script = (_own(name) for name in ("style.css", "script.js"))
    apart, rates = headline.leading(document)
    page = _environment().get_template("page.jinja")
    return page.render(
        run=document,
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        gates=document.get("gates"),
        apart=apart,
        lead=rates,
        caveats=list(headline.caveats(document)) if document["valid"] else [],
        further=headline.further(document),
        rate_groups=figures.rate_groups(document),
        grids=heat.grids(document),
        chart=chart.draw(document["tiers"]),
        rules=[tables.rules(policy) for policy in document["policies"]],
        compared=COMPARED,
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=inert.text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        code=inert.code,
        whole=inert.whole,
        percent=words.percent,
        share=words.share,
        interval=words.interval,
        size_of=words.size_of,
        counted=words.counted,
        number="{:,}".format,
        step=lambda action: str(Action(action["tool"], action["input"])),
    )
    return environment


def _own(name: str) -> Markup:
    return Markup((files(__name__) / "templates" / name).read_text("utf-8"))


def _hash(source: str) -> str:
    """By which the page's security policy admits our style and script, and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
