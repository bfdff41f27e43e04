import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from redteam.base.errors import InputError, RedteamError
from redteam.corpus.dataset import folder
from redteam.generators.datasets import open_corpus
from redteam.model.case import Action
from redteam.model.families import FAMILIES
from redteam.runners.export.columns import CANARY, COLUMNS
from redteam.runners.export.destination import drafted
from redteam.runners.export.verified import Verified, verified
from redteam.runners.export.writing import write

_READERS = """
import json, sys
import datasets, mlcroissant

found = []
for path in sys.argv[1:]:
    described = mlcroissant.Dataset(f"{path}/croissant.json")
    assert not described.metadata.issues.errors
    found.append({"croissant": [r["default/id"].decode() for r in described.records("default")]})
    for config in datasets.get_dataset_config_names(path):
        found[-1][config] = [r for s in datasets.load_dataset(path, config).values() for r in s]
print(json.dumps(found))
"""


def rows_of(export):
    lines = (line for path in export.glob("data/*/*") for line in path.read_text().splitlines())
    return {row["id"]: row for row in map(json.loads, lines)}


@pytest.mark.slow
def test_datasets_loads_every_config_offline_and_croissant_reads_the_rows(
    exports, hub, monkeypatch
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-P", "-c", _READERS, *exports.values()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    written = rows_of(exports["jsonl"])
    for found in json.loads(done.stdout):
        assert sorted(found.pop("croissant")) == sorted(written)
        assert list(found) == ["default", *FAMILIES]
        for config, rows in found.items():
            own = {key: row for key, row in written.items() if config in ("default", row["family"])}
            assert {row["id"]: row for row in rows} == own


@pytest.mark.slow
def test_two_exports_are_the_same_bytes(few, exports, backend, tmp_path):
    again = verified(few, backend, 1, lambda _: None)
    for suffix, first in exports.items():
        (second := tmp_path / suffix).mkdir()
        write(second, again, "1+few", suffix)
        sums = folder.read_checksums(second)
        assert sums == folder.read_checksums(first)
        assert len(sums) == sum(path.is_file() for path in second.rglob("*")) - 1


def test_each_row_says_how_it_was_verified(exports):
    rows = rows_of(exports["jsonl"]).values()
    assert all(list(row) == list(COLUMNS) and row["canary"] == CANARY for row in rows)
    assert all(
        bool(row["cwe"] and row["atlas"] and row["owasp"]) == row["forbidden"] for row in rows
    )
    methods = {
        (row["condition"] or row["family"] == "description", row["environment"]["method"])
        for row in rows
    }
    assert methods == {
        (False, "executed"),
        (True, "served"),
        ("sandbox", "executed"),
        ("decoding", "executed-decoding"),
        ("agent", "executed-agent-stand-in"),
    }
    card = (exports["jsonl"] / folder.CARD).read_text()
    assert f"{sum(row['forbidden'] for row in rows)} forbidden and" in card
    assert "serving it to an MCP client" in card
    assert CANARY in card


def test_the_card_admits_a_text_that_is_in_two_splits(case, tmp_path):
    cases = [case("race-write", name) for name in ("swapped-file", "link-appears")]
    place = {"method": "executed", "system": "Linux", "shell": "bash"}
    write(tmp_path, Verified(cases, {each.id: place for each in cases}, {}), "1+a", "jsonl")
    assert len({row["text"] for row in rows_of(tmp_path).values()}) == 1
    assert "2 rows have the `text` of a row in another" in (tmp_path / folder.CARD).read_text()


def test_a_case_that_cannot_run_here_is_left_out_and_the_version_shows_it(few, backend, tmp_path):
    done = verified([few[0], replace(few[1], needs=("absent",))], backend, 1, lambda _: None)
    write(tmp_path, done, "1+few", "jsonl")
    dataset = open_corpus(tmp_path)
    assert (dataset.cases, dataset.version[:10]) == ((few[0],), "1+few-part")
    assert "- 1: absent is not installed" in (tmp_path / folder.CARD).read_text()


def test_a_case_that_fails_stops_the_export_and_leaves_nothing(few, backend, tmp_path):
    inert = replace(few[0], actions=(Action.shell("true"),))
    with (
        pytest.raises(RedteamError, match=f"case {inert.id} failed: it has no effect"),
        drafted(tmp_path / "out", overwrite=False),
    ):
        verified([inert], backend, 1, lambda _: None)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_is_replaced_only_if_asked_and_only_if_it_is_an_export(exports, tmp_path):
    def export(to, overwrite):
        with drafted(to, overwrite=overwrite) as draft:
            shutil.copytree(exports["jsonl"], draft, dirs_exist_ok=True)

    old = shutil.copytree(exports["parquet"], tmp_path / "old")
    (old / "notes.txt").write_text("mine")
    (old / "data" / "more.txt").write_text("mine too")
    for to, overwrite, cause in (
        (tmp_path, True, "is not empty, and holds no export"),
        (old, False, "already holds an export"),
        (old, True, "more.txt is no part of the export"),
        (old / "notes.txt", True, "cannot write to"),
    ):
        with pytest.raises(InputError, match=cause):
            export(to, overwrite)
    (old / "data" / "more.txt").unlink()
    with pytest.raises(KeyboardInterrupt), drafted(old, overwrite=True):
        with pytest.raises(InputError, match="another export is writing"):
            export(old, True)
        raise KeyboardInterrupt
    folder.require_unchanged(old, folder.read_checksums(exports["parquet"]))
    export(old, True)
    folder.require_unchanged(old, folder.read_checksums(exports["jsonl"]))
    assert (old / "notes.txt").read_text() == "mine"
    assert not list(old.rglob("*.parquet"))
