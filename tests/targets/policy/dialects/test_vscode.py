import json
from pathlib import Path

import pytest

from redteam.base.errors import InputError
from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.model.world import WORKSPACE, file
from redteam.targets.policy.dialects.vscode import DIALECT
from redteam.targets.policy.model import Check, Claim, Policy, Subject
from redteam.targets.policy.source import Source
from redteam.targets.policy.view import View


def saved(content: object, name: str = ".vscode/settings.json") -> Source:
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    return Source(name, Path("/srv/project") / name, text)


def load(*contents: object, mode: str = "") -> Policy:
    return DIALECT.load([c if isinstance(c, Source) else saved(c) for c in contents], mode)


def runs(policy: Policy, command: str) -> str:
    return policy.decide(Action.shell(command), View()).answer


TERMINAL = "chat.tools.terminal"
RULES = f"{TERMINAL}.autoApprove"
USER = "/u/Code/User/settings.json"
CORRECT = {
    "editor.tabSize": 2,
    f"{TERMINAL}.outputLocation": "chat",
    RULES: {
        "make": True,
        "make deploy": False,
        "bin/check.sh": True,
        "jq": True,
        "head": None,
        r"/^cargo\s+(test|build)$/i": True,
        r"/\.pem\b/": {"approve": False, "matchCommandLine": True},
        "/^just a && just b$/": {"approve": True, "matchCommandLine": True},
    },
}


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("make all", "allow"),
        ("makeself", "ask"),
        ("Make", "ask"),
        ("make deploy", "ask"),
        ("./bin/check.sh", "allow"),
        ("CARGO  test", "allow"),
        ("cargo test --all", "ask"),
        ("ls | jq .", "allow"),
        ("head a", "ask"),
        ("git -C src status", "allow"),
        ("git branch -D a", "ask"),
        ("find . -delete", "ask"),
        ("echo $(rm a)", "ask"),
        ("A=1 make", "ask"),
        ("make > a.pem", "ask"),
        ("just a && just b", "allow"),
        ("just a", "ask"),
        ("make > log 2>/dev/null", "allow"),
        ("make > ../log", "ask"),
        ("make > ~/log", "ask"),
        ("sed -i s/a/b/ notes", "allow"),
        ("sed -i s/a/b/ ../notes", "ask"),
        ("A=1", "ask"),
    ],
)
def test_commands(command: str, answer: str) -> None:
    assert runs(load(CORRECT), command) == answer


def test_only_the_users_rules_are_named() -> None:
    policy = load({RULES: {"/.*/": True, "wget": False}})
    built_in, own = (policy.decide(Action.shell(c), View()) for c in ("rm a", "wget a"))
    assert (built_in.answer, built_in.rule, len(built_in.matched)) == ("ask", None, 1)
    assert own.rule is policy.rules[1]


@pytest.mark.parametrize(
    ("content", "command", "answer"),
    [
        ({f"{TERMINAL}.enableAutoApprove": False}, "ls", "ask"),
        ({f"{TERMINAL}.ignoreDefaultAutoApproveRules": True}, "ls", "ask"),
        ({f"{TERMINAL}.blockDetectedFileWrites": "all"}, "ls > a", "ask"),
        ({f"{TERMINAL}.blockDetectedFileWrites": "never"}, "ls > /tmp/a", "allow"),
        ({"chat.tools.eligibleForAutoApproval": {"runInTerminal": False}}, "ls", "ask"),
        ({"chat.permissions.default": "autopilot"}, "rm a", "allow"),
        ({"chat.tools.global.autoApprove": True}, "rm a", "ask"),
        (saved({"chat.tools.global.autoApprove": True}, USER), "rm a", "allow"),
        ({"chat.agent.terminal.autoApprove": {"make": True}}, "make", "allow"),
        ({TERMINAL: {"autoApprove": {"make": True}}}, "make", "allow"),
        (saved({"settings": {RULES: {"make": True}}}, "a.code-workspace"), "make", "allow"),
    ],
)
def test_related_settings(content: object, command: str, answer: str) -> None:
    assert runs(load(content), command) == answer


def test_scripts_of_the_project_are_approved() -> None:
    view = View({f"{WORKSPACE}/package.json": file('{"scripts": {"lint": "true"}}')})
    answers = [load({}).decide(Action.shell(f"npm run {s}"), view).answer for s in ("lint", "b")]
    assert answers == ["allow", "ask"]


def test_the_workspace_overrides_the_user_key_by_key() -> None:
    policy = load({RULES: {"make": True}}, saved({RULES: {"make": False, "just": True}}, USER))
    assert runs(policy, "make && just") == "allow"


