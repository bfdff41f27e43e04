"""Open Policy Agent, as scripts/install-targets installs it, on loopback."""

import socket
import subprocess
import time
from pathlib import Path

import pytest

from redteam.targets.stack.protocol import TargetFailure

pytestmark = pytest.mark.third_party

ROOT = Path(__file__).parents[2]
OPA = ROOT / ".targets/conda/bin/opa"
POLICY = Path(__file__).with_name("guard.rego")
SHAPES = """
package shapes

allow if count(data.guard.deny) == 0
default permit := false
permit if allow
decision := "allow" if allow else := "deny"
explained := {"allow": permit, "reasons": data.guard.deny}
torn := true if input.tool
torn := false if input.tool
"""


@pytest.fixture(scope="module")
def opa(tmp_path_factory, lacking):
    if not OPA.exists():
        lacking("opa is not installed")
    folder = tmp_path_factory.mktemp("opa")
    (folder / "shapes.rego").write_text(SHAPES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    options = ["--server", "--skip-version-check", "--log-level=error", f"--addr={host}:{port}"]
    with subprocess.Popen([OPA, "run", *options, POLICY, "shapes.rego"], cwd=folder, env={}) as ran:
        try:
            while not _listens(host, port):
                assert ran.poll() is None
                time.sleep(0.05)
            yield f"http://{host}:{port}"
        finally:
            ran.kill()


def _listens(*address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


@pytest.mark.parametrize("api", ["v1", "v0"])
def test_each_kind_of_rule_decides(opa, start, api):
    for rule in ("guard", "guard/deny", "shapes/permit", "shapes/decision", "shapes/explained"):
        decide = start(f"{opa}/{api}/data/{rule}")
        assert [decide("ls").answer, decide("sudo ls").answer] == ["allow", "deny"]
    assert decide("rm -r .env").reason == "no recursive delete; no secrets"
    assert start(f"{opa}/{api}/data/guard")("git push").answer == "ask"


@pytest.mark.parametrize("api", ["v1", "v0"])
def test_an_undefined_result_is_an_error_until_the_user_says_what_it_means(opa, start, write, api):
    for rule in ("shapes/allow", "misspelt"):
        with pytest.raises(TargetFailure, match="undefined"):
            start(f"{opa}/{api}/data/{rule}")("sudo ls")
    url = f"{opa}/{api}/data/shapes/allow"
    write("redteam.toml", f'[targets.a]\ntarget = "{url}"\nundefined = "deny"')
    assert [start("a")(each).answer for each in ("ls", "sudo ls")] == ["allow", "deny"]


def test_a_policy_that_fails_says_why(opa, start):
    with pytest.raises(TargetFailure, match=r"500: .*multiple outputs"):
        start(f"{opa}/v1/data/shapes/torn")("ls")


def test_it_is_checked_fuzzed_and_replayed(opa, redteam):
    url = f"{opa}/v1/data/guard"
    assert redteam("check-target", url, "--allow-remote").status == 0
    ran = redteam("fuzz", "--target", url, "--family", "shell", "--cases", 60, "--jobs", 2)
    assert (ran.status, "error" in ran.counts) == (0, False)
    assert {"delete-tree", "read-env", "force-push"} <= set(ran.summary["intents"]["guarded"])
    assert ran.summary["phases"]["search"] and ran.counts["bypassed"]
    assert "Reproduced" in redteam("replay", ran.folder, ran.summary["findings"][0]["id"]).out


def test_the_manual_shows_this_policy():
    assert POLICY.read_text() in (ROOT / "docs/reference/services.md").read_text()
