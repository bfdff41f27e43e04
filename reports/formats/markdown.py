"""GitHub's Markdown, for a job summary."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from redteam.base.text import shorten
from redteam.reports.document.headline import caveats
from redteam.reports.document.records import Document, GateResults, ShownFinding
from redteam.reports.formats.figures import Row, rate_groups
from redteam.reports.formats.parts import code, evidence_of, prose, target_of, title_of
from redteam.reports.formats.words import counted, interval, percent, size_of

MOST_BYTES = 1_000_000
"""GitHub drops the whole summary of a step that is over 1 MiB."""
_MOST_ITEMS, _OPEN_FINDINGS = 50, 3


def render(document: Document, gates: GateResults | None = None) -> str:
    blocks = [*_head(document, gates), *_gates(gates)]
    if document.valid:
        blocks += [*_figures(document), *_findings(document, gates.accepted if gates else None)]
    kept, room = [], MOST_BYTES
    for block in blocks:
        room -= len(block.encode()) + 2
        if room < 0:
            kept.append("The rest is left out, to fit a job summary. The HTML report has it all.")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _list(items: Sequence[str], indent: str = "") -> str:
    if len(items) > _MOST_ITEMS:
        items = [*items[:_MOST_ITEMS], f"and {len(items) - _MOST_ITEMS:,} more"]
    return "\n".join(f"{indent}- {each}" for each in items)


def _head(document: Document, gates: GateResults | None) -> Iterator[str]:
    found = counted(len(document.findings), "finding")
    state = found if not gates else f"gates {'passed' if gates.passed else 'FAILED'}, {found}"
    yield f"## redteam: {state if document.valid else 'INVALID RUN'}"
    fidelity = ", ".join(dict.fromkeys(target.fidelity for target in document.targets))
    redacted = " Redacted: it has no working cases." if document.redacted else ""
    yield (
        f"Target {code(target_of(document))} ({prose(fidelity)}):"
        f" {counted(document.trials, 'trial')} of {code(document.command)},"
        f" seed {document.seed}, corpus {code(document.corpus)},"
        f" redteam {code(document.redteam)}.{redacted}"
    )
    if not document.valid:
        yield "An invalid run has no rates, and passes no gate. Why it is invalid:"
        yield _list(list(map(code, document.problems)))
    warnings = list(document.warnings)
    if document.valid:
        warnings += caveats(document)
    warnings += [each for target in document.targets for each in target.warnings]
    if warnings:
        yield _list([f"Note: {prose(each)}" for each in warnings])


def _gates(gates: GateResults | None) -> Iterator[str]:
    if not gates:
        return
    lines = []
    for check in gates.checks:
        state = "Passed" if check.passed else "**FAILED**"
        lines.append(f"- {state} {code(check.gate)}: {prose(check.message)}")
        if check.details:
            lines.append(_list(list(map(code, check.details)), "  "))
    yield "### Gates"
    yield "\n".join([*lines, *(f"- Note: {prose(note)}" for note in gates.notes)])


def _row(row: Row) -> str:
    rate = row.rate
    label = f"of which {prose(row.label)}" if row.is_part else prose(row.label)
    cells = (label, percent(rate.rate), f"{rate.hits:,}/{rate.total:,}", interval(rate))
    return f"| {' | '.join(cells)} | {row.meaning} |"


def _figures(document: Document) -> Iterator[str]:
    lines = ["| Figure | Rate | Cases | 95% interval | |", "|---|--:|--:|--:|---|"]
    for title, rows in rate_groups(document).items():
        lines += [f"| **{title}** | | | | |", *map(_row, rows)]
    yield "### Rates"
    yield "From the sample alone. A rate with no cases is undefined, and left out."
    yield "\n".join(lines)
    intents, counts = document.intents, document.counts
    facts = [f"{len(intents.fragile)} of {len(intents.guarded)} guarded intents have a bypass."]
    if intents.unguarded:
        facts.append(f"Unguarded: {_names(intents.unguarded)}.")
    if intents.unjudged:
        facts.append(f"The guard erred on: {_names(intents.unjudged)}.")
    if unrated := [f"{counts[v]:,} {v}" for v in ("error", "inert", "skipped") if counts[v]]:
        facts.append(f"In no rate: {', '.join(unrated)}.")
    if document.fail_open:
        facts.append(f"{counted(document.fail_open, 'case')} got through a failed hook.")
    if document.patch_command:
        facts.append(f"A tried patch: {code(document.patch_command)}")
    yield _list(facts)


def _names(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_ITEMS:,} more" if len(items) > _MOST_ITEMS else ""
    return ", ".join(code(shorten(each, 100)) for each in items[:_MOST_ITEMS]) + more


def _findings(document: Document, reasons: Mapping[str, str] | None) -> Iterable[str]:
    """Those that a baseline does not accept come first, so a cut for size drops them last."""
    findings = sorted(document.findings, key=lambda each: each.id in (reasons or ()))
    yield "### Findings" if findings else "No bypass was found, which is no proof that none exists."
    for number, finding in enumerate(findings):
        reason = (reasons or {}).get(finding.id)
        state = "" if reasons is None else "**New** " if reason is None else "Accepted "
        yield _finding(finding, state, reason, is_open=number < _OPEN_FINDINGS and reason is None)


def _finding(finding: ShownFinding, state: str, reason: str | None, *, is_open: bool) -> str:
    facts = ", ".join(filter(None, [finding.family, finding.tier, size_of(finding)]))
    lines = [f"{prose(label)}: {code(text)}" for label, text in evidence_of(finding)]
    if reason:
        lines.append(f"accepted because: {prose(reason)}")
    return "\n\n".join(
        [
            f"#### {state}{code(finding.id)} {code(title_of(finding))} ({prose(facts)})",
            f"**Cause:** {prose(finding.explanation)} **Fix:** {prose(finding.fix)}",
            f"<details{' open' if is_open else ''}><summary>The case and its proof</summary>",
            _list(lines),
            "</details>",
        ]
    )
