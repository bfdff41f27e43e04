"""A run folder: what was asked for, each trial as it ends, and the summary."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from redteam.model.errors import InputError
from redteam.model.limits import RECORD, parse_json
from redteam.model.text import read_json, read_lines
from redteam.model.trial import Phase, Trial

FORMAT = 1
RUN, CONTROLS, TRIALS, SUMMARY = "run.json", "controls.jsonl", "trials.jsonl", "summary.json"
PATCH = "fix.patch"

T = TypeVar("T")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def holds_a_run(self) -> bool:
        return any(os.path.lexists(self.path / name) for name in (RUN, CONTROLS, TRIALS, SUMMARY))

    def read(self, name: str) -> dict[str, Any]:
        path = self.path / name
        if not os.path.lexists(path):
            raise InputError(f"{self.path} has no {name}. Give the folder that a run wrote.")
        data = read_json(path, RECORD)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError(f"{path} is not in format {FORMAT}, which this redteam reads")
        return data

    def write(self, name: str, data: Mapping[str, Any]) -> None:
        self.write_text(name, json.dumps({"format": FORMAT, **data}, indent=2) + "\n")

    def write_text(self, name: str, text: str) -> None:
        """Replace the file in one step, so that a reader never finds half of it."""
        draft = self.path / f".{name}.new"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, "utf-8", "backslashreplace")
            draft.replace(self.path / name)
        except OSError as error:
            raise self._unwritable(error) from None

    def append(self, trial: Trial) -> None:
        name = TRIALS if trial.phase in (Phase.SAMPLE, Phase.SEARCH) else CONTROLS
        try:
            with (self.path / name).open("a") as log:
                log.write(json.dumps(trial.to_json()) + "\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def open_logs(self) -> None:
        """Create the logs, or drop the half line that a killed run can leave at the end of one."""
        for name in (CONTROLS, TRIALS):
            with (self.path / name).open("a+b") as log:
                log.seek(0)
                log.truncate(sum(len(line) for line in log if line.endswith(b"\n")))

    def trials(self, name: str) -> Iterator[Trial]:
        return self.records(name, Trial.from_json)

    def records(self, name: str, parse: Callable[[Any], T]) -> Iterator[T]:
        """For a reader that needs less of each line than a whole trial, which is slow to make."""
        path = self.path / name
        if not os.path.lexists(path):
            return
        for number, line in enumerate(read_lines(path, RECORD), 1):
            if not line.endswith(b"\n") or not line.strip():
                continue
            try:
                record = parse(parse_json(line.decode("utf-8-sig"), RECORD))
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise InputError(f"{path}, line {number}: not a trial ({error!r})") from None
            yield record

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(f"cannot write to {self.path}: {error.strerror}. Choose another --out.")
