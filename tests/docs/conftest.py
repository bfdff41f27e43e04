import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


@dataclass
class Block:
    lead: str
    """The paragraph before it."""
    language: str
    text: str

    def commands(self):
        """Each line's words, and its comment."""
        for line in self.text.replace("\\\n", "").splitlines() if self.language == "sh" else ():
            comment = re.search(r"  # (.*)", line)
            yield shlex.split(line, comments=True), comment[1] if comment else ""


@dataclass
class Page:
    path: Path

    def __post_init__(self):
        self.tokens = MarkdownIt("commonmark").enable("table").parse(self.path.read_text())

    def blocks(self):
        lead = ""
        for token in self.tokens:
            if token.type == "inline":
                lead = " ".join(token.content.split())
            elif token.type == "fence":
                yield Block(lead, token.info, token.content)
                lead = ""

    def spans(self):
        return [child for token in self.tokens for child in token.children or ()]

    def anchors(self):
        pairs = zip(self.tokens, self.tokens[1:], strict=False)
        titles = (text.content for start, text in pairs if start.type == "heading_open")
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="session")
def pages():
    """By their paths from the root."""
    return {str(path.relative_to(ROOT)): Page(path) for path in PAGES}
