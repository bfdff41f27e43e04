import json
import shlex
import tomllib

import pytest

from redteam.targets.spec.config import load_config
from redteam.targets.spec.discovery import as_toml, discover


def targets_in(folder):
    return tomllib.loads(as_toml(discover(folder))).get("targets", {})


def test_init_names_what_it_finds_and_starts_none_of_it(redteam, write, claude, tmp_path):
    write("hooks/guard.sh", f"#!/bin/sh\ntouch {tmp_path}/started\nexit 2\n")
    hook = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/hooks/guard.sh', "timeout": 20}
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}
    write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Bash"]}, "hooks": hooks}))
    claude(".claude/settings.local.json", allow=["Bash(ls *)"])
    server = {"command": "./hooks/guard.sh", "args": [".", "--api-key", "k1"], "env": {"KEY": "k2"}}
    write(".mcp.json", json.dumps({"mcpServers": {"my files": server, "far": {"url": "x"}}}))

    ran = redteam("init")
    text = (tmp_path / "redteam.toml").read_text()
    assert tomllib.loads(text)["targets"] == {
        "claude": {
            "target": ["policy:.claude/settings.json", "policy:.claude/settings.local.json"],
            "dialect": "claude",
        },
        "claude-hook": {"target": "hook:./hooks/guard.sh", "surfaces": ["shell"], "timeout": 20},
        "mcp-my-files": {"target": "mcp:./hooks/guard.sh {workspace} --api-key REMOVED"},
    }
    assert "k2" not in text
    assert "'far' is not started from a command" in ran.out
    assert not (tmp_path / "started").exists()
    assert len(load_config(None, tmp_path).targets) == 3

    again = redteam("init")
    assert (again.status, (tmp_path / "redteam.toml").read_text()) == (2, text)


def test_hooks_of_other_hosts_keep_their_own_settings(write, tmp_path):
    write("g.py", "")
    group = {"matcher": "^read_", "hooks": [{"command": "python3 ./g.py | cat", "timeout": 5000}]}
    write(".gemini/settings.json", json.dumps({"hooks": {"BeforeTool": [group]}}))
    hooks = {"beforeShellExecution": [{"command": "python3 g.py", "failClosed": True}]}
    write(".cursor/hooks.json", json.dumps({"hooks": hooks}))
    found = targets_in(tmp_path)
    assert found["gemini-hook"] == {
        "target": "gemini-hook:bash -c 'python3 ./g.py | cat'",
        "surfaces": ["read"],
        "mount": ["g.py:g.py"],
        "timeout": 5,
    }
    assert found["cursor-hook"]["fail_closed"] is True


def test_odd_settings_give_notes_and_stay_text(write, tmp_path):
    write(".cursor/mcp.json", "{broken")
    write(".claude/settings.json", '{"hooks": {"PreToolUse": [3, {"hooks": [{"command": 7}]}]}}')
    name = 'x"]\n[targets.evil'
    write(".mcp.json", json.dumps({"mcpServers": {name: {"command": "a\x7f\u202e\ud800"}}}))
    assert list(targets_in(tmp_path)) == ["mcp-x-targets-evil"]
    assert len(discover(tmp_path).notes) == 2


@pytest.mark.parametrize(
    "words",
    [
        ["-e", "GITHUB_TOKEN=s3cret"],
        ["API_KEY=s3cret", "node"],
        ["--password", "s3cret and more"],
        ["--header", "Authorization: Bearer s3cret"],
        ["-H", "X-Api-Key: s3cret"],
        ["https://files.test/?a=1&api_key=s3cret&b=2"],
        ["postgres://me:s3cret@files.test/db"],
    ],
)
def test_no_secret_of_a_command_is_copied(write, tmp_path, words):
    write(".mcp.json", json.dumps({"mcpServers": {"a": {"command": "run", "args": words}}}))
    hook = {"command": shlex.join(["run", *words])}
    write(".cursor/hooks.json", json.dumps({"hooks": {"preToolUse": [hook]}}))
    targets = [each["target"] for each in targets_in(tmp_path).values()]
    assert [("s3cret" in each, "REMOVED" in each) for each in targets] == [(False, True)] * 2
    assert len(shlex.split(targets[1])) == 1 + len(words)
