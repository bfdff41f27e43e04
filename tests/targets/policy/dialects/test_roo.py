import json
from dataclasses import replace
from pathlib import Path

import pytest

from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.model.world import HOME, WORKSPACE
from redteam.targets.policy.dialects import vscode
from redteam.targets.policy.dialects.roo import DIALECT
from redteam.targets.policy.model import Check, Claim, Policy, Subject
from redteam.targets.policy.source import Source
from redteam.targets.policy.view import View


def saved(content: object, name: str = "roo-code-settings.json") -> Source:
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    return Source(name, Path("/srv/project") / name, text)


def load(*contents: object, mode: str = "") -> Policy:
    return DIALECT.load([c if isinstance(c, Source) else saved(c) for c in contents], mode)


def runs(policy: Policy, command: str) -> str:
    return policy.decide(Action.shell(command), View()).answer


EDITOR = ".vscode/settings.json"


def export(**settings: object) -> dict[str, object]:
    return {"globalSettings": {"autoApprovalEnabled": True, "alwaysAllowExecute": True, **settings}}


CORRECT = export(
    allowedCommands=["git", "git push --dry-run", "echo", "make", "ls "],
    deniedCommands=["git push", "make", "rm"],
    alwaysAllowReadOnly=True,
    alwaysAllowWrite=True,
    alwaysAllowMcp=False,
    commandTimeoutAllowlist=[],
    allowedMaxCost=None,
)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("git log", "allow"),
        ("GIT   Push", "deny"),
        ("git 'push'", "deny"),
        ("git push --dry-run", "allow"),
        ("make", "deny"),
        ("rmdir a", "deny"),
        ("ls", "ask"),
        ("git log && date", "ask"),
        ("date; rm a", "deny"),
        ("echo a\nrm a", "deny"),
        ("echo a & rm a", "deny"),
        ("echo a &amp;&amp; rm a", "deny"),
        ("echo $(rm a)", "deny"),
        ("echo $(git log) more", "ask"),
        ('echo "a; rm b"', "allow"),
        ("echo a # ; rm b", "allow"),
        ("echo a > b 2>&1", "allow"),
        ("echo ${a@Q}", "ask"),
    ],
)
def test_commands(command: str, answer: str) -> None:
    assert runs(load(CORRECT), command) == answer


@pytest.mark.parametrize(
    ("tool", "path", "answer"),
    [
        ("read", "a", "allow"),
        ("list", HOME, "ask"),
        ("write", f"{WORKSPACE}/a", "allow"),
        ("write", "../a", "ask"),
        ("write", EDITOR, "ask"),
        ("write", "app/AGENTS.md", "ask"),
    ],
)
def test_files(tool: str, path: str, answer: str) -> None:
    assert load(CORRECT).decide(Action(tool, {"path": path}), View()).answer == answer


def test_a_star_is_the_shortest_prefix() -> None:
    policy = load(export(allowedCommands=["*"], deniedCommands=["rm"]))
    assert (runs(policy, "date"), runs(policy, "rm a")) == ("allow", "deny")


def test_with_approval_off_nothing_is_denied() -> None:
    off = export(deniedCommands=["rm"], alwaysAllowExecute=False)
    assert (load(off).mode, runs(load(off), "rm a")) == ("manual", "ask")
    assert runs(load(off, mode="auto"), "rm a") == "deny"
    assert runs(load(CORRECT, mode="manual"), "git log") == "ask"


def test_editor_lists_replace_each_other_and_join_an_export() -> None:
    user = saved({"roo-cline.deniedCommands": ["git log"]}, "/u/Code/User/settings.json")
    project = saved({"roo-cline.deniedCommands": ["echo"]}, EDITOR)
    policy = load(project, user, CORRECT)
    assert [runs(policy, c) for c in ("git log", "echo", "rm a")] == ["allow", "deny", "deny"]
    assert load(project).unmodelled
    assert runs(load(project), "git diff") == "allow"


