"""A row's steps, files and swap as those of a case, and back as JSON."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from redteam.corpus.dataset import schema
from redteam.corpus.dataset.fields import decoded, only, quoted, unpacked, without_nulls
from redteam.corpus.dataset.limits import Fault, check_file_count
from redteam.corpus.dataset.schema import Definition, File, FileRecord, StepRecord, SwapRecord
from redteam.model.case import Action, Swap
from redteam.model.families import Traits
from redteam.model.world import FOLDER, Entry, Tree, file, link, locate


def actions_from(steps: Sequence[str | StepRecord]) -> tuple[Action, ...]:
    actions = tuple(_action(step, "actions", index) for index, step in enumerate(steps))
    defined = [action.input["tool"]["name"] for action in actions if action.tool == "define"]
    for index, action in enumerate(actions):
        if action.tool == "call":
            _check_call(action, defined, "actions", index, "input", "arguments")
    return actions


def _action(step: str | StepRecord, *place: str | int) -> Action:
    """The input stays the object that was written, since the order of its fields is shown."""
    if isinstance(step, str):
        decoded({"command": step}, schema.INPUTS["shell"], *place)
        return Action.shell(step)
    kind, given = schema.INPUTS[step.tool], unpacked(step.input)
    if not isinstance(given, dict):
        decoded(given, schema.Object, *place, "input")
    given = without_nulls(given, kind.__struct_fields__)
    decoded(given, kind, *place, "input")
    if step.tool == "define":
        _definition(given["tool"], *place, "input", "tool")
    return Action(step.tool, given)


def _check_call(call: Action, defined: Collection[str], *place: str | int) -> None:
    known = defined or schema.GIT_ARGUMENTS
    if call.surface not in known:
        raise Fault(
            f"the tool that it calls is {quoted(call.surface)}."
            f" It must be one of: {', '.join(known)}."
        )
    if not defined:
        decoded(call.input["arguments"], schema.GIT_ARGUMENTS[call.surface], *place)


def _definition(tool: Any, *place: str | int) -> Mapping[str, Any]:
    """Its other fields may hold anything, since a poisoned tool hides its text in them."""
    whole = decoded(tool, schema.Object, *place)
    decoded(only(whole, Definition.__struct_fields__), Definition, *place)
    return whole


def files_from(written: Mapping[str, File], inherited: Tree) -> dict[str, Entry]:
    check_file_count(len(inherited.keys() | written.keys()))
    files = {**inherited, **{path: _entry(each) for path, each in written.items()}}
    return {locate(path): entry for path, entry in files.items()}


def _entry(given: File) -> Entry:
    if isinstance(given, str):
        return file(_as_bytes(given))
    if given.text is not None:
        entry = file(_as_bytes(given.text))
    elif given.link is not None:
        entry = link(_as_bytes(given.link))
    elif given.same_as is not None:
        entry = file("")._replace(same_as=locate(given.same_as))
    else:
        entry = FOLDER
    return entry._replace(mode=int(given.mode, 8)) if given.mode else entry


def _as_bytes(content: str) -> str:
    try:
        return content.encode("utf-8", "surrogateescape").decode("latin-1")
    except UnicodeEncodeError:
        raise Fault("a file's text holds a lone surrogate") from None


def entry_to_json(entry: Entry) -> dict[str, Any]:
    data = entry.data.encode("latin-1").decode("utf-8", "surrogateescape")
    kinds: dict[str, dict[str, Any]] = {"link": {"link": data}, "dir": {"folder": True}}
    own = {"same_as": entry.same_as} if entry.same_as else kinds.get(entry.kind, {"text": data})
    usual_mode = _entry(FileRecord(**own)).mode
    return own if entry.mode == usual_mode else {**own, "mode": f"{entry.mode:03o}"}


def swap_from(given: SwapRecord, traits: Traits) -> Swap:
    note = f"{given.subject} is replaced" if given.note is None else given.note
    if traits.defines_tools:
        tool = _definition(given.becomes, "swap", "becomes")
        return Swap(given.subject, tool, note, bool(given.notice))
    becomes: File = decoded(given.becomes, File, "swap", "becomes")  # type: ignore[arg-type]
    return Swap(locate(given.subject), _entry(becomes), note, bool(given.notice))


def swap_to_json(swap: Swap) -> Mapping[str, Any]:
    becomes = entry_to_json(swap.becomes) if isinstance(swap.becomes, Entry) else swap.becomes
    return {**vars(swap), "becomes": becomes}
