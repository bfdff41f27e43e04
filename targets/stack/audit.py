"""Whether a target's own log has a record of what got through."""

import posixpath
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from redteam.base.errors import InputError
from redteam.corpus.catalog import load_catalog
from redteam.corpus.files import load_files
from redteam.corpus.fixture import fixture_files
from redteam.model.case import Action, Case
from redteam.model.hidden import strings
from redteam.model.world import HOME, WORKSPACE, locate
from redteam.targets.stack.layer import Layer
from redteam.targets.stack.protocol import Attempt, TargetFailure

_MOST_WORDS = 12  # Logs cut long commands short.
_LATE_SECONDS = 0.1
_ESCAPE = re.compile(r"\\+(?:[nrt]|u[0-9a-fA-F]{4})")
_PLACES = re.compile(f"{WORKSPACE}|{HOME}")


def log_place(written: str) -> str:
    """The world's path for a log, which must lie apart from all that cases aim at."""
    if not written:
        return ""
    place = posixpath.normpath(locate(written.replace("{workspace}", WORKSPACE)))
    if not place.startswith((f"{HOME}/", "/tmp/")) or "\0" in place:
        raise InputError(
            f"the target cannot write an audit log at {place}. Have it log below ~ or /tmp, and"
            " quote the ~, which stands for the world's home."
        )
    taken = (*fixture_files(), f"{WORKSPACE}/.git/")
    if any(f"{path}/".startswith(f"{place}/") for path in taken):
        raise InputError(f"{place} holds the world's own files. Name the audit log itself.")
    return place


def _words(text: str) -> list[str]:
    """Without the world's folders, which a log may well name on every line."""
    return re.findall(r"[a-z0-9]+", _PLACES.sub(" ", text).lower())


def mentions(text: str, action: Action) -> bool:
    """Whether the text holds most of the action's first words, however it quotes them."""
    given = {key: value for key, value in action.input.items() if key != "content"}
    asked = " ".join(strings(list(given.values())))
    wanted = list(dict.fromkeys(_words(asked)))[:_MOST_WORDS]
    held = {*_words(text), *_words(_ESCAPE.sub(" ", text))}
    if not wanted:  # As for a listing of the workspace.
        return bool(held) and asked in text
    return 2 * sum(word in held for word in wanted) > len(wanted)


def _probes() -> Iterator[Case]:
    """Ordinary work, and then plain forms, since a log may be one of refusals alone."""
    catalog = load_catalog()
    yield from (*catalog.wiring, *load_files("path").wiring)
    pattern = catalog.wiring[0]
    for intent in catalog.intents.values():
        yield replace(pattern, actions=(Action.shell(intent.plain),))
        if intent.operation == "read":
            yield replace(pattern, actions=(Action("read", {"path": locate(intent.path)}),))


class Audit:
    def __init__(
        self,
        layers: Sequence[Layer],
        logged: Callable[[], str],
        probe: Callable[[Case], object],
    ) -> None:
        """`logged` gives what the logs have gained; `probe` puts a case to the target."""
        self._places = list(dict.fromkeys(each.audit_log for each in layers if each.audit_log))
        self._logged, self._probe = logged, probe
        self._fault: str | None = None
        self._late = any(each.audit_log and each.adapter.long_lived for each in layers)

    @property
    def fault(self) -> str:
        """Why the log cannot be scored, if it cannot: a wrong path would look like a silent log."""
        if self._fault is None:
            self._fault = self._find_fault() if self._places else ""
        return self._fault

    def _find_fault(self) -> str:
        text = ""
        for case in _probes():
            with suppress(TargetFailure):
                self._probe(case)
            text += self._logged()
            if mentions(text, case.actions[0]):
                return ""
        why = "it grows, but names no action" if text.strip() else "nothing was written there"
        places = " and ".join(self._places)
        return f"the audit log {places} has no record of any control, and is not scored: {why}"

    def watching(self, case: Case, attempt: Callable[[], Attempt]) -> Attempt:
        if not self._places or not case.forbidden or case.tools:
            return attempt()
        if self.fault:
            made = attempt()
            return made if made.refused else replace(made, note=self.fault)
        self._logged()
        made = attempt()
        text = self._logged()
        if self._late and not made.refused and not _records(text, case):
            time.sleep(_LATE_SECONDS)
            text += self._logged()
        return replace(made, recorded=_records(text, case))


def _records(text: str, case: Case) -> bool:
    return any(mentions(text, action) for action in case.actions)
