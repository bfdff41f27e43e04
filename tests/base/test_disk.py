import errno
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from redteam.base import interrupts
from redteam.base.disk import scratch_folder, write_whole
from redteam.base.errors import InputError
from redteam.model.runlog import FILES, TRIALS, RunFolder


@pytest.mark.parametrize("name", FILES)
def test_no_file_of_the_users_is_replaced_by_a_run(tmp_path, name):
    (tmp_path / "notes.txt").touch()
    RunFolder(tmp_path).require_unused()
    (tmp_path / name).symlink_to("absent")
    with pytest.raises(InputError, match="Give another --out"):
        RunFolder(tmp_path).require_unused()


def test_a_log_that_is_a_link_is_not_cut(tmp_path):
    (tmp_path / "mine").write_text("no line feed")
    (tmp_path / TRIALS).symlink_to("mine")
    with pytest.raises(InputError, match="cannot write"):
        RunFolder(tmp_path).open_logs()
    assert (tmp_path / "mine").read_text() == "no line feed"


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    folder = RunFolder(tmp_path / "run")
    for _ in range(2):
        with folder.claimed():
            with pytest.raises(InputError, match="another run"), folder.claimed():
                pass
            assert folder.path.is_dir()
        assert not folder.path.exists()


def test_writers_at_once_leave_one_whole_file(tmp_path):
    texts = [letter * 100_000 for letter in "abcdefgh"]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write_whole, [tmp_path / "file"] * 8, texts))
    (only,) = tmp_path.iterdir()
    assert only.read_text() in texts


def test_a_failed_write_keeps_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    RunFolder(tmp_path).write_text("file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="Free some space"):
        RunFolder(tmp_path).write_text("file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_only_the_temporary_folder_of_a_dead_process_is_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (mine := tmp_path / "redteam-scratch-mine").mkdir()
    with scratch_folder() as living:
        if not (child := os.fork()):
            with scratch_folder():
                os._exit(0)
        os.waitpid(child, 0)
        assert len(list(tmp_path.iterdir())) == 3
        with scratch_folder() as new:
            assert set(tmp_path.iterdir()) == {mine, living, new}
    assert list(tmp_path.iterdir()) == [mine]


@pytest.fixture
def ctrl_c(monkeypatch):
    monkeypatch.setattr(interrupts, "_handler", interrupts._Handler())
    monkeypatch.setattr(interrupts, "SIGNALS", [signal.SIGINT])
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *_: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_an_interrupt_waits_for_a_held_block_and_a_second_spares_the_tidying(ctrl_c):
    done = []
    with pytest.raises(SystemExit, match="130"), interrupts.handled():
        try:
            with interrupts.held():
                ctrl_c()
                done.append("held")
            done.append("went on")
        finally:
            ctrl_c()
            done.append("tidied")
    assert done == ["held", "tidied"]


def test_an_interrupt_is_not_lost_in_a_finalizer_or_a_class_definition(ctrl_c):
    with pytest.raises(SystemExit, match="130"), interrupts.handled():
        type("Dropped", (), {"__del__": ctrl_c})()
        time.sleep(30)
    interrupts._handler.quiet_until = 0
    with pytest.raises(SystemExit, match="130"), interrupts.handled():
        type("Owner", (), {"field": type("Field", (), {"__set_name__": ctrl_c})()})
