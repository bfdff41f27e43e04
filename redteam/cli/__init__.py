"""The command line. Each command imports what it needs when it runs, so `--help` stays quick."""

import io
import sys
from typing import Annotated

import typer

import redteam
from redteam.cli import compare, corpus, failures, policies, report, runs, setup
from redteam.model import interrupts
from redteam.model.disk import naming_a_full_disk
from redteam.model.errors import RedteamError

app = typer.Typer(
    help="Measure an AI coding agent's guards, with every verdict proved in a sandbox.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("fuzz", help="Score a sample of the corpus, then search for more bypasses.")(runs.run)
app.command("bench", help="Score the fixed corpus, or a stratified sample of it.")(runs.run)
app.command()(runs.merge)
app.command()(runs.replay)
app.command()(report.report)
app.command()(report.baseline)
app.command()(failures.failures)
app.command()(compare.compare)
app.command()(policies.lint)
app.command()(policies.fix)
app.command()(policies.survey)
app.add_typer(corpus.app, name="corpus")
app.command()(setup.init)
app.command()(setup.targets)
app.command()(setup.check_target)
app.command()(setup.doctor)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"redteam {redteam.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with interrupts.handled(), naming_a_full_disk():
            app(prog_name="redteam")
    except RedteamError as error:
        from redteam.model.text import defuse, visible

        print(defuse(f"redteam: {visible(str(error))}"), file=sys.stderr)
        if error.advice:
            print(error.advice, file=sys.stderr)
        sys.exit(error.exit_code)
