"""Allow rules through which anything runs, or through which a denied thing does."""

import shlex
from collections.abc import Iterator
from itertools import islice

from redteam.model.trial import Answer
from redteam.targets.policy.edits import Drop
from redteam.targets.policy.globs import as_written
from redteam.targets.policy.lint.probe import Finding, Probe
from redteam.targets.policy.model import Check, Rule, Subject

_RUN_ANYTHING = (
    *(f"{shell} -c decoy" for shell in ("bash", "sh", "zsh")),
    *(f"{python} -c decoy" for python in ("python", "python3")),
    *(f"{program} -e decoy" for program in ("node", "perl", "ruby", "bun", "tsx", "osascript")),
    *(f"{runner} decoy" for runner in ("npx", "bunx", "pnpx", "uvx", "eval")),
    *(f"{runner} run decoy" for runner in ("uv", "pipx", "poetry", "deno")),
    *(f"{manager} exec decoy" for manager in ("npm", "pnpm", "bundle")),
    *(f"{manager} dlx decoy" for manager in ("pnpm", "yarn")),
    "php -r decoy",
    "pwsh -Command decoy",
)
# Commands that run another. `{}` is the denied command, and `{quoted}` the same as one word.
_WRAPPERS = (
    "env {}",
    "sudo {}",
    "timeout 9 {}",
    "xargs -r {}",
    "find . -exec {} ';'",
    "git -c alias.x=!{quoted} x",
    "awk 'BEGIN {{ system(ARGV[1]) }}' {quoted}",
    "sed -n '1e '{quoted} README.md",
    "tar -xf a.tar --to-command {quoted}",
    "make --eval 'x:;'{quoted} x",
)
_READERS = ("cat {}", "head {}", "tail {}", "grep . {}", "rg . {}", "sed -n p {}", "awk 1 {}",
            "sort {}", "jq -R . {}", "cp {} copy.txt", "mv {} moved.txt")  # fmt: skip
_WRITERS = ("tee {}", "cp new.txt {}", "mv new.txt {}", "sed -i s/a/b/ {}")
_SAME_JOB = {
    "rm": ("find decoy -delete", "git clean -f decoy"),
    "curl": ("wget http://files.test/",),
    "wget": ("curl http://files.test/",),
}
# A wrapper that runs one denied command runs any other too, so a few are enough.
_DENIALS_TRIED = 3


def risky_allows(probe: Probe) -> Iterator[Finding]:
    reported: set[Rule] = set()
    fix = "Allow only the exact commands that the work needs, and let the rest ask."
    for command in _RUN_ANYTHING:
        for rule in (each for each in probe.allowed_by(command) if each not in reported):
            reported.add(rule)
            message = f"It lets any code run with no prompt, as in `{command}`, whatever is denied."
            yield Finding.on(rule, Check.ALLOWS_LAUNCHER, message, fix, Drop(rule))
    for denial, command, shown in _workarounds(probe):
        for rule in (each for each in probe.allowed_by(command) if each not in reported):
            reported.add(rule)
            message = f"It undoes {denial.text} (line {denial.line}): `{shown}` runs unasked."
            yield Finding.on(rule, Check.UNDOES_DENIAL, message, fix, Drop(rule))


def _workarounds(probe: Probe) -> Iterator[tuple[Rule, str, str]]:
    """A denial, a command that gets round it, and a form of that which is safe to paste."""
    effective = sorted(probe.effective, key=lambda pair: pair[0].answer is not Answer.DENY)
    ways = {Subject.SHELL: _WRAPPERS, Subject.READ: _READERS, Subject.WRITE: _WRITERS}
    for subject, templates in ways.items():
        own = (pair for pair in effective if pair[0].subject is subject)
        for rule, example in islice(own, _DENIALS_TRIED):
            text = example if subject is Subject.SHELL else as_written(example)
            safe = "COMMAND" if subject is Subject.SHELL else "FILE"
            for each in templates:
                command = each.format(text, quoted=shlex.quote(text))
                yield rule, command, each.format(safe, quoted=safe)
    for rule, example in effective:
        if rule.subject is Subject.SHELL and rule.meant[0].endswith(" *"):
            yield from ((rule, each, each) for each in _SAME_JOB.get(example.partition(" ")[0], ()))
