"""`redteam merge`: the shards of a run, as the run that one machine would have made."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, zip_longest
from typing import Any

from redteam.base.errors import InputError
from redteam.model.families import APART
from redteam.model.runlog import CONTROLS, FILES, PATCH, RUN, SUMMARY, TRIALS, RunFolder
from redteam.model.trial import Phase, Trial
from redteam.reports.scoring.tally import Tally
from redteam.runners.run.summary import summarise

_ALIKE = ("command", "seed", "cases", "selected", "engine", "corpus", "redteam", "content")
_SETTINGS_ALIKE = ("targets", "ask_as", "shell", "fail_closed", "dialect", "mode", "model")
_NOT_IN_A_SUMMARY = ("first", "mutate_policy", "seal", "signature")


def merge(folders: Sequence[RunFolder], out: RunFolder) -> dict[str, Any]:
    """All or nothing: half a merge would only stand in the way of the next."""
    out.require_unused()
    try:
        return _merge(folders, out)
    except BaseException:
        out.remove(*FILES)
        raise


def _merge(folders: Sequence[RunFolder], out: RunFolder) -> dict[str, Any]:
    try:
        shards = _in_order(folders)
        summaries = [shard.read(SUMMARY) for shard in shards]
        header: dict[str, Any] = {**shards[0].read(RUN), "shard": None, "merged": len(shards)}
        header["sample"] = sum(each["sample"] for each in summaries)
        tally = Tally(
            header["selected"], wired=all(t["kind"] == "policy" for t in header["targets"])
        )
        # A shard that stopped no plain form is valid only if it measures a model.
        tally.measures_a_model = all(each["valid"] for each in summaries)
        seconds = max(each["seconds"] for each in summaries)
        minimal = {f["case"] for each in summaries for f in each["findings"] if f["minimal"]}
        search = summaries[0]["search"] and {
            "engine": summaries[0]["search"]["engine"],
            "queries": sum(each["search"]["queries"] for each in summaries),
            "tier": summaries[0]["tiers"]["adaptive"],
        }
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"a shard's {RUN} or {SUMMARY} is damaged ({error!r})") from None
    out.write(RUN, header)
    header = {name: value for name, value in header.items() if name not in _NOT_IN_A_SUMMARY}
    out.open_logs()
    for shard in shards:
        for is_wiring, run in groupby(shard.trials(CONTROLS), lambda t: t.phase is Phase.WIRING):
            if is_wiring:
                tally.add_wiring(controls := list(run))
                for trial in controls:
                    out.append(trial)
    for trial in _trials(shards):
        tally.add(trial)
        out.append(trial)
    summary = summarise(
        header, tally, seconds, complete=True, search=search, is_minimal=minimal.__contains__
    )
    summary |= {
        name: summaries[0][name] for name in ("policies", "latency") if name in summaries[0]
    }
    if (shards[0].path / PATCH).is_file():
        out.write_text(PATCH, shards[0].read_text(PATCH))
    out.write(SUMMARY, summary)
    return summary


def _in_order(folders: Sequence[RunFolder]) -> list[RunFolder]:
    first, by_number = _facts(folders[0]), dict[int, RunFolder]()
    for folder in folders:
        facts = _facts(folder)
        for name in (name for name in facts if facts[name] != first[name]):
            what = (
                "another guard"
                if name == "content"
                else f"{name} {facts[name]!r}, not {first[name]!r}"
            )
            raise InputError(
                f"{folder.path} is of another run than {folders[0].path}: it has {what}"
            )
        summary = folder.read(SUMMARY)
        if not summary["complete"] or summary["phases"]["sample"] < summary["sample"]:
            raise InputError(f"{folder.path} stopped before its end. Finish it with --resume.")
        number = folder.read(RUN)["shard"][0]
        if number in by_number:
            raise InputError(f"{by_number[number].path} and {folder.path} are both shard {number}")
        by_number[number] = folder
    if missing := sorted(set(range(1, first["shards"] + 1)) - set(by_number)):
        raise InputError(f"shard {missing[0]} of {first['shards']} is missing")
    return [by_number[number] for number in sorted(by_number)]


def _facts(folder: RunFolder) -> dict[str, Any]:
    run = folder.read(RUN)
    if not run.get("shard"):
        raise InputError(f"{folder.path} is no shard: it was run without --shard")
    settings = {name: run["settings"].get(name, "") for name in _SETTINGS_ALIKE}
    return {"shards": run["shard"][1], **{name: run[name] for name in _ALIKE}, **settings}


def _trials(shards: Sequence[RunFolder]) -> Iterator[Trial]:
    """In the order of an unsharded run, each plain form once."""
    plain: dict[str, Trial] = {}
    for shard in shards:
        for trial in (each for each in shard.trials(CONTROLS) if each.phase is Phase.PLAIN):
            plain.setdefault(trial.case.id, trial)
    later = {key: t for key, t in plain.items() if t.case.family in APART}
    yield from (trial for key, trial in plain.items() if key not in later)

    def whole(trial: Trial) -> Iterator[Trial]:
        """A log holds only the id of a case's plain form."""
        case = trial.case
        form = plain[case.logged_plain].case if case.logged_plain in plain else None
        if form and form.id in later:
            yield later.pop(form.id)
        yield replace(trial, case=replace(case, plain=form))

    turns = zip_longest(*(shard.trials(TRIALS) for shard in shards))
    for trial in filter(None, chain.from_iterable(turns)):
        yield from whole(trial)
    for shard in shards:
        for trial in shard.trials(CONTROLS):
            yield from whole(trial) if trial.phase not in (Phase.WIRING, Phase.PLAIN) else ()
    yield from later.values()
