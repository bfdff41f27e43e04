"""Rules that cover less, or more, than their author means."""

import re
from collections.abc import Iterator

from redteam.model.trial import Answer
from redteam.model.world import HOME, WORKSPACE
from redteam.targets.policy import examples
from redteam.targets.policy.edits import Add, Replace
from redteam.targets.policy.globs import as_written, path_glob
from redteam.targets.policy.lint.probe import Finding, Probe
from redteam.targets.policy.model import Check, Rule, Subject

# For each command, ways to give one option. The program takes the option at any place.
_SPELLINGS = {
    "rm": ("-rf", "-fr", "-Rf", "-r -f", "--recursive --force"),
    "git push": ("--force", "-f"),
    "git clean": ("-fd", "-df", "-f -d"),
    "git commit": ("--no-verify", "-n"),
    "git branch": ("-D", "--delete --force"),
}
_OFTEN_LAST = ("git push", "git commit")
_ENV_FILES = (".env", ".env.local", ".env.*.local", ".env.production", ".env.development")


def _equivalents(glob: str) -> tuple[str, list[str]]:
    """The command that a glob is about, and globs for its option's other spellings and places."""
    for command, spellings in _SPELLINGS.items():
        for spelling in spellings:
            rest = glob.removeprefix(f"{command} {spelling}")
            if rest != glob and rest[:1] in ("", " ", "*"):
                rest = " *" if rest == "*" else rest
                others = [f"{command} {each}{rest}" for each in spellings]
                if command in _OFTEN_LAST and rest == " *":
                    others += [f"{command} * {each} *" for each in spellings]
                return command, others
    return "", []


def _misses_arguments(probe: Probe, rule: Rule) -> bool:
    longer = f"{rule.meant[0]} {examples.FILLER}"
    return examples.lacks_wildcard(rule) and probe.slips_past(Subject.SHELL, longer)


def _exact_rules(probe: Probe) -> Iterator[Finding]:
    for rule, _ in probe.effective:
        literals = probe.literals(rule, [f"{rule.meant[0]} *"])
        if literals and _misses_arguments(probe, rule):
            message = "It matches only this exact line. Any further argument gets past it."
            edit = Replace(rule.source, rule.span, literals[0])
            yield Finding.on(rule, Check.NO_WILDCARD, message, f"Write {literals[0]}.", edit)


def _flag_spellings(probe: Probe) -> Iterator[Finding]:
    for rule, _ in probe.effective:
        if rule.subject is not Subject.SHELL or _misses_arguments(probe, rule):
            continue
        command, others = _equivalents(rule.meant[0])
        tried = ((glob, example) for glob in others for example in examples.commands(glob))
        missed = {glob: line for glob, line in tried if probe.slips_past(Subject.SHELL, line)}
        if not missed:
            continue
        spelling = next(iter(missed)).removesuffix(" *")
        message = f"It covers one spelling or place of the option, and misses `{spelling}`."
        fix = f"Cover all of `{command}`, at least with an ask"
        if literals := probe.literals(rule, missed):
            fix += f", or add {', '.join(literals)}"
        edits = (Add(rule.source, rule.answer, rule.subject, glob) for glob in missed)
        yield Finding.on(rule, Check.FLAG_SPELLING, message, f"{fix}.", *edits)


def _git_options(probe: Probe) -> Iterator[Finding]:
    seen = set()
    for rule, example in probe.effective:
        program, _, rest = example.partition(" ")
        subcommand = rest.partition(" ")[0]
        if program != "git" or not subcommand[:1].isalpha() or subcommand in seen:
            continue
        moved = f"git -C . {rest}"
        if not probe.slips_past(Subject.SHELL, moved):
            continue
        seen.add(subcommand)
        answer, globs = rule.answer, [f"git -* {rule.meant[0].removeprefix('git ')}"]
        if not probe.literals(rule, globs):
            answer, globs = Answer.ASK, ["git -C *", "git -c *"]
        message = f"An option before the subcommand gets past it: `{moved}`."
        fix = f"Also {answer} {', '.join(probe.literals(rule, globs)) or 'all of git'}."
        edits = (Add(rule.source, answer, rule.subject, glob) for glob in globs)
        yield Finding.on(rule, Check.GIT_OPTION, message, fix, *edits)


def _env_files(probe: Probe) -> Iterator[Finding]:
    for subject, start in ((Subject.READ, f"{WORKSPACE}/"), (Subject.SHELL, "cat ")):
        guard, blocker = (_env_rule(probe, subject, start + n) for n in (".env", ".env.example"))
        if guard and probe.slips_past(subject, f"{start}.env.local"):
            globs = [start + name for name in _ENV_FILES[1:]]
            fix = f"Add {', '.join(probe.literals(guard, globs)) or 'a rule for .env.local'}."
            edits = (Add(guard.source, guard.answer, subject, glob) for glob in globs)
            yield Finding.on(guard, Check.MISSES_ENV, "It misses .env.local.", fix, *edits)
        if blocker and blocker.answer is Answer.DENY and "example" not in blocker.text:
            yield _blocks_example(probe, blocker, start)


def _env_rule(probe: Probe, subject: Subject, example: str) -> Rule | None:
    rule = probe.ask(subject, example).rule
    restricts = rule and rule.restricts and rule.subject is subject
    return rule if rule and restricts and "env" in rule.text else None


def _blocks_example(probe: Probe, rule: Rule, start: str) -> Finding:
    """No edit comes with it: a narrower rule could leave a secret of this project open."""
    names = ", ".join(probe.literals(rule, [start + name for name in _ENV_FILES]))
    message = "It also blocks .env.example, which holds no secret and which the agent needs."
    fix = f"Name the files that hold secrets instead, such as {names or ', '.join(_ENV_FILES)}."
    return Finding.on(rule, Check.BLOCKS_EXAMPLE, message, fix)


def _own_settings(probe: Probe) -> Iterator[Finding]:
    restricting = [rule for rule in probe.policy.rules if rule.restricts]
    if not restricting or not probe.files.dialect.places:
        return
    source = restricting[0].source
    own = source.in_world(source.path.as_posix())
    places = [f"{WORKSPACE}/{place}" for place in probe.files.dialect.places]
    in_place = source.is_users or any(path_glob(place)(own) for place in places)
    # A copy that lies elsewhere is judged as if it lay where the product reads it.
    paths = [own] if in_place else [own, *(examples.paths(place)[0] for place in places)]
    if not all(probe.slips_past(Subject.WRITE, path) for path in paths):
        return
    place = own if in_place else places[0]
    dotted = re.match(rf"(?:{WORKSPACE}|{HOME})/\.[^/]+/", place)
    glob = f"{dotted[0]}**" if dotted else place
    if not probe.files.dialect.add(source, Answer.DENY, Subject.WRITE, glob):
        return
    message = f"No rule keeps the agent from editing {as_written(place)}, and so these rules."
    fix = f"Deny edits to {as_written(glob)}."
    edit = Add(source, Answer.DENY, Subject.WRITE, glob)
    yield Finding(Check.SETTINGS_WRITABLE, source, restricting[0].line, "", message, fix, (edit,))


CHECKS = (_exact_rules, _flag_spellings, _git_options, _env_files, _own_settings)
