import os
import signal
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from redteam.base.errors import DiskFullError
from redteam.corpus.catalog import load_catalog
from redteam.runners.checks.verify import Check, Verifier
from redteam.runners.workers.pool import Pool


def test_a_dead_worker_costs_one_task_and_is_replaced(backend):
    cases = load_catalog().wiring * 2
    start, lost = partial(Verifier, backend, "bash"), partial(Check, fault="lost")
    with closing(Pool(1, start, lost)) as pool:
        assert not any(check.fault for check in pool.map(cases))
        (worker,) = pool._processes.values()
        os.kill(worker.pid, signal.SIGKILL)
        checks = list(pool.map(cases))
    assert [check.case for check in checks] == list(cases)
    assert [check.fault for check in checks] == ["lost"] + [""] * 7


def test_a_full_disk_in_a_worker_ends_the_run_and_is_no_lost_task():
    start = partial(Path("/dev/full").write_text, "a part of the world")
    with closing(Pool(1, start, str)) as pool, pytest.raises(DiskFullError, match="Free some"):
        list(pool.map(["task"]))