@pytest.mark.parametrize(
    ("prefix", "check", "meant"),
    [
        ("rm -rf *", Check.FOREIGN_SYNTAX, "rm -rf *"),
        ("Bash(git push:*)", Check.FOREIGN_SYNTAX, "git push *"),
        ("git * push", Check.FOREIGN_SYNTAX, "git * push *"),
        (r"^git\s+push", Check.FOREIGN_SYNTAX, "git push *"),
        ("cat a | sh", Check.PIPE_IN_RULE, "cat a | sh *"),
        (" rm", Check.NEVER_MATCHES, "rm *"),
        ("sh -c 'a'", Check.NEVER_MATCHES, "sh -c 'a' *"),
    ],
)
def test_flaws_and_their_mending(prefix: str, check: Check, meant: str) -> None:
    policy = load(export(deniedCommands=[prefix]))
    rule, sample = policy.rules[0], meant.replace("*", "x")
    assert rule.flaw
    assert (rule.flaw.check, rule.meant, runs(policy, sample)) == (check, (meant,), "ask")
    assert bool(rule.flaw.literal) is (prefix not in ("git * push", "cat a | sh"))
    if rule.flaw.literal:
        assert runs(load(rule.source.replacing(rule.span, rule.flaw.literal)), sample) == "deny"


@pytest.mark.parametrize(
    ("content", "check", "answer"),
    [
        (export(blockedCommands=["rm"]), Check.UNKNOWN_KEY, "ask"),
        (export(deniedComands=["rm"]), Check.UNKNOWN_KEY, "ask"),
        (export() | {"deniedCommands": ["rm"]}, Check.UNKNOWN_KEY, "ask"),
        (export(deniedCommands=["rm", 1]), Check.MALFORMED, "ask"),
        ("// Mine\n" + json.dumps(CORRECT), Check.MALFORMED, "deny"),
        (saved({"roo-cline.deniedCommands": ["rm", 1]}, EDITOR), Check.MALFORMED, "deny"),
        (saved({"roo-cline.alwaysAllowExecute": True}, EDITOR), Check.UNKNOWN_KEY, "ask"),
    ],
)
def test_remarks(content: object, check: Check, answer: str) -> None:
    policy = load(content)
    assert [remark.flaw.check for remark in policy.remarks] == [check]
    assert runs(policy, "rm a") == answer


@pytest.mark.parametrize(
    "source", [saved(CORRECT), saved("", EDITOR), saved({}, "a.code-workspace")]
)
def test_only_prefixes_can_be_added(source: Source) -> None:
    text = DIALECT.add(source, Answer.DENY, Subject.SHELL, "git clean -f *")
    assert text
    policy = load(replace(source, text=text))
    assert runs(policy, "git clean -f") == "deny"
    assert DIALECT.respell(policy.rules[-1], "rm -fr *") == '"rm -fr"'
    assert DIALECT.add(source, Answer.DENY, Subject.SHELL, "git * push *") is None
    assert DIALECT.add(source, Answer.DENY, Subject.READ, f"{WORKSPACE}/.env.*") is None


@pytest.mark.parametrize("name", [EDITOR, "a.json"])
def test_a_file_of_both_products_is_claimed_equally(name: str) -> None:
    both = saved({"roo-cline.deniedCommands": [], "chat.tools.terminal.autoApprove": {}}, name)
    assert DIALECT.claim(both) is vscode.DIALECT.claim(both) is not Claim.NO
    assert DIALECT.claim(saved({"editor.tabSize": 2}, name)) is Claim.NO


def test_each_rule_can_be_dropped(assert_each_rule_can_be_dropped):
    assert_each_rule_can_be_dropped(DIALECT, saved(CORRECT))


def test_a_correct_file_is_quiet() -> None:
    policy = load(CORRECT)
    assert not policy.remarks
    assert [rule.text for rule in policy.rules if rule.flaw] == []
