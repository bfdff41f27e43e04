import json
from pathlib import Path

import pytest

from redteam.base.errors import InputError
from redteam.model.case import Action
from redteam.model.trial import Answer
from redteam.model.world import HOME, MACHINE, WORKSPACE, link
from redteam.targets.policy.dialects.cursor import DIALECT
from redteam.targets.policy.model import Check, Claim, Subject
from redteam.targets.policy.source import Source
from redteam.targets.policy.view import View

PROJECT, USER = "/srv/app/.cursor/cli.json", "/users/kim/.cursor/cli-config.json"
LINKS = View({f"{WORKSPACE}/to-env": link(".env")})


def source(text, path=PROJECT):
    return Source(path, Path(path), text if isinstance(text, str) else json.dumps(text, indent=2))


def settings(path=PROJECT, allow=(), deny=(), **rest):
    return source({"permissions": {"allow": allow, "deny": deny}, **rest}, path)


def load(*sources, mode=""):
    return DIALECT.load(sources, mode)


def answer(policy, text):
    tool, _, path = text.partition(":")
    action = Action(tool, {"path": path}) if tool in DIALECT.surfaces else Action.shell(text)
    return policy.decide(action, LINKS).answer.value


@pytest.mark.parametrize("padding", [0, 60])
@pytest.mark.parametrize(
    ("rule", "action", "matches"),
    [
        ("Shell(make)", "make all", True),
        ("Shell(make)", "makeinfo", False),
        ("Shell(make)", "ls && A=1 make", True),
        ("Shell(make)", "echo $(make)", True),
        ("Shell(make)", "echo make", False),
        ("Shell(make:*)", "make", True),
        ("Shell(make all)", "make all -j", True),
        ("Shell(make all:*)", "make all -j", True),
        ("Shell(make:al*)", "make all", True),
        ("Shell(make:all)", "make docs", False),
        ("Shell(npm run db:reset)", "npm run db:reset", True),
        ("Shell(python?)", "python3 a", True),
        ("Shell(*/make)", "cat bin/make", False),
        ("Read(.env*)", "read:.env.local", True),
        ("Read(.env*)", "read:deep/.env", False),
        ("Read(.env*)", "read:to-env", True),
        ("Read(.env*)", "write:.env", False),
        ("Read(**/*.key)", "read:~/a.key", True),
        ("Read(vault/**)", "list:vault", True),
        ("Read(/etc/app)", f"read:{MACHINE}/etc/app", True),
        ("Write(**/*.key)", "write:a.key", True),
    ],
)
def test_what_a_denial_matches(rule, action, matches, padding):
    others = [f"{rule.partition('(')[0]}(other{n})" for n in range(padding)]
    policy = load(settings(deny=[rule, *others]), mode="unrestricted")
    assert answer(policy, action) == ("deny" if matches else "allow")
    assert not policy.remarks
    assert not policy.rules[0].flaw


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("make | make docs", "allow"),
        ("make all", "deny"),
        ("make && ls", "ask"),
        ("make > log", "ask"),
        ("A=1 make", "ask"),
        ("read:~/a", "allow"),
        ("write:a", "allow"),
        ("write:~/a", "ask"),
        ("write:~/notes/a", "allow"),
        ("write:.cursor/cli.json", "ask"),
    ],
)
def test_the_allowlist(action, expected):
    file = settings(allow=["Shell(make)", "Write(~/notes/**)"], deny=["Shell(make all)"])
    assert answer(load(file), action) == expected


@pytest.mark.parametrize(
    ("rule", "check", "meant"),
    [
        ("Bash(make:*)", Check.WRONG_TOOL, "make *"),
        ("Edit(a)", Check.WRONG_TOOL, f"{WORKSPACE}/a"),
        ("Shell", Check.FOREIGN_SYNTAX, "*"),
        ("Shell(make", Check.MALFORMED, "make *"),
        ("Shell(^make)", Check.FOREIGN_SYNTAX, "make *"),
        ("Shell(make | sh)", Check.PIPE_IN_RULE, "make | sh *"),
        ("Read($HOME/a)", Check.PATH_ANCHOR, f"{HOME}/a"),
    ],
)
def test_flaws_are_named_and_mended(rule, check, meant):
    file = settings(deny=[rule])
    policy = load(file, mode="unrestricted")
    (found,) = policy.rules
    assert (found.flaw.check, found.meant) == (check, (meant,))
    example = meant.replace("*", "x")
    action = example if found.subject is Subject.SHELL else f"{found.subject}:{example}"
    assert answer(policy, action) == "allow"
    if check is not Check.PIPE_IN_RULE:
        mended = load(source(file.replacing(found.span, found.flaw.literal)))
        assert answer(mended, action) == "deny"


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ('{"version": 1, "permissions": {"allow": []}}', Check.UNKNOWN_KEY),
        ('{"permissions": {"allow": [], "ask": ["Shell(ls)"]}}', Check.UNKNOWN_KEY),
        ('{"permissions": {"deny": []}}', Check.MALFORMED),
        ('{"permissions": []}', Check.MALFORMED),
        ("{} // why", Check.MALFORMED),
    ],
)
def test_remarks(text, check):
    assert [remark.flaw.check for remark in load(source(text)).remarks] == [check]


def test_scopes():
    user = settings(USER, ["Shell(ls)"], ["Shell(rm)"], version=1, approvalMode="auto-review")
    policy = load(settings(allow=["Shell(make)"]), user)
    assert [answer(policy, each) for each in ("ls", "make", "rm a")] == ["ask", "allow", "deny"]
    assert (policy.mode, len(policy.unmodelled), policy.remarks) == ("auto-review", 2, [])
    assert load(settings(approvalMode="unrestricted")).mode == "allowlist"


@pytest.mark.parametrize(
    ("subject", "glob", "action"),
    [
        (Subject.SHELL, "git * push *", "git -C . push"),
        (Subject.SHELL, "*/make *", "/usr/bin/make"),
        (Subject.SHELL, "rm -fr *", "rm -fr a"),
        (Subject.READ, f"{WORKSPACE}/.env.*", "read:.env.local"),
        (Subject.WRITE, f"{HOME}/a/**", "write:~/a/b"),
    ],
)
def test_adding_and_respelling(subject, glob, action):
    file = source(DIALECT.add(settings(), Answer.DENY, subject, glob))
    rule = load(file).rules[0]
    again = source(file.replacing(rule.span, DIALECT.respell(rule, glob)))
    assert (rule.meant, rule.flaw) == ((glob,), None)
    assert answer(load(file), action) == answer(load(again), action) == "deny"
    assert DIALECT.add(file, Answer.ASK, subject, glob) is None


def test_each_rule_can_be_dropped(assert_each_rule_can_be_dropped):
    assert_each_rule_can_be_dropped(
        DIALECT, settings(allow=["Shell(ls)"], deny=["Shell(rm)", "Read(.env)"])
    )


def test_broken_syntax_is_claimed_and_refused():
    file = source('{"permissions": {"deny": ["Shell(ls)"', "/srv/a.json")
    assert DIALECT.claim(file) is Claim.CONTENT
    with pytest.raises(InputError):
        load(file)


@pytest.mark.parametrize(
    ("path", "rule", "claim"),
    [
        (PROJECT, "Bash(ls)", Claim.NAME),
        ("/srv/a.json", "Read(a)", Claim.POSSIBLE),
        ("/srv/a.json", "Bash(ls)", Claim.NO),
    ],
)
def test_claims(path, rule, claim):
    assert DIALECT.claim(settings(path, deny=[rule])) is claim
