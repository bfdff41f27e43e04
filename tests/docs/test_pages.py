"""What every page says of commands, files and other pages must be true."""

import os
import re
from pathlib import Path

import pytest
import typer

from redteam.cli import app

ROOT = Path(__file__).parents[2]
PROGRAMS = ("redteam", "scripts/redteam")


def commands_in(pages):
    for name, page in pages.items():
        for block in page.blocks():
            yield from ((name, words) for words, _ in block.commands() if words)


def parse(words):
    """Raises as the command line would, and runs nothing."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context(command.name, list(words))


def test_each_command_is_one_that_the_program_takes(pages):
    ours = [(name, words) for name, words in commands_in(pages) if words[0] in PROGRAMS]
    faults = []
    for name, words in ours:
        try:
            parse(words[1:])
        except Exception as error:
            faults.append((name, words, error))
    assert faults == [] and len(ours) > 50


def test_the_parser_refuses_what_the_program_would():
    with pytest.raises(Exception, match="No such option"):
        parse(["fuzz", "--target", "gateway", "--speed", "9"])


def test_each_script_that_a_page_names_can_be_started(pages):
    texts = "".join(page.path.read_text() for page in pages.values())
    scripts = set(re.findall(r"(?<![\w/])scripts/[a-z-]+(?![\w./-])", texts))
    assert len(scripts) > 5
    assert [name for name in scripts if not os.access(ROOT / name, os.X_OK)] == []


def test_each_link_leads_to_a_file_and_a_heading(pages):
    broken = []
    for name, page in pages.items():
        links = (span.attrs.get("href") or span.attrs.get("src") for span in page.spans())
        for link in (link for link in links if link and "://" not in link):
            file, _, anchor = link.partition("#")
            path = (page.path.parent / file).resolve() if file else page.path
            other = pages.get(os.path.relpath(path, ROOT))
            if not path.exists() or (anchor and other and anchor not in other.anchors()):
                broken.append((name, link))
    assert broken == []


def test_the_readme_leads_to_every_page(pages):
    links = {span.attrs.get("href") for span in pages["README.md"].spans()}
    listed = {
        name for name in pages if name in links or name.startswith("docs/reference/dialects/")
    }
    assert pages.keys() - listed == {"README.md"}
