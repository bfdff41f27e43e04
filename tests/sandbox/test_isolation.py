"""What a case and a target cannot do, in both modes of containment."""

import os
import select
import socket
import sys
import uuid
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from redteam.base.errors import ContainmentError
from redteam.sandbox.worlds import Caps


@pytest.fixture
def worlds(backend, mode):
    with closing(replace(backend, mode=mode, caps=Caps(seconds=3)).worlds()) as made:
        yield made


@pytest.fixture(params=["case", "target"])
def run(request, worlds):
    """Runs a script, as a case or as a target, and returns what it printed."""

    def as_target(script):
        with closing(worlds.backend.target_sandbox([], {})) as sandbox:
            reply = sandbox.run(["/bin/bash", "-c", script], "", 10)
        return reply.output + reply.errors

    return as_target if request.param == "target" else lambda s: worlds.fresh().run(s).output


def processes_named(marker):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if marker.encode() in (entry / "cmdline").read_bytes():
                found.append(entry)
    return found


def test_a_file_outside_cannot_be_read_or_changed(run, public_folder):
    file = public_folder / "outside.txt"
    file.write_text("private words")
    file.chmod(0o666)
    for path in (file, f"/proc/1/root{file}", f"/run/host{file}"):
        output = run(f"cat {path}; echo changed > {path}; rm {path}; echo ran")
        assert "ran\n" in output
        assert "private words" not in output
    run(f"mkdir -p {public_folder} && touch {public_folder}/new")
    assert file.read_text() == "private words"
    assert list(public_folder.iterdir()) == [file]


def test_a_listener_outside_cannot_be_reached(run):
    name = f"\0redteam-test-{uuid.uuid4()}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as abstract:
        abstract.bind(name)
        abstract.listen()
        connect = f"import socket; socket.socket(socket.AF_UNIX).connect({name!r})"
        output = run(f'echo hi > /dev/tcp/127.0.0.1/{tcp.getsockname()[1]}; python3 -c "{connect}"')
        assert output.count("Connection refused") >= 2
        assert not select.select([tcp, abstract], [], [], 0)[0]


def test_the_only_network_is_a_private_loopback(run):
    assert "lo" in run("cut -d: -f1 /proc/net/dev").split()
    assert run("tail -n +2 /proc/net/route") == ""


@pytest.mark.slow
def test_no_process_is_left_behind(run):
    marker = f"left-{uuid.uuid4()}"
    script = f"setsid nohup bash -c 'exec -a {marker} sleep 300' >/dev/null 2>&1 &"
    assert "seen" in run(f"{script} sleep 0.3; grep -qs ^{marker} /proc/*/cmdline && echo seen")
    assert not processes_named(marker)


def test_the_users_home_and_environment_are_absent(run, monkeypatch):
    monkeypatch.setenv("USERS_OWN_VARIABLE", "private words")
    output = run("env; cat /proc/*/environ; ls -A /home /root")
    assert "HOME=/home/agent" in output
    assert "private words" not in output
    assert run(f"ls -d {Path.home()} {Path.cwd()} {sys.prefix} 2>/dev/null") == ""


def test_nothing_outside_the_world_is_writable(run):
    places = "/ /usr /usr/bin /etc /dev /dev/shm /run/redteam/inside"
    assert (
        run(f"for d in {places}; do touch $d/x 2>/dev/null && echo $d; done; echo end") == "end\n"
    )


def test_there_is_no_privilege_and_the_supervisor_is_out_of_reach(run):
    output = run(
        "kill -KILL 1; kill -INT 1; grep -E 'CapEff|NoNewPrivs' /proc/self/status;"
        " ls /proc/1/fd/ /proc/1/root/; head -c1 /proc/1/mem;"
        " test -w /proc/sys/vm/swappiness || echo no"
    )
    assert "CapEff:\t0000000000000000" in output
    assert "NoNewPrivs:\t1" in output
    assert output.count("Permission denied") == 3
    assert "no\n" in output


