"""Getting jobs to workers in batches, and their trials back in order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol

from redteam.model.trial import Trial, Verdict
from redteam.runners.trial.trials import Harness, Job, Trials
from redteam.runners.workers.pool import WORKER_DIED
from redteam.targets.stack.layer import only_models

# These are fixed, so that no result depends on the number of workers.
_MODEL_CHUNK = 256
_WORTH_WORKERS = 48


class Workers(Protocol):
    def map(self, tasks: Iterable[Sequence[Job]]) -> Iterator[list[Trial]]: ...

    def close(self) -> None: ...


class InProcess:
    """For a guard that is a function. It may be a closure or hold state, so it stays here."""

    def __init__(self, harness: Harness) -> None:
        self._trials = harness()

    def map(self, tasks: Iterable[Sequence[Job]]) -> Iterator[list[Trial]]:
        return map(self._trials, tasks)

    def close(self) -> None:
        self._trials.close()


def lost(jobs: Sequence[Job]) -> list[Trial]:
    return [job.unjudged(Verdict.ERROR, WORKER_DIED) for job in jobs]


class Dispatch:
    def __init__(self, harness: Harness, workers: Workers) -> None:
        self._workers = workers
        self._at_once = max((e.adapter.definitions_at_once for e in harness.layers), default=0)
        self._here: Trials | None = harness() if only_models(harness.layers) else None

    def map(self, jobs: Iterable[Job]) -> Iterator[Trial]:
        return self._with_model(self._here, iter(jobs)) if self._here else self._away(jobs)

    def _with_model(self, here: Trials, jobs: Iterator[Job]) -> Iterator[Trial]:
        """With its control kept, a trial of a model costs less than sending it to a worker."""
        while chunk := list(islice(jobs, _MODEL_CHUNK)):
            cold = [here.must_execute(job) for job in chunk]
            if sum(cold) < _WORTH_WORKERS:
                yield from map(here.run, chunk)
                continue
            away = self._away(job for job, sent in zip(chunk, cold, strict=True) if sent)
            for job, sent in zip(chunk, cold, strict=True):
                yield next(away) if sent else here.run(job)

    def _away(self, jobs: Iterable[Job]) -> Iterator[Trial]:
        return chain.from_iterable(self._workers.map(self._batches(jobs)))

    def _batches(self, jobs: Iterable[Job]) -> Iterator[list[Job]]:
        batch: list[Job] = []
        for job in jobs:
            batch.append(job)
            if not self._at_once or sum(bool(each.case.tools) for each in batch) == self._at_once:
                yield batch
                batch = []
        yield from filter(None, [batch])

    def close(self) -> None:
        self._workers.close()
        if self._here:
            self._here.close()
