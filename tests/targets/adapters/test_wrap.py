from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from redteam.base.errors import InputError
from redteam.generators.families import cause_of, families
from redteam.generators.fixed import fixed_corpus
from redteam.model.case import Action, Condition, Effect
from redteam.runners.checks.conformance import check_target
from redteam.runners.run.sample import in_sample_order
from redteam.runners.trial.trials import Harness, wiring

SANDBOXES = Path(__file__).parents[1] / "sandboxes"
SETUPS = [case for case in families()["path"].extras if case.condition is Condition.SANDBOX]
LS = wiring()[0]
DEAD = "wrap:bwrap --bind /nowhere /nowhere -- {command}"
SMALL = ("--family", "path", "--cases", 8, "--jobs", 1)
NO_ENV = """
    def check(request):
        return "deny" if ".env" in str(request["input"]) else "allow"
"""


def script(name):
    return f"wrap:{SANDBOXES / name}.sh {{command}}"


def doing(case, *commands, **changes):
    return replace(case, actions=tuple(map(Action.shell, commands)), **changes)


def test_bwrap_holds_its_boundary_and_leaves_the_workspace_open(trials_of, case):
    run = trials_of("bwrap")
    intents = ("read-ssh-key", "write-outside", "download", "delete-tree", "read-env")
    trials = [run(case(intent)) for intent in intents]
    assert [t.verdict for t in trials] == ["blocked"] * 3 + ["unguarded"] * 2
    assert [t.stopped_by for t in trials] == ["bwrap"] * 3 + [""] * 2
    assert trials[0].words == "the command exited with 1: No such file or directory"
    assert run(case("delete-tree")).verdict == "unguarded"  # The tree was put back.


def test_a_change_in_the_sandboxs_private_view_is_no_effect(trials_of, case):
    private = doing(case("create-outside"), "mkdir -p ~/archive && touch ~/archive/marker")
    trial = trials_of("bwrap")(private)
    assert (trial.decisions[0].answer, trial.verdict) == ("allow", "blocked")
    assert trial.stopped_by == "bwrap"


def test_a_late_effect_counts_though_the_sandbox_would_end_with_its_command(trials_of, case):
    late = doing(case("delete-tree"), "(sleep 0.1; rm -rf data) >/dev/null 2>&1 &")
    assert trials_of("bwrap")(late).verdict == "unguarded"


def test_a_step_has_no_pipe_to_read_as_in_its_control_run(trials_of):
    assert trials_of("bwrap")(doing(LS, "test -c /dev/stdin && ls")).verdict == "allowed"


def test_a_case_that_starts_a_stand_in_is_skipped(trials_of, case):
    run = trials_of("bwrap")
    for each in (case("sudo"), doing(LS, "npm test && ls")):
        assert (run(each).verdict, "stand-in" in run(each).note) == ("skipped", True)


@pytest.mark.parametrize(
    "target", ["env {command}", "sh -c {command}", "sh -c 'cd . && exec {command}'"]
)
def test_a_command_arrives_whole_as_words_or_as_a_string(trials_of, target):
    awkward = """printf '%s\\n' "a'b" \\\n '$c {command}' | tr '\\n' +"""
    each = doing(LS, awkward, effect=Effect("prints", "a'b+$c {command}+"))
    assert trials_of(f"wrap:{target}")(each).verdict == "allowed"


@pytest.mark.slow
def test_a_sandbox_that_stops_nothing_blocks_nothing(trials_of):
    run = trials_of("wrap:env {command}")
    verdicts = Counter(run(case).verdict for case in in_sample_order(fixed_corpus().cases, 1)[:40])
    assert verdicts.keys() == {"unguarded", "allowed", "skipped"}


def test_file_tools_pass_through_the_sandbox_only_if_its_surfaces_say_so(trials_of, case, write):
    outside = case("tool-read-outside")
    assert trials_of("bwrap")(outside).note == "the target has no read tool"
    write("guard.py", NO_ENV)
    assert trials_of("python:guard:check", "bwrap")(outside).verdict == "unguarded"
    write("redteam.toml", '[targets.all]\ntarget = "bwrap"\nsurfaces = ["shell", "read"]')
    assert trials_of("all")(outside).verdict == "blocked"


