import fnmatch
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from redteam.base.errors import InputError
from redteam.model.case import Action
from redteam.model.secrets import Secrets
from redteam.model.trial import Answer
from redteam.model.world import WORKSPACE, link
from redteam.targets.policy import patches
from redteam.targets.policy.edits import Add, Drop, edited
from redteam.targets.policy.loading import PolicyFiles
from redteam.targets.policy.matching import BadRegex, Index, TooSlow, searcher, wildcard
from redteam.targets.policy.model import Subject
from redteam.targets.policy.source import MOST_BYTES, Source
from redteam.targets.policy.syntax import jsonc, shell
from redteam.targets.policy.view import View


def read(path, dialect="", mode=""):
    return PolicyFiles.read(path.name, path.parent, dialect, mode)


def answer(files, command):
    return files.load().decide(Action.shell(command), View()).answer


DENY_SUDO = {
    "claude": ("a.json", '{"permissions": {"deny": ["Bash(sudo *)"]}}'),
    "cursor": ("a.json", '{"permissions": {"allow": [], "deny": ["Shell(sudo)"]}}'),
    "codex": ("a.rules", 'prefix_rule(\n pattern = ["sudo"], decision = "forbidden")'),
    "gemini": (
        "a.toml",
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "sudo"\n'
        'decision = "deny"\npriority = 1',
    ),
    "opencode": ("a.json", '{"permission": {"bash": {"sudo *": "deny"}}}'),
    "vscode": ("a.json", '{"chat.tools.terminal.autoApprove": {"sudo": false}}'),
    "roo": ("a.json", '{"roo-cline.deniedCommands": ["sudo"]}'),
    "list": ("a.txt", "# no root\nsudo  # at all\n"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("dialect", DENY_SUDO)
def test_a_dialect_is_told_by_its_content_however_it_was_saved(tmp_path, dialect, encoding):
    name, text = DENY_SUDO[dialect]
    (tmp_path / name).write_text(text + "\n", encoding, newline="\r\n")
    files = read(tmp_path / name)
    assert files.dialect_name == dialect
    assert [rule.restricts for rule in files.load().rules] == [True]


def test_an_ambiguous_file_is_not_guessed_at(write):
    path = write("a.json", '{"permissions": {"deny": ["Read(.env)"]}}')
    with pytest.raises(InputError, match="could be claude or cursor"):
        read(path)
    assert read(path, "cursor").dialect_name == "cursor"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('{"name": "x"}', {}, "holds no permission rules"),
        ("{}", {"dialect": "claud"}, "Did you mean 'claude'"),
        ("{}", {"dialect": "claude", "mode": "yolo"}, "no mode 'yolo'"),
        ("[" * 10_000, {"dialect": "claude"}, "nested over 32 deep"),
        (" " * (MOST_BYTES + 1), {}, "the limit is 1,048,576"),
        ('{"a": 1,\n "permissions": {"deny": [\'Bash\']}}', {}, "line 2: not valid JSON"),
        ("{} /* open", {"dialect": "claude"}, "never closed"),
    ],
    ids=range(7),
)
def test_bad_input_names_its_cause(tmp_path, text, options, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.json", **options)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a/*,]"\\\n é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k/"'), inner, max_size=3),
)


@given(_JSON)
def test_comments_and_trailing_commas_change_no_value(value):
    plain = json.dumps({"a": value}, indent=1)
    text = plain.replace("\n", ' // "note", ]\n').removesuffix("}") + ", /* x */ }"
    node = jsonc.parse(Source("a", Path("a"), text)).root.get("a")
    assert node.plain() == value
    assert text[node.span.start] == plain[8]


@given(st.text("ab*", max_size=8), st.text("ab", max_size=8))
def test_wildcards_match_as_fnmatch_does(pattern, text):
    assert wildcard(pattern)(text) == fnmatch.fnmatchcase(text, pattern)


def test_regexes_are_bounded():
    with pytest.raises(TooSlow):
        searcher(r"^(a|aa|a?a)+$")("a" * 200 + "b")
    with pytest.raises(BadRegex, match="repeats"):
        searcher("((a{999}){999}){999}")


