import shutil

import pytest

from redteam.base.errors import InputError
from redteam.runners.export import push


def contents(folder):
    files = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.slow
def test_a_push_is_private_and_holds_the_exports_files_alone(hub, redteam, exports, tmp_path):
    copy = shutil.copytree(exports["parquet"], tmp_path / "copy")
    (copy / "notes.txt").write_text("not for upload")
    ran = redteam("corpus", "push", "me/cases", "--dataset", copy)
    assert (ran.status, "which is private" in ran.out) == (0, True), ran.err
    assert hub.repositories["me/cases"] == {"private": True, "files": contents(exports["parquet"])}
    assert hub.token not in ran.out + ran.err


@pytest.mark.slow
def test_a_public_repository_takes_a_push_only_with_public(hub, redteam, exports):
    before = {"redteam-dataset.json": b"", "data/shell/train.parquet": b"", "LICENSE": b"kept"}
    hub.repositories["me/cases"] = {"private": False, "files": dict(before)}
    command = ("corpus", "push", "me/cases", "--dataset", exports["jsonl"])
    ran = redteam(*command)
    assert (ran.status, "exists and is public" in ran.err) == (2, True)
    assert hub.repositories["me/cases"]["files"] == before
    assert "which is public" in redteam(*command, "--public").out
    assert hub.repositories["me/cases"]["files"] == contents(exports["jsonl"]) | {
        "LICENSE": b"kept"
    }


@pytest.mark.slow
def test_a_repository_of_other_data_takes_no_push(hub, redteam, exports):
    hub.repositories["me/cases"] = {"private": True, "files": {"train.csv": b""}}
    ran = redteam("corpus", "push", "me/cases", "--dataset", exports["jsonl"])
    assert (ran.status, list(hub.repositories["me/cases"]["files"])) == (2, ["train.csv"])


def test_a_refusal_that_quotes_the_token_is_shown_without_it(hub, redteam, exports):
    command = ("corpus", "push", "me/cases", "--dataset", exports["jsonl"])
    ran = redteam(*command, env={"HF_TOKEN": "wrong-token"})
    assert (ran.status, "[token] may not write" in ran.err) == (3, True), ran.err
    assert "wrong-token" not in ran.out + ran.err


def test_a_dry_run_contacts_nobody(hub, redteam, exports):
    ran = redteam("corpus", "push", "me/cases", "--dataset", exports["jsonl"], "--dry-run")
    assert (ran.status, hub.requests) == (0, [])
    assert all(name in ran.out for name in contents(exports["jsonl"]))


def test_only_a_whole_export_is_pushed(exports, tmp_path):
    with pytest.raises(InputError, match="holds no export"):
        push.checked(tmp_path)
    copy = shutil.copytree(exports["jsonl"], tmp_path / "copy")
    (copy / "README.md").write_text("another card")
    with pytest.raises(InputError, match=r"README\.md does not match"):
        push.checked(copy)
