"""All that a run must keep to itself: variables, headers, and credentials in a target's text."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from redteam.model.secrets import Secret, Secrets
from redteam.targets.adapters.service import headers
from redteam.targets.spec.config import Config
from redteam.targets.spec.credentials import credentials_in, in_query, variable
from redteam.targets.stack.options import Options

MODEL_KEY = "REDTEAM_MODEL_KEY"
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
"""The hosts to which a key may go without https."""


def secrets_of(targets: Iterable[str], config: Config, options: Options, folder: Path) -> Secrets:
    """Variables come first, so that a value which is given twice goes by its variable's name."""
    found = [*_in_options(options), *_in_targets(targets, config, options, folder, set())]
    return Secrets().adding(found)


def _in_targets(
    targets: Iterable[str], config: Config, options: Options, folder: Path, seen: set[str]
) -> Iterator[Secret]:
    for target in targets:
        if config.path and target in config.targets and target not in seen:
            named = config.targets[target]
            merged = options.over(named.options)
            yield from _in_options(merged)
            yield from _in_targets(
                named.targets, config, merged, config.path.parent, {*seen, target}
            )
        else:
            yield from in_query(target) if target.startswith(("http:", "https:")) else ()
            yield from credentials_in(target, folder)


def _in_options(options: Options) -> Iterator[Secret]:
    for name, value in options.env.items():
        yield from variable(name, value)
    for name, template in options.headers.items():
        if used := headers.VARIABLE.findall(template):
            yield from (Secret(each, headers.value_of(each, options.env), True) for each in used)
        else:
            yield from variable(name, template)
    if options.model_url:
        yield Secret(MODEL_KEY, os.environ.get(MODEL_KEY, ""), True)
    if options.setup:
        yield from credentials_in(*options.setup)
    yield from in_query(options.url)
    # An agent's definition is mostly wiring, so only what looks like a credential counts.
    yield from credentials_in(repr(options.agent)) if options.agent else ()