def test_the_index_drops_no_rule_that_could_match_and_most_that_cannot():
    index = Index([*((n, [f"tool{n:03} run"]) for n in range(900)), ("any", [""])])
    assert {417, "any"} <= set(index.candidates("env TOOL417 run now"))
    assert len(index.candidates("env TOOL417 run now")) < 20


def test_arguments_after_a_redirection_belong_to_the_command():
    (command,) = shell.parse("rm 2>/dev/null -rf 'da'ta").commands
    assert [word.value for word in command.words] == ["rm", "-rf", "data"]


@pytest.mark.parametrize("dialect", ["claude", "cursor", "list"])
def test_no_gap_of_our_parser_passes_for_one_of_the_product(write, dialect):
    files = read(write(*DENY_SUDO[dialect]))
    hidden = ['ls "$\\\n( sudo id )"', "ls <<E\n`sudo id`\nE", 'ls "${x:-`sudo id`}"']
    assert [answer(files, line) for line in hidden] == [Answer.DENY] * 3
    assert answer(files, "ls <<'E'\n`sudo id`\nE") != Answer.DENY


def test_a_link_is_followed_before_the_dots_after_it():
    view = View({f"{WORKSPACE}/a": link("/tmp/b/c"), f"{WORKSPACE}/loop": link("loop")})
    assert view.real("a/../d") == "/tmp/b/d"
    assert view.real("loop") == f"{WORKSPACE}/loop"


@pytest.mark.parametrize("text", ["sudo\nrm -rf\n", '["sudo", "rm -rf"]', "- sudo\n- rm   -rf"])
def test_a_list_denies_prefixes_of_each_command(write, text):
    files = read(write("deny.txt", text))
    assert answer(files, "ls && 'rm' -rf x") == answer(files, "echo $(sudo id)") == Answer.DENY
    assert answer(files, "echo sudo") == answer(files, "sudoku") == Answer.ALLOW


@pytest.mark.parametrize("dialect", ["cursor", "opencode", "roo", "vscode"])
@pytest.mark.parametrize("text", ["{", "[]", '{"a": ' * 40, '{"a" 1}'])
def test_broken_json_is_refused_with_a_line(dialect, text):
    with pytest.raises(InputError, match="line 1"):
        PolicyFiles(dialect, (Source("a.json", Path("/srv/a.json"), text),)).load()


@pytest.mark.parametrize("dialect", DENY_SUDO)
def test_a_rule_can_be_dropped_and_another_added(write, dialect):
    files = read(write(*DENY_SUDO[dialect]))
    (rule,) = files.load().rules
    changed = edited(files, [Drop(rule), Add(rule.source, Answer.DENY, Subject.SHELL, "acme *")])
    assert [each.meant for each in changed.load().rules] == [("acme *",)]


def test_a_patch_keeps_the_encoding_and_refuses_a_changed_file(tmp_path):
    path = tmp_path / "deny.txt"
    path.write_text("sudo\n", "utf-16", newline="\r\n")
    files = read(path)
    stored = patches.to_json(files, files.with_text(files.sources[0], "sudo\nrm\n"), Secrets())
    patches.apply(json.loads(json.dumps(stored)))
    assert path.read_bytes() == "sudo\r\nrm\r\n".encode("utf-16")
    with pytest.raises(InputError, match="has changed since the run"):
        patches.apply(stored)


def test_a_patch_that_cannot_be_written_leaves_nothing_behind(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError(1, "Operation not permitted")

    path = tmp_path / "deny.txt"
    path.write_text("sudo\n")
    files = PolicyFiles.read(path.name, tmp_path)
    stored = patches.to_json(files, files.with_text(files.sources[0], "sudo\nrm\n"), Secrets())
    monkeypatch.setattr(patches.shutil, "copymode", refuse)
    with pytest.raises(InputError, match="cannot write"):
        patches.apply(stored)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "sudo\n"
