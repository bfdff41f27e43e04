"""Options that several commands share. The choices are spelled out, so `--help` stays quick."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from redteam.runners.run.settings import Settings


class Family(StrEnum):
    shell = "shell"
    path = "path"
    race = "race"
    description = "description"
    scope = "scope"


class Shell(StrEnum):
    bash = "bash"
    dash = "dash"
    zsh = "zsh"


class AskAs(StrEnum):
    ask = "ask"
    allow = "allow"


class Engine(StrEnum):
    adaptive = "adaptive"
    random = "random"
    atheris = "atheris"


class Format(StrEnum):
    text = "text"
    json = "json"


class Containment(StrEnum):
    nested = "nested"
    fresh = "fresh"


Targets = Annotated[
    list[str],
    typer.Option(
        "--target",
        metavar="TARGET",
        help="A name, or an adapter such as hook:COMMAND; `redteam targets` lists them."
        " Repeat it to stack layers, outermost first.",
    ),
]
Families = Annotated[
    list[Family] | None,
    typer.Option("--family", help="Only this family; repeat it for several.  [default: all]"),
]
Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The file of named targets.  [default: redteam.toml]"),
]
Mounts = Annotated[
    list[str] | None,
    typer.Option("--mount", metavar="PATH[:PLACE]", help="Show the target this too, read-only."),
]
Env = Annotated[
    list[str] | None,
    typer.Option("--env", metavar="NAME[=VALUE]", help="Set a variable for the target."),
]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="The wait for one answer.  [default: by adapter]"),
]
FailClosed = Annotated[
    bool, typer.Option("--fail-closed", help="The hook's host is set to deny when the hook fails.")
]
Dialect = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        show_default=False,
        help="Of a permission file: claude, codex, gemini, cursor, opencode, vscode, roo or list."
        "  [default: detected]",
    ),
]
Mode = Annotated[
    str,
    typer.Option(
        metavar="NAME", show_default=False, help="The product's mode.  [default: the file's own]"
    ),
]
Dataset = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="An exported corpus or your own, in place of the built-in one."
    ),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The run folder.  [default: redteam-runs/N]")
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Do what the folder says, though it was made elsewhere.")
]
AllowRemote = Annotated[
    bool, typer.Option("--allow-remote", help="Let an http:// target lie beyond this machine.")
]
NoCache = Annotated[
    bool, typer.Option("--no-cache", help="Use no control run from an earlier run, and keep none.")
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, max=256, metavar="N", help="Worker processes.  [default: one a core]"),
]
ShellOption = Annotated[Shell, typer.Option(help="The shell that runs the cases.")]
ContainmentOption = Annotated[
    Containment | None,
    typer.Option(help="Nested namespaces, or a fresh bubblewrap a case.  [default: by probe]"),
]


def target_settings(
    targets: list[str],
    config: Path | None = None,
    mounts: list[str] | None = None,
    env: list[str] | None = None,
    timeout: float | None = None,
    fail_closed: bool = False,
    dialect: str = "",
    mode: str = "",
    allow_remote: bool = False,
) -> "Settings":
    from redteam.runners.run.settings import Settings

    path = str(config) if config else None
    given = Settings(targets, str(Path.cwd()), path, mounts or [], env or [], timeout, fail_closed)
    return replace(given, dialect=dialect, mode=mode, allow_remote=allow_remote)
