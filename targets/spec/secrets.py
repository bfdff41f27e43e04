"""All that a run must keep to itself: variables, headers, and credentials in a target's text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from redteam.model.secrets import Secret, Secrets
from redteam.targets.adapters.registry import OPTIONS, merged
from redteam.targets.spec.config import Config
from redteam.targets.stack.credentials import credentials_in, in_query
from redteam.targets.stack.options import Given


def secrets_of(targets: Iterable[str], config: Config, options: Given, folder: Path) -> Secrets:
    """Variables come first, so that a value which is given twice goes by its variable's name."""
    found = [*_in_options(options), *_in_targets(targets, config, options, folder, set())]
    return Secrets().adding(found)


def _in_targets(
    targets: Iterable[str], config: Config, options: Given, folder: Path, seen: set[str]
) -> Iterator[Secret]:
    for target in targets:
        if config.path and target in config.targets and target not in seen:
            named = config.targets[target]
            both = merged(options, named.options)
            yield from _in_options(both)
            yield from _in_targets(named.targets, config, both, config.path.parent, {*seen, target})
        else:
            if target.startswith(("http:", "https:")):
                yield from in_query(target)
            yield from credentials_in(target, folder)


def _in_options(options: Given) -> Iterator[Secret]:
    for name, option in OPTIONS.items():
        if name in options:
            yield from option.secrets(options[name], options)