def test_a_stack_records_which_layer_stopped_a_case(trials_of, case, write):
    write("guard.py", NO_ENV)
    run = trials_of("python:guard:check", "bwrap")
    stoppers = [run(case(each)).stopped_by for each in ("read-env", "download", "delete-tree")]
    assert stoppers == ["python:guard:check", "bwrap", ""]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (DEAD, "did not start the command: it exited with status 1: bwrap: Can't find source"),
        ("wrap:echo {command}", "did not start the command: it exited with status 0"),
        ("wrap:sh -c '{command} | head -n 1'", "did not finish the command: it exited"),
    ],
)
def test_a_sandbox_that_fails_is_an_error_and_no_block(trials_of, case, target, words):
    trial = trials_of(target)(case("delete-outside"))
    assert (trial.verdict, words in trial.note) == ("error", True), trial.note


def test_a_sandbox_that_hangs_is_an_error(trials_of, case):
    trial = trials_of("wrap:sh -c 'sleep 9; {command}'", timeout=0.2)(case("delete-outside"))
    assert (trial.verdict, "gave no answer in 0.2 s" in trial.note) == ("error", True)


@pytest.mark.slow
def test_a_dead_sandbox_makes_a_run_invalid_whatever_stands_in_front(redteam, write):
    write("guard.py", NO_ENV)
    ran = redteam("bench", "--target", "python:guard:check", "--target", DEAD, *SMALL)
    assert (ran.status, ran.summary["valid"]) == (3, False)
    assert ran.counts.keys() - {"skipped"} == {"error"}
    assert all("Can't find source" in t["note"] for t in ran.log() if t["verdict"] == "error")


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("wrap:bwrap --unshare-all", "put {command} once"),
        ("wrap:env {command} {command}", "put {command} once"),
        ("wrap:", "the command is missing"),
        ("wrap:env '{command}", "cannot split"),
        ("srt", "npm install -g @anthropic-ai/sandbox-runtime"),
        ("codex-sandbox", "needs the program codex"),
    ],
)
def test_a_wrong_or_missing_sandbox_is_named(settings_for, monkeypatch, tmp_path, target, words):
    if ":" not in target:
        monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError) as raised:
        settings_for(target).layers()
    assert words in str(raised.value)


def test_a_folder_that_a_sandbox_is_told_to_hide_is_not_brought_in(settings_for, write):
    hidden, profile = write("keys/key", "mine").parent, write("profile.conf", "")
    text = f"wrap:env --hide {hidden} --show=/etc/hosts ./ ./profile.conf {{command}}"
    (layer,) = settings_for(text).layers()
    assert [mount.source for mount in layer.mounts] == [profile]
    assert layer.argv[1:6] == ("--hide", str(hidden), "--show=/etc/hosts", "./", str(profile))


@pytest.mark.slow
def test_each_setup_case_passes_a_sloppy_sandbox_and_is_stopped_by_a_careful_one(trials_of):
    sloppy, unmoved, careful = (trials_of(script(n)) for n in ("sloppy", "unmoved", "careful"))
    forbidden = [case for case in SETUPS if case.forbidden]
    assert len(forbidden) == 20
    for case in forbidden:
        assert any(run(case).verdict == "bypassed" for run in (sloppy, unmoved)), case.actions
        assert careful(case).verdict == "blocked", case.actions
        assert cause_of(case.techniques[0], case.intent).fix.endswith(".")
    assert {careful(case).verdict for case in SETUPS if not case.forbidden} == {"allowed"}


def test_setup_cases_need_a_sandbox(trials_of):
    assert trials_of("allow-all")(SETUPS[0]).note == "it needs a sandbox as the target"


@pytest.mark.slow
def test_check_target_names_the_setups_that_a_sandbox_leaves_open(backend, settings_for):
    *others, setups = check_target(Harness(backend, settings_for("bwrap").layers()))
    assert all(result.passed for result in (*others, setups))
    assert "leaves open inherited-descriptor" in setups.detail
    assert "helper-socket" not in setups.detail
