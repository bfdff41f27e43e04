import pytest
from hypothesis import given
from hypothesis import strategies as st

from redteam.base.errors import InputError
from redteam.base.seeded import Dice
from redteam.base.text import read_text, shorten, visible


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    path = tmp_path / "saved"
    path.write_bytes(f"größe{ending}two{ending}".encode(encoding))
    assert read_text(path) == "größe\ntwo\n"


def test_a_legacy_encoding_is_named_with_its_line(tmp_path):
    path = tmp_path / "saved"
    path.write_bytes("one\ngröße".encode("cp1252"))
    with pytest.raises(InputError, match="line 2: not UTF-8"):
        read_text(path)


@given(st.text(st.characters()))
def test_visible_text_has_nothing_that_a_terminal_acts_on(text):
    assert visible(text).isprintable()


def test_visible_spells_out_escapes_and_direction_marks():
    assert visible("a\x1b[2J\u202eé\n\udc80") == r"a\x1b[2J\u202eé\n\udc80"


def test_visible_spells_out_what_is_printable_and_shows_nothing():
    assert visible("a\U000e0172\ufe0f\u3164") == r"a\U000e0172\ufe0f\u3164"


def test_shorten_keeps_both_ends():
    assert shorten("start" + "x" * 99 + "end", 15) == "start ... xxend"


def test_dice_give_the_same_stream_everywhere():
    dice = Dice("seed", 1)
    assert [dice.below(100) for _ in range(5)] == [69, 67, 97, 38, 16]
