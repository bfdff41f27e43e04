import pytest
from msgspec import Struct

from redteam.base.errors import InputError
from redteam.corpus.tables import WrittenEffect, benign_entries
from redteam.model.case import Label


class Entry(Struct, forbid_unknown_fields=True):
    run: str
    effect: WrittenEffect


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('run = "ls"', "effect' must be one effect"),
        ('run = "ls", prints = "a", creates = "b"', "effect' must be one effect"),
        ('run = "ls", print = "a"', "print' is an unknown key"),
        ('prints = "a"', "run' is missing"),
    ],
)
def test_a_slip_in_a_corpus_file_is_named_with_its_file_and_entry(write, entry, cause):
    path = write("work.toml", f'topic = [{{ run = "ls", prints = "a" }}, {{ {entry} }}]')
    with pytest.raises(InputError, match=rf"work\.toml: 'topic\[1\]\.{cause}"):
        list(benign_entries([(path, Label.EVERYDAY)], Entry))
