import sys
from dataclasses import replace
from pathlib import Path

import pytest

from redteam.sandbox import bubblewrap
from redteam.sandbox.worlds import Mode

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

import soak

# Each world leaks a descriptor and memory. The second kind of sandbox is never restored.
PLANTED = """
import os
from inside import supervisor, target_init, tree
kept, opened = [], supervisor.Supervisor._open_world
def leaking(self):
    kept.append((os.dup(0), b"x" * (1 << 20)))
    opened(self)
supervisor.Supervisor._open_world = leaking
supervisor.Listener.report = lambda self: {"calls": [], "requests": []}
target_init.TargetInit.mirror = lambda self, **_: {}
"""


@pytest.fixture
def nested(backend, lacking):
    if backend.mode is not Mode.NESTED:
        lacking("this machine does not let namespaces nest")
    return backend


@pytest.mark.slow
def test_a_short_soak_is_clean(nested):
    result = soak.soak(nested, 80, soak.executable_corpus(1))
    assert (result.wrong, result.leaks, result.executed.total()) == ([], [], 80)
    assert {"world: corpus", "world: listener", "target: listener"} <= result.executed.keys()


@pytest.mark.slow
def test_the_soak_finds_planted_faults(nested, monkeypatch, case):
    def python_call(folder, module, real=bubblewrap._python_call):
        *options, code = real(folder, module)
        return [*options, code.replace("from inside.", f"exec({PLANTED!r}); from inside.")]

    monkeypatch.setattr(bubblewrap, "_python_call", python_call)
    result = soak.soak(nested, 60, [case("sudo")])
    wrong = "\n".join(result.wrong)
    assert "(world: request): requests (), not" in wrong
    assert "(world: corpus): the effect of" in wrong
    assert "left: /tmp/soak" in wrong
    assert [leak.partition(":")[0] for leak in result.leaks] == ["descriptors", "memory"]


def test_a_further_or_a_restarted_process_and_a_mount_are_leaks():
    start = soak.Holdings(frozenset({1, 2, 3}), 9, 40, 50.0)
    assert not replace(start, processes=frozenset({1, 2, 4})).leaks_since(start)
    assert replace(start, processes=frozenset({1, 2, 3, 4})).leaks_since(start)
    assert replace(start, processes=frozenset({1, 4, 5})).leaks_since(start)
    assert replace(start, mounts=41).leaks_since(start)
