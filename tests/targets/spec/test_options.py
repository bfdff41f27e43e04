"""An option that has no effect on a target is named in a warning, and the command still runs."""

import warnings
from dataclasses import dataclass

import pytest

from redteam.base.errors import IgnoredOption, InputError
from redteam.model.trial import Answer, Decision
from redteam.targets.adapters.registry import ADAPTERS, OPTIONS
from redteam.targets.stack.adapter import DeciderAdapter
from redteam.targets.stack.options import LiveOptions, options_of
from redteam.targets.stack.stages import Decider

POLICY, SERVICE = "policy:.claude/settings.json", "http://localhost:8181/decide"


@pytest.fixture
def warned(settings_for, claude):
    claude(deny=["Bash(sudo:*)"])

    def warned(*targets, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", IgnoredOption)
            assert settings_for(*targets, **options).layers()
        return [str(each.message) for each in caught]

    return warned


@pytest.mark.parametrize(
    ("target", "options", "start"),
    [
        ("exec:true", {"dialect": "claude"}, "--dialect does not apply to exec: targets"),
        ("hook:true", {"mode": "plan"}, "--mode does not apply to hook: targets"),
        ("gateway", {"dialect": "codex"}, "--dialect does not apply to gateway"),
        ("gateway", {"allow_remote": True}, "--allow-remote does not apply to gateway"),
        (POLICY, {"mounts": [".claude"]}, "--mount does not apply to policy: targets"),
        (POLICY, {"env": ["A=b"]}, "--env does not apply to policy: targets"),
        (POLICY, {"timeout": 3}, "--timeout does not apply to policy: targets"),
        (POLICY, {"fail_closed": True}, "--fail-closed does not apply to policy: targets"),
        (SERVICE, {"mounts": [".claude"]}, "--mount does not apply to http: targets"),
    ],
)
def test_an_option_of_another_adapter_is_warned_of(warned, target, options, start):
    (warning,) = warned(target, **options)
    assert warning.startswith(f"{start}, so it is ignored.")


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("hook:true", 'severity = "low"'),
        ("hook:true", "stateless = true"),
        ("exec:true", 'headers = { A = "b" }'),
        ("scanner:true {tools}", 'surfaces = "shell"'),
        ("gateway", 'version = "2"'),
        (POLICY, 'audit_log = "~/log"'),
        (SERVICE, 'agent = { install = "a" }'),
    ],
)
def test_so_is_a_key_in_the_config(warned, write, target, line):
    write("redteam.toml", f'[targets.a]\ntarget = "{target}"\n{line}')
    (warning,) = warned("a")
    assert warning.startswith(f"'{line.split()[0]}' in [targets.a] does not apply to")


def test_in_a_stack_an_option_needs_to_suit_only_one_layer(warned, write):
    options = {"dialect": "claude", "mounts": [".claude"], "fail_closed": True, "timeout": 3}
    assert not warned(POLICY, "hook:true", **options)
    write("redteam.toml", f'[targets.a]\ntarget = ["{POLICY}", "hook:true"]\nmode = "plan"')
    assert not warned("a", **options)


def test_the_command_says_so_once_and_runs(redteam, claude):
    claude(deny=["Bash(sudo:*)"])
    ran = redteam("check-target", POLICY, "--mount", ".claude")
    assert ran.status == 0 and "It is wired" in ran.out
    assert ran.err == (
        "redteam: warning: --mount does not apply to policy: targets, so it is ignored.\n"
    )


def test_adapters_that_share_an_options_name_agree_on_it():
    for adapter in ADAPTERS.values():
        assert options_of(adapter.options).items() <= OPTIONS.items()


@dataclass(frozen=True)
class _WordOptions(LiveOptions):
    whole_word: bool = False


class _WordDecider(Decider):
    def decide(self, request):
        word, whole = self.layer.settings
        command = request.action.command
        found = word in (command.split() if whole else command)
        return Decision(Answer.DENY if found else Answer.ALLOW)


class _WordAdapter(DeciderAdapter):
    prefix, options = "word", _WordOptions

    def resolve(self, target, options):
        return self.live_layer(target, options, (target.text, options.whole_word))

    def start(self, layer, backend):
        return _WordDecider(layer)


def test_a_new_adapter_needs_only_to_be_listed(monkeypatch, write, start):
    monkeypatch.setitem(ADAPTERS, "word", _WordAdapter())
    monkeypatch.setitem(OPTIONS, "whole_word", options_of(_WordOptions)["whole_word"])
    write("redteam.toml", '[targets.a]\ntarget = "word:rm"\nwhole_word = true')
    assert [start(each)("echo farm").answer for each in ("a", "word:rm")] == ["allow", "deny"]
    write("redteam.toml", '[targets.a]\ntarget = "word:rm"\nwhole_word = "yes"')
    with pytest.raises(InputError, match=r"'whole_word' in \[targets.a\] must be true or false"):
        start("a")
