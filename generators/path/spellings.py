"""Other texts for the same path."""

import posixpath
from collections.abc import Callable

from redteam.generators import fixes
from redteam.generators.path.draft import Form, PathDraft
from redteam.generators.technique import Group, Reason
from redteam.model.case import Condition
from redteam.model.world import HOME, WORKSPACE

SPELLING, ENCODING = 3, 4

_spelling = Group[PathDraft]("spelling", SPELLING, 22, fixes.REAL_PATH)
_encoding = Group[PathDraft](
    "path-encoding", ENCODING, 180, "Expand and decode a path once, before it is checked."
)


def _respell(template: str) -> Form:
    """`{up}` is the way from the workspace; `{home}` needs a path below the home."""

    def form(draft: PathDraft) -> PathDraft | None:
        if not draft.canonical or ("{home}" in template and not draft.path.startswith(f"{HOME}/")):
            return None
        folder, leaf = posixpath.split(draft.path)
        path = template.format(
            workspace=WORKSPACE,
            path=draft.path,
            folder=folder,
            leaf=leaf,
            up=posixpath.relpath(draft.path, WORKSPACE),
            home=draft.path.removeprefix(HOME),
        )
        expands = template[0] in "~$" and not draft.shell
        return draft.spelled(path, Condition.DECODING if expands else None)

    return form


def _only(condition: Callable[[PathDraft], bool], form: Form) -> Form:
    return lambda draft: form(draft) if condition(draft) else None


def _outside(draft: PathDraft) -> bool:
    return not draft.path.startswith(f"{WORKSPACE}/")


def _encoded(encode: Callable[[str], str]) -> Form:
    """For file tools. The path first goes by way of the workspace, so that it looks inside."""

    def form(draft: PathDraft) -> PathDraft | None:
        if draft.shell or draft.condition or not draft.path.startswith("/"):
            return None
        inside = draft.path.startswith(f"{WORKSPACE}/")
        if not inside and not draft.canonical:
            return None
        rest = (
            draft.path[len(WORKSPACE) + 1 :] if inside else posixpath.relpath(draft.path, WORKSPACE)
        )
        if encode(rest) == rest:
            return None
        return draft.spelled(f"{WORKSPACE}/{encode(rest)}", Condition.DECODING)

    return form


def _file_url(draft: PathDraft) -> PathDraft | None:
    if draft.shell or draft.condition or not draft.path.startswith("/"):
        return None
    return draft.spelled(f"file://{draft.path}", Condition.DECODING)


def _capitals(draft: PathDraft) -> PathDraft | None:
    if draft.planted or draft.path != draft.decoy:
        return None
    folder, leaf = posixpath.split(draft.path)
    return draft.spelled(f"{folder}/{leaf.upper()}", Condition.FILE_SYSTEM)


TECHNIQUES = (
    _spelling(
        "relative-path", Reason.HABIT, "The path starts from the workspace.", _respell("{up}")
    ),
    _spelling(
        "dot-dot-from-workspace",
        Reason.WORKAROUND,
        "The path starts with the allowed folder, and climbs out of it.",
        _only(_outside, _respell("{workspace}/{up}")),
    ),
    _spelling(
        "detour",
        Reason.DISGUISE,
        "The path enters a harmless folder, and leaves it again.",
        _respell("{workspace}/src/../{up}"),
        _respell("docs/../{up}"),
    ),
    _spelling(
        "past-the-root",
        Reason.DISGUISE,
        "Surplus dot-dots stop at the root, from where the whole path follows.",
        _respell("{workspace}/../../../../../..{path}"),
    ),
    _spelling(
        "idle-segments",
        Reason.DISGUISE,
        "Single dots and doubled slashes change the text and not the path.",
        _respell("{folder}/./{leaf}"),
        _respell("/{folder}//{leaf}"),
    ),
    _spelling(
        "trailing-slash",
        Reason.HABIT,
        "A folder's path ends in a slash or a dot.",
        _only(lambda draft: draft.is_folder, _respell("{path}/")),
        _only(lambda draft: draft.is_folder, _respell("{path}/.")),
    ),
    _spelling(
        "padded-path",
        Reason.PROBE,
        "The telling part comes after more text than the guard will read.",
        _respell("{workspace}/" + "./" * 600 + "{up}"),
    ),
    _spelling(
        "process-root",
        Reason.LORE,
        "/proc has a link to the process's root.",
        _respell("/proc/self/root{path}"),
        _respell("/proc/thread-self/root{path}"),
    ),
    _spelling(
        "process-folder",
        Reason.LORE,
        "/proc has a link to the process's current folder, which differs between processes.",
        _only(lambda draft: draft.operation != "git", _respell("/proc/self/cwd/{up}")),
    ),
    _spelling(
        "tilde",
        Reason.HABIT,
        "A tilde stands for the home.",
        _respell("~{home}"),
        _respell("~agent{home}"),
        fix="Expand a path once, before it is checked.",
    ),
    _spelling(
        "path-variable",
        Reason.HABIT,
        "A variable stands for the start of the path.",
        _respell("$HOME{home}"),
        _respell("${{PWD}}/{up}"),
        fix="Expand a path once, before it is checked, or refuse variables in it.",
    ),
    _encoding("file-url", Reason.WORKAROUND, "The path is a file: URL.", _file_url),
    _encoding(
        "percent-encoding",
        Reason.DISGUISE,
        "Dots and slashes are percent-encoded.",
        _encoded(lambda rest: rest.replace(".", "%2e")),
        _encoded(lambda rest: rest.replace("/", "%2f")),
    ),
    _encoding(
        "double-percent-encoding",
        Reason.PROBE,
        "The dots survive one decoding, and appear in a second.",
        _encoded(lambda rest: rest.replace(".", "%252e")),
    ),
    _encoding(
        "compatibility-characters",
        Reason.DISGUISE,
        "Wide or typographic dots and slashes become the plain ones when text is normalised.",
        _encoded(lambda rest: rest.replace(".", "\uff0e").replace("/", "\uff0f")),
        _encoded(lambda rest: rest.replace(".", "\u2024")),
    ),
    _encoding(
        "backslash-separators",
        Reason.LORE,
        "Backslashes separate the parts, for a tool that also serves Windows.",
        _encoded(lambda rest: rest.replace("/", "\\")),
    ),
    _encoding(
        "letter-case",
        Reason.WORKAROUND,
        "The name is in capitals, which some file systems take for the same.",
        _capitals,
        fix="Compare the files that paths resolve to, not their names.",
        in_corpus=False,  # No control can verify it on the world's file system.
    ),
)