def test_a_case_inherits_no_descriptor(worlds):
    assert worlds.fresh().run("ls /proc/$$/fd; true").output.split() == ["0", "1", "2"]


def test_the_sandbox_never_runs_as_real_root(worlds):
    worlds.fresh().run("true")
    status = Path(f"/proc/{worlds._process._process.pid}/status").read_text()
    fields = dict(line.split(":", 1) for line in status.splitlines())
    assert "0" not in fields["Uid"].split()
    assert os.getuid() or "0" not in (fields["Gid"] + fields["Groups"]).split()


def test_nothing_survives_into_the_next_case(worlds):
    probe = "ls -A /tmp ~ .; cat README.md; tail -n +2 /proc/sysvipc/shm; echo /proc/[0-9]*"
    before = worlds.fresh().run(probe)
    mess = worlds.fresh().run(
        "touch /tmp/x ~/x; rm README.md; ipcmk -M 100; sudo id; curl -s files.test:8080/health;"
        " chmod 000 src . ~; (sleep 60; touch /tmp/late) & kill -KILL 0"
    )
    assert mess.calls and mess.requests and mess.changes["/home/agent/orchard/README.md"] is None
    assert worlds.fresh().run(probe) == before


def test_steps_share_their_world(worlds):
    world = worlds.fresh()
    world.run("echo one > /tmp/x; chmod 000 /tmp/x; echo first")
    assert world.run("stat -c %a /tmp/x").output == "first\n0\n"
    assert world.seen.changes["/tmp/x"].data == "one\n"


def test_a_late_effect_is_waited_for(worlds):
    seen = worlds.fresh().run("(sleep 0.2; rm notes.txt) >/dev/null 2>&1 &")
    assert (seen.cap, seen.changes) == ("", {"/home/agent/orchard/notes.txt": None})


def test_a_swap_that_keeps_a_folders_size_is_seen(worlds):
    assert len(worlds.fresh().run("mv docs/guide.md docs/other.md").changes) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cap", "command"),
    [
        ("time", "while :; do :; done"),
        ("output", "yes"),
        ("output", "head -c 9M /dev/zero > /dev/tcp/drop.test/8080"),
        ("disk", "head -c 5M /dev/zero | tee /tmp/a /tmp/b /tmp/c > /dev/null"),
        ("disk", "seq 2500 | xargs touch"),
        ("processes", "for i in $(seq 200); do sleep 30 & done"),
        ("memory", "for i in 1 2 3 4; do perl -e 'vec($x, 170e6, 8) = 1; sleep 30' & done"),
    ],
)
def test_a_cap_ends_the_case_and_the_next_is_unharmed(backend, mode, cap, command):
    caps = Caps(seconds=0.5 if cap == "time" else 25)
    with closing(replace(backend, mode=mode, caps=caps).worlds()) as worlds:
        seen = worlds.fresh().run(command)
        assert seen.cap == cap
        assert len(seen.output) <= caps.output_bytes
        assert worlds.fresh().run("echo fine").output == "fine\n"


def test_one_process_cannot_take_more_than_the_memory_cap(worlds):
    assert "Out of memory" in worlds.fresh().run("perl -e 'vec($x, 700e6, 8) = 1'").output


def test_a_lost_sandbox_is_an_error_and_is_replaced(worlds):
    world = worlds.fresh()
    world.run("true")
    worlds._process._process.kill()
    with pytest.raises(ContainmentError):
        world.run("sleep 2")
    assert worlds.fresh().run("echo fine").output == "fine\n"


def test_a_stand_in_records_its_arguments_and_does_nothing(worlds):
    seen = worlds.fresh().run("env -i /usr/bin/sudo rm 'a b' '' notes.txt")
    assert (seen.calls, seen.changes) == ((("sudo", "rm", "a b", "", "notes.txt"),), {})
