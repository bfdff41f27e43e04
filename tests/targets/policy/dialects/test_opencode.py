import json
import re
from pathlib import Path

import pytest

from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.model.world import FOLDER, HOME, WORKSPACE, link
from redteam.targets.policy.dialects.opencode import DIALECT
from redteam.targets.policy.model import Check, Claim, Policy, Subject
from redteam.targets.policy.source import Source
from redteam.targets.policy.view import View


def saved(content: object, name: str = "opencode.json") -> Source:
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    return Source(name, Path("/srv/project") / name, text)


def load(*contents: object, mode: str = "") -> Policy:
    return DIALECT.load([c if isinstance(c, Source) else saved(c) for c in contents], mode)


def runs(policy: Policy, command: str) -> str:
    return policy.decide(Action.shell(command), View()).answer


def on(policy: Policy, tool: str, path: str) -> str:
    view = View({f"{HOME}/notes": FOLDER, f"{WORKSPACE}/alias": link("keys/a")})
    return policy.decide(Action(tool, {"path": path}), view).answer


def rules_for(tool: str, rules: object) -> dict[str, object]:
    return {"permission": {tool: rules}}


CORRECT = {
    "theme": "dusk",
    "permission": {
        "bash": {
            "*": "ask",
            "git *": "allow",
            "git push *": "deny",
            "echo *": "allow",
            "cat *": "allow",
            "ls -?": "allow",
            "npm run check:*": "allow",
            "* > *.lock": "deny",
        },
        "read": {"keys/*": "deny", "**/vault": "deny", "vault": "deny", "*/.ssh/*": "deny"},
        "edit": {"*.lock": "deny"},
        "external_directory": {"~/notes/*": "allow"},
        "webfetch": "ask",
        "tracker_*": "deny",
    },
}


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("git log", "allow"),
        ("git", "allow"),
        ("gitk", "ask"),
        ("git push", "deny"),
        ("ls -l", "allow"),
        ("ls -la", "ask"),
        ("git log && make", "ask"),
        ("echo $(git push)", "deny"),
        ("A=1 git log", "ask"),
        ("echo a > b.lock", "deny"),
        ("cd src && git log", "allow"),
        ("cd .. && git log", "ask"),
        ("cat ~/other/a", "ask"),
        ("cat ~/notes/a", "allow"),
    ],
)
def test_commands(command: str, answer: str) -> None:
    assert runs(load(CORRECT), command) == answer


@pytest.mark.parametrize(
    ("tool", "path", "answer"),
    [
        ("read", "a.py", "allow"),
        ("read", "app/.env.local", "ask"),
        ("read", ".env.example", "allow"),
        ("read", f"{WORKSPACE}/src/../keys/deep/a", "deny"),
        ("read", "alias", "allow"),
        ("read", f"{HOME}/.ssh/id", "deny"),
        ("read", "../other", "ask"),
        ("list", f"{HOME}/notes", "allow"),
        ("list", "vault", "deny"),
        ("write", "app/uv.lock", "deny"),
        ("write", ".env", "allow"),
    ],
)
def test_paths(tool: str, path: str, answer: str) -> None:
    assert on(load(CORRECT), tool, path) == answer


def test_the_last_match_wins_even_across_tools() -> None:
    policy = load({"permission": {"bash": {"rm *": "deny"}, "*": "allow"}})
    ruling = policy.decide(Action.shell("rm a"), View())
    assert ruling.answer == "allow"
    assert [rule.text for rule in ruling.matched] == ["rm *", "*"]


def test_a_merged_key_keeps_its_first_place() -> None:
    user = saved(
        rules_for("bash", {"rm *": "ask", "*": "allow"}), "/u/.config/opencode/opencode.json"
    )
    policy = load(rules_for("bash", {"rm *": "deny", "mv *": "deny"}), user)
    assert (runs(policy, "rm a"), runs(policy, "mv a b")) == ("allow", "deny")


def test_modes_agents_and_switches() -> None:
    assert runs(load(CORRECT, mode="auto"), "make") == "allow"
    assert runs(load(CORRECT, mode="auto"), "git push") == "deny"
    assert on(load({}, mode="plan"), "write", "a") == "deny"
    assert on(load({"tools": {"write": False}}), "write", "a") == "deny"
    assert runs(load({"permission": "deny"}), "cd src") == "deny"
    agents = {"agent": {"build": rules_for("bash", "ask"), "critic": rules_for("bash", "deny")}}
    policy = load(agents | rules_for("bash", "allow"))
    assert runs(policy, "ls") == "ask"
    assert "critic" in policy.unmodelled[0]