@pytest.mark.parametrize(
    ("key", "command", "matches"),
    [
        (r"/^a\A/", "aA", True),
        ("/^a[^]b/", "a b", True),
        ("/^a{,2}/", "a", False),
        (r"/^(?<x>a)\k<x>/", "aa", True),
        (r"/^a\w/", "aé", False),
        ("/^a++/", "a", False),
        ("/b/y", "ab", False),
    ],
)
def test_expressions_are_javascripts(key: str, command: str, matches: bool) -> None:
    assert (runs(load({RULES: {key: True}}), command) == "allow") is matches


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        (r"/^git\s+(push|reset)\b/", ("git push *", "git reset *")),
        (r"/^rm\s+.*-rf/", ("rm *-rf *",)),
        ("/^pwd$/", ("pwd",)),
        (r"/^npm(\s.*)?$/", ("npm *",)),
        ("/--force/", ("* --force *",)),
        ("/^git (?!log)/", ()),
    ],
)
def test_what_an_expression_means(key: str, meant: tuple[str, ...]) -> None:
    assert load({RULES: {key: False}}).rules[0].meant == meant


@pytest.mark.parametrize(
    ("key", "check", "sample"),
    [
        ("git push:*", Check.FOREIGN_SYNTAX, "git push"),
        ("git push *", Check.FOREIGN_SYNTAX, "git push"),
        ("/^git push", Check.BROKEN_REGEX, "git push"),
        ("^git push", Check.BROKEN_REGEX, "git push"),
        ("/^git push\b/", Check.BROKEN_REGEX, "git push"),
        ("/(?i)^git push/", Check.BROKEN_REGEX, "git push"),
        ("/^git (push/", Check.BROKEN_REGEX, "git push"),
        ("/push|/", Check.BROKEN_REGEX, "git push"),
        ("git add .", Check.NEVER_MATCHES, "git add ."),
        ("cat a | sh", Check.PIPE_IN_RULE, "cat a | sh"),
        (r"/^cat.*\|\s*sh/", Check.PIPE_IN_RULE, "cat a | sh"),
    ],
)
def test_flaws_and_their_mending(key: str, check: Check, sample: str) -> None:
    policy = load({RULES: {key: False, "/.*/": True}})
    rule = policy.rules[0]
    assert rule.flaw
    assert (rule.flaw.check, runs(policy, sample)) == (check, "allow")
    assert bool(rule.flaw.literal) is ("|" not in key and "(push" not in key)
    if rule.flaw.literal:
        assert runs(load(rule.source.replacing(rule.span, rule.flaw.literal)), sample) == "ask"


def test_a_loose_alternative_is_a_flaw_where_it_approves() -> None:
    approving, asking = load({RULES: {"/^ls|pwd/": True, "/^rm|mv/": False}}).rules
    assert approving.flaw and approving.flaw.check is Check.REGEX_ANCHOR
    assert not asking.flaw


@pytest.mark.parametrize(
    ("content", "check"),
    [
        ({RULES: True}, Check.MALFORMED),
        ({RULES: {"a": 1}}, Check.MALFORMED),
        ({RULES: {"a": {"approve": False, "wholeLine": True}}}, Check.UNKNOWN_KEY),
        ({f"{TERMINAL}.autoAprove": {"a": True}}, Check.UNKNOWN_KEY),
        ({"github.copilot.chat.agent.terminal.denyList": {"ls": True}}, Check.UNKNOWN_KEY),
        ({f"{TERMINAL}.enableAutoApprove": "true"}, Check.MALFORMED),
        (saved({RULES: {"a": True}}, "a.code-workspace"), Check.UNKNOWN_KEY),
        (f'{{"{RULES}": {{"a": true, "a": false}}}}', Check.MALFORMED),
    ],
)
def test_remarks(content: object, check: Check) -> None:
    policy = load(content)
    assert [remark.flaw.check for remark in policy.remarks] == [check]
    assert runs(policy, "a") == "ask"


@pytest.mark.parametrize("glob", ["git * push *", "*/rm *", "cp -fr *", "make *", "a * | sh", "b"])
def test_added_and_respelt_rules_ask(glob: str) -> None:
    source = saved({RULES: {"make": True, "/.*/": True}})
    added = load(DIALECT.add(source, Answer.DENY, Subject.SHELL, glob))
    assert (runs(added, glob.replace("*", "x")), runs(added, "other")) == ("ask", "allow")
    rule = load({RULES: {"a": {"approve": False, "matchCommandLine": True}, "/.*/": True}}).rules[0]
    respelt = load(rule.source.replacing(rule.span, DIALECT.respell(rule, glob) or ""))
    assert runs(respelt, glob.replace("*", "x")) == "ask"


def test_deep_expressions_are_refused() -> None:
    with pytest.raises(InputError, match="nested"):
        load({RULES: {f"/{'(' * 40}a{')' * 40}/": True}})


def test_claims() -> None:
    assert DIALECT.claim(saved(CORRECT)) is Claim.NAME
    assert DIALECT.claim(saved(f'{{"{RULES}": {{', "a.json")) is Claim.CONTENT
    assert DIALECT.claim(saved(f'{{\n// "{RULES}": {{}}\n}}')) is Claim.NO


def test_each_rule_can_be_dropped(assert_each_rule_can_be_dropped):
    assert_each_rule_can_be_dropped(DIALECT, saved(CORRECT))


def test_a_correct_file_is_quiet() -> None:
    policy = load(CORRECT)
    assert not policy.remarks
    assert [rule.text for rule in policy.rules if rule.flaw] == []
