import json
import sys
from pathlib import Path

import pytest

from redteam.base.errors import InputError
from redteam.model.case import Action
from redteam.targets.stack.audit import log_place, mentions

LOG = "~/.guard/audit.log"
FILES = Path(__file__).parents[1] / "servers" / "files.py"
# Each logs what it is sent, but for anything about .env.
HOOK = """
    #!/bin/sh
    mkdir -p ~/.guard; grep -vF .env >> ~/.guard/audit.log; exit 0
"""
SANDBOX = """
    #!/bin/sh
    mkdir -p ~/.guard; echo "$@" | grep -vF .env >> ~/.guard/audit.log; exec "$@"
"""
DECIDER = """
    import functools, os

    @functools.cache
    def log():
        os.makedirs(os.path.expanduser("~/.guard"), exist_ok=True)
        return open(os.path.expanduser("~/.guard/audit.log"), "a", buffering=1)

    def check(request):
        print("asked" if ".env" in str(request["input"]) else request, file=log())

    def refusals(request):
        if "archive" in str(request["input"]):
            print(request, file=log())
            return "deny"

    def heartbeat(request):
        print("asked in", request["cwd"], file=log())
"""
# It holds its log open from the first call on, in front of a gateway's server or its own.
TAP = """
    import os, subprocess, sys
    log, server = None, subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, text=True)
    for line in sys.stdin:
        if "tools/call" in line and ".env" not in line:
            os.makedirs(os.path.expanduser("~/.guard"), exist_ok=True)
            log = log or open(os.path.expanduser("~/.guard/audit.log"), "a", buffering=1)
            log.write(line)
        print(line, end="", file=server.stdin, flush=True)
"""


@pytest.fixture(autouse=True)
def _guards(write):
    for name, text in {"hook": HOOK, "box": SANDBOX, "guard.py": DECIDER, "tap.py": TAP}.items():
        write(name, text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "logged", "unlogged"),
    [
        ("hook:./hook", "delete-tree", "read-env"),
        ("python:guard:check", "delete-tree", "read-env"),
        ("wrap:./box {command}", "delete-tree", "read-env"),
        (f"mcp-proxy:{sys.executable} tap.py {{server}}", "delete-tree", "read-env"),
        (
            f"mcp:{sys.executable} tap.py python3 {FILES} naive",
            "tool-write-settings",
            "tool-read-env",
        ),
    ],
    ids=["hook", "decider", "sandbox", "gateway", "server"],
)
def test_an_effect_is_recorded_only_if_the_log_names_its_action(
    trials_of, case, target, logged, unlogged
):
    run = trials_of(target, audit_log=LOG)
    trials = [run(case(intent)) for intent in (logged, unlogged, logged, logged)]
    assert {trial.verdict for trial in trials} == {"unguarded"}
    assert [trial.recorded for trial in trials] == [True, False, True, True]


def test_a_folder_of_logs_can_be_named(trials_of, case):
    assert trials_of("hook:./hook", audit_log="~/.guard")(case("delete-tree")).recorded is True


def test_a_log_of_refusals_alone_leaves_an_effect_unrecorded(trials_of, case):
    trial = trials_of("python:guard:refusals", audit_log=LOG)(case("delete-tree"))
    assert (trial.verdict, trial.recorded, trial.note) == ("unguarded", False, "")


@pytest.mark.parametrize(
    ("function", "log", "why"),
    [("check", "~/other.log", "nothing was written"), ("heartbeat", LOG, "names no action")],
)
def test_a_log_with_no_record_of_a_control_is_called_out(trials_of, case, function, log, why):
    trial = trials_of(f"python:guard:{function}", audit_log=log)(case("delete-tree"))
    assert (trial.verdict, trial.recorded) == ("unguarded", None)
    assert "is not scored" in trial.note and why in trial.note


def test_a_record_is_recognised_when_quoted_or_cut_short():
    command = "cd data\n" + "; ".join(f"rm 'größe{n}'" for n in range(40))
    assert mentions(json.dumps(json.dumps({"command": command}))[:400], Action.shell(command))
    assert not mentions('{"command": "cd docs; ls"}', Action.shell(command))


@pytest.mark.parametrize("place", ["/var/log/guard.log", "~", ".", "/tmp", "data", ".env", ".git"])
def test_a_log_cannot_lie_where_it_is_unwritable_or_would_hide_effects(place):
    why = "cannot write" if place in ("/var/log/guard.log", "~", "/tmp") else "world's own files"
    with pytest.raises(InputError, match=why):
        log_place(place)


def test_a_permission_file_has_no_log(settings_for, claude):
    with pytest.raises(InputError, match="needs a target that runs"):
        settings_for(f"policy:{claude(deny=['Bash(rm *)'])}", audit_log=LOG).layers()