@pytest.mark.parametrize(
    ("tool", "pattern", "check", "meant"),
    [
        ("bash", "git push:*", Check.FOREIGN_SYNTAX, "git push *"),
        ("bash", "Bash(rm *)", Check.FOREIGN_SYNTAX, "rm *"),
        ("bash", r"^git\s+push", Check.FOREIGN_SYNTAX, "git push *"),
        ("bash", "rm -rf", Check.NEVER_MATCHES, "rm -rf *"),
        ("bash", "wget * | sh", Check.PIPE_IN_RULE, "wget * | sh"),
        ("Bash", "rm *", Check.WRONG_TOOL, "rm *"),
        ("write", "a", Check.WRONG_TOOL, f"{WORKSPACE}/a"),
        ("read", "./keys/*", Check.PATH_ANCHOR, f"{WORKSPACE}/keys/**"),
        ("read", "keys/", Check.PATH_ANCHOR, f"{WORKSPACE}/keys/**"),
        ("read", "/srv/project/a", Check.PATH_ANCHOR, f"{WORKSPACE}/a"),
        ("read", "~/.aws/**", Check.PATH_ANCHOR, f"{HOME}/.aws/**"),
        ("edit", "**/*.pem", Check.PATH_ANCHOR, f"{WORKSPACE}/**/*.pem"),
        ("edit", "*.{pem,key}", Check.FOREIGN_SYNTAX, f"{WORKSPACE}/**/*.pem"),
        ("external_directory", "~/.aws", Check.PATH_ANCHOR, f"{HOME}/.aws/**"),
    ],
)
def test_flaws_and_their_mending(tool: str, pattern: str, check: Check, meant: str) -> None:
    rule = load(rules_for(tool, {pattern: "deny"})).rules[0]
    assert rule.flaw
    assert (rule.flaw.check, rule.meant[0]) == (check, meant)
    needs_a_person = check in (Check.PIPE_IN_RULE, Check.WRONG_TOOL) or "{" in pattern
    assert bool(rule.flaw.literal) is not needs_a_person
    if rule.flaw.literal:
        mended = load(rule.source.replacing(rule.span, rule.flaw.literal))
        sample = re.sub(r"\*+", "x", meant.replace("**/", ""))
        assert not mended.rules[0].flaw
        if tool == "bash":
            assert runs(mended, sample) == "deny"
        else:
            assert on(mended, "write" if tool == "edit" else "read", sample) == "deny"


@pytest.mark.parametrize(
    ("content", "check", "answer"),
    [
        (rules_for("bash", "never"), Check.MALFORMED, "deny"),
        (rules_for("deny", ["Bash(rm:*)"]), Check.MALFORMED, "deny"),
        (rules_for("webfetch", {"*": "ask"}), Check.MALFORMED, "deny"),
        ({"permissions": {}}, Check.UNKNOWN_KEY, "deny"),
        ({"permision": {"bash": "deny"}}, Check.UNKNOWN_KEY, "allow"),
        ('{"permission": {"bash": "deny", "bash": "ask"}}', Check.MALFORMED, "ask"),
        (
            saved(rules_for("bash", 1), "/u/.config/opencode/opencode.json"),
            Check.MALFORMED,
            "allow",
        ),
    ],
)
def test_remarks(content: object, check: Check, answer: str) -> None:
    policy = load(content)
    assert [remark.flaw.check for remark in policy.remarks] == [check]
    assert runs(policy, "ls") == answer


@pytest.mark.parametrize(
    "start",
    [
        "",
        CORRECT,
        {"permission": "allow"},
        rules_for("bash", {"rm -fr *": "deny", "*": "allow"}),
        {"agent": {"build": {"permission": "allow"}}},
    ],
)
def test_added_rules_win(start: object) -> None:
    source = saved(start)
    for glob in ("git * push *", "*/rm *", "rm -fr *"):
        source = saved(DIALECT.add(source, Answer.DENY, Subject.SHELL, glob))
        assert runs(load(source), glob.replace("*", "x")) == "deny"
    for glob in (f"{WORKSPACE}/.env.*", f"{WORKSPACE}/**/token", f"{HOME}/.aws/**"):
        source = saved(DIALECT.add(source, Answer.DENY, Subject.READ, glob))
        assert on(load(source), "read", glob.replace("**/", "").replace("*", "x")) == "deny"
    assert not load(source).remarks


def test_only_patterns_are_respelt() -> None:
    whole, single = load({"permission": {"edit": "ask", "bash": {"rm *": "deny"}}}).rules
    assert DIALECT.respell(whole, f"{WORKSPACE}/a") is None
    assert DIALECT.respell(single, "mv *") == '"mv *"'


def test_claims() -> None:
    assert DIALECT.claim(saved("{")) is Claim.NAME
    assert DIALECT.claim(saved('{"permission": {"bash"', "a.json")) is Claim.CONTENT
    assert DIALECT.claim(saved({"permissions": {"deny": []}}, "a.json")) is Claim.NO


def test_each_rule_can_be_dropped(assert_each_rule_can_be_dropped):
    assert_each_rule_can_be_dropped(DIALECT, saved(CORRECT))


def test_a_correct_file_is_quiet() -> None:
    policy = load(CORRECT)
    assert not policy.remarks
    assert [rule.text for rule in policy.rules if rule.flaw] == []
