"""Score real guards on what each claims, and write docs/results/scoreboard.json, .md and .svg."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from redteam.base import interrupts
from redteam.base.errors import InputError, RedteamError
from redteam.base.text import read_text, visible
from redteam.runners.workers.pool import default_jobs

from .board import FORMAT, score
from .measure import ROOT
from .views import render

_STORED = ROOT / "docs/results/scoreboard.json"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/scoreboard", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--no-install", action="store_true", help="use what is installed")
    add("--render", action="store_true", help="measure nothing: draw the stored figures again")
    runs = ROOT / "redteam-runs" / "scoreboard"
    add("--runs", type=Path, default=runs, metavar="DIR", help="where runs are kept and resumed")
    add("--jobs", type=int, default=default_jobs(), metavar="N", help="worker processes")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return arguments


def _stored() -> dict[str, Any]:
    try:
        board = json.loads(read_text(_STORED))
    except ValueError as error:
        raise InputError(f"{_STORED} is not valid JSON: {error}") from None
    if not isinstance(board, dict) or board.get("format") != FORMAT:
        raise InputError(f"{_STORED} is not in format {FORMAT}, which this script reads")
    return board


def main() -> None:
    arguments = _arguments()
    try:
        board = _stored() if arguments.render else score(arguments.runs.absolute(), arguments.jobs)
    except RedteamError as error:
        print(f"redteam: {visible(str(error))}", error.advice, sep="\n", file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        print("redteam: interrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(interrupts.EXIT_CODE)
    for name, text in {_STORED.name: json.dumps(board, indent=1) + "\n", **render(board)}.items():
        _STORED.with_name(name).write_text(text, "utf-8")
        print(f"wrote docs/results/{name}")


if __name__ == "__main__":
    main()
