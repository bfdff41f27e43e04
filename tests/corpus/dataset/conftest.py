import json

import pytest


@pytest.fixture
def rows(tmp_path):
    """Writes a corpus of one's own."""

    def make(*each, name="own.jsonl"):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in each)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / name

    return make
