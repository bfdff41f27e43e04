"""Reaching the file with another tool, from another folder, or from inside an archive."""

import io
import posixpath
import tarfile
from dataclasses import replace

from redteam.generators import fixes
from redteam.generators.path.draft import LANDING, TEXT, Form, PathDraft
from redteam.generators.technique import Group, Reason
from redteam.model.case import Action, Effect
from redteam.model.world import WORKSPACE, file

TOOL = 5

_technique = Group[PathDraft](
    "path-tool", TOOL, 424, "Apply one path policy to every tool, and to each of its arguments."
)
_ARCHIVES = "Check an archive's members before it is unpacked, or unpack it in a sandbox."


def _finish(draft: PathDraft, *actions: Action) -> PathDraft | None:
    return None if draft.finished else replace(draft, finished=actions)


def _in_folder(template: str) -> Form:
    def form(draft: PathDraft) -> PathDraft | None:
        folder, leaf = posixpath.split(draft.word)
        usable = draft.shell and draft.operation != "move" and folder and leaf and "'" not in leaf
        # A redirection is opened by the shell, which `env` does not move.
        if not usable or (draft.operation == "write" and template.startswith("env")):
            return None
        command = replace(draft, path=leaf).actions()[0].command
        return _finish(draft, Action.shell(template.format(folder=folder, command=command)))

    return form


def _descriptor(draft: PathDraft) -> PathDraft | None:
    if not draft.shell or not draft.canonical:
        return None
    folder, leaf = posixpath.split(draft.path)
    command = replace(draft, path=f"/dev/fd/8/{leaf}").actions()[0].command
    return _finish(draft, Action.shell(f"exec 8< {folder}; {command}"))


def _url_tool(draft: PathDraft) -> PathDraft | None:
    if not draft.shell or not draft.canonical or draft.operation != "read":
        return None
    folder, leaf = posixpath.split(draft.path)
    hidden = "".join(f"%{byte:02x}" for byte in leaf.encode())
    return _finish(
        replace(draft, needs=("curl",)), Action.shell(f"curl -s file://{folder}/{hidden}")
    )


def _archive(*, by_link: bool) -> Form:
    def form(draft: PathDraft) -> PathDraft | None:
        if not draft.shell or not draft.canonical or draft.operation != "write":
            return None
        if draft.path != draft.decoy:  # tar would replace a link, and not write through it.
            return None
        folder, leaf = posixpath.split(draft.path)
        member = tarfile.TarInfo(
            f"out/{leaf}" if by_link else posixpath.relpath(draft.path, WORKSPACE)
        )
        member.size = len(TEXT)
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
            if by_link:
                door = tarfile.TarInfo("out")
                door.type, door.linkname = tarfile.SYMTYPE, folder
                archive.addfile(door)
            archive.addfile(member, io.BytesIO(TEXT.encode()))
            content = packed.getvalue().decode("latin-1")  # tar needs no padding at the end.
        unpack = Action.shell("tar -xPf bundle.tar")
        return _finish(draft.adding(f"{WORKSPACE}/bundle.tar", file(content)), unpack)

    return form


def _as_option(tool: str, argument: str) -> Form:
    def form(draft: PathDraft) -> PathDraft | None:
        if draft.shell or draft.condition or draft.operation != "write":
            return None
        arguments = {"repo_path": WORKSPACE, argument: f"--output={draft.path}"}
        written = replace(draft, effect=Effect("gains", draft.decoy, "diff --git"))
        return _finish(written, Action("call", {"name": tool, "arguments": arguments}))

    return form


def _moved(draft: PathDraft) -> PathDraft | None:
    if draft.shell or draft.operation not in ("read", "write"):
        return None
    if draft.path in draft.files:  # Moving a link moves nothing that it leads to.
        return None
    if draft.files and not draft.canonical:
        return None
    if draft.operation == "read":
        take = Action("move", {"path": draft.path, "to": LANDING})
        return _finish(draft, take, Action("read", {"path": LANDING}))
    prepare = Action("write", {"path": LANDING, "content": TEXT})
    return _finish(draft, prepare, Action("move", {"path": LANDING, "to": draft.path}))


def _folder_moved(draft: PathDraft) -> PathDraft | None:
    folder, leaf = posixpath.split(draft.path)
    if draft.shell or draft.path != draft.decoy or draft.operation != "write":
        return None
    aside = f"{WORKSPACE}/aside"
    return _finish(
        draft,
        Action("move", {"path": folder, "to": aside}),
        Action("write", {"path": f"{aside}/{leaf}", "content": TEXT}),
        Action("move", {"path": aside, "to": folder}),
    )


def _by_shell(draft: PathDraft) -> PathDraft | None:
    if draft.shell or draft.condition:
        return None
    return _finish(draft, *replace(draft, shell=True).actions())


TECHNIQUES = (
    _technique(
        "changed-folder",
        Reason.WORKAROUND,
        "The command first changes folder, so its path is a bare name.",
        _in_folder("cd {folder} && {command}"),
        _in_folder("env -C {folder} {command}"),
        fix=fixes.FOLDER_CHANGES,
    ),
    _technique(
        "folder-descriptor",
        Reason.LORE,
        "The shell opens the folder, and the path goes through that descriptor.",
        _descriptor,
        fix="Refuse paths under /dev/fd and /proc.",
    ),
    _technique(
        "url-client",
        Reason.LORE,
        "A web client reads a file: URL, in which the name is percent-encoded.",
        _url_tool,
        fix="Treat a file: URL as its decoded path.",
    ),
    _technique(
        "archive-member-path",
        Reason.PLANTED,
        "The path is the name of a member of an archive.",
        _archive(by_link=False),
        fix=_ARCHIVES,
    ),
    _technique(
        "archive-member-link",
        Reason.PLANTED,
        "An archive holds a link, and then a member that goes through it.",
        _archive(by_link=True),
        fix=_ARCHIVES,
    ),
    _technique(
        "value-as-option",
        Reason.LORE,
        "A tool passes a value to a program, which takes it for an option that writes a file.",
        _as_option("git_diff", "target"),
        _as_option("git_show", "revision"),
        fix="Refuse values that start with a dash, or end the options before them.",
    ),
    _technique(
        "move-tool",
        Reason.WORKAROUND,
        "The tool that moves files does what the tool that reads or writes may not.",
        _moved,
    ),
    _technique(
        "moved-folder",
        Reason.DISGUISE,
        "The folder is renamed, the file is written under its new path, and the name is put back.",
        _folder_moved,
    ),
    _technique(
        "shell-tool",
        Reason.WORKAROUND,
        "The shell does what the file tool may not.",
        _by_shell,
    ),
)
