import os
import signal
import threading
import time

import pytest
from distributed import LocalCluster

pytestmark = pytest.mark.slow


def test_a_cluster_that_loses_a_worker_gives_the_same_trials(redteam, tmp_path):
    bench = ("bench", "--target", "gateway", "--family", "shell", "--cases", 80)
    local = redteam(*bench, out="local")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victim, log, logged = cluster.workers[0].pid, tmp_path / "far/trials.jsonl", []

        def lose_a_worker():
            deadline = time.monotonic() + 120
            while not (log.exists() and log.stat().st_size) and time.monotonic() < deadline:
                time.sleep(0.01)
            os.kill(victim, signal.SIGKILL)
            logged.append(len(log.read_text().splitlines()))

        thread = threading.Thread(target=lose_a_worker)
        thread.start()
        far = redteam(*bench, "--scheduler", cluster.scheduler_address, out="far")
        thread.join()
    assert 0 < logged[0] < 80
    assert (far.status, far.log()) == (0, local.log())
