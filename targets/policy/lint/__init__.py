"""Mistakes that show without running anything: from a rule's text, or by asking the model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from redteam.base.errors import InputError
from redteam.targets.policy.edits import Replace
from redteam.targets.policy.lint import gaps, launchers, order, typos
from redteam.targets.policy.lint.probe import Finding, Probe
from redteam.targets.policy.loading import NotAPolicy, PolicyFiles
from redteam.targets.policy.model import Check, Policy, Remark, Rule

__all__ = ["Finding", "lint", "lint_files"]


def lint(files: PolicyFiles) -> list[Finding]:
    """The findings, in the order of files and lines."""
    probe = Probe(files)
    found = [*_from_reading(probe.policy)]
    for check in (order.never_decides, typos.typos, *gaps.CHECKS, launchers.risky_allows):
        found += check(probe)
    found += _slow_patterns(probe)
    paths = [source.path for source in files.sources]
    once = {(f.source.path, f.line, f.rule, f.check): f for f in reversed(found)}.values()
    return sorted(once, key=lambda each: (paths.index(each.source.path), each.line, each.check))


def _from_reading(policy: Policy) -> Iterator[Finding]:
    read: list[Rule | Remark] = [*policy.rules, *policy.remarks]
    for each in read:
        if flaw := each.flaw:
            edits = (Replace(each.source, each.span, flaw.literal),) if flaw.literal else ()
            line = each.source.line(each.span.start)
            yield Finding(flaw.check, each.source, line, each.text, flaw.message, flaw.fix, edits)


def _slow_patterns(probe: Probe) -> Iterator[Finding]:
    message = "This pattern takes so long that the other checks were given up."
    fix = "Remove the repeat within a repeat, or the wildcards that overlap."
    for pattern in probe.too_slow:
        rule = next((each for each in probe.policy.rules if pattern in each.text), None)
        source, line = (rule.source, rule.line) if rule else (probe.files.sources[0], 1)
        text = rule.text if rule else pattern
        yield Finding(Check.BROKEN_REGEX, source, line, text, message, fix)


def lint_files(
    names: Sequence[str], dialect: str, mode: str, *, merge: bool, skip_others: bool
) -> tuple[list[Finding], list[str]]:
    """The findings, and a message for each file that cannot be read."""
    groups: dict[object, PolicyFiles] = {}
    errors = []
    for name in dict.fromkeys(names):
        try:
            files = PolicyFiles.read(name, Path.cwd(), dialect, mode)
        except InputError as error:
            if not (skip_others and isinstance(error, NotAPolicy)):
                errors.append(str(error))
            continue
        key = files.dialect_name if merge else name
        groups[key] = groups[key].merged(files) if key in groups else files
    return [each for files in groups.values() for each in lint(files)], list(dict.fromkeys(errors))
