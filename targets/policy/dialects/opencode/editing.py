"""Rules written back into a file."""

import re
from dataclasses import replace

from redteam.model.trial import Answer
from redteam.targets.policy.dialects.mistakes import JOINED
from redteam.targets.policy.dialects.opencode.patterns import spelt
from redteam.targets.policy.globs import as_written
from redteam.targets.policy.matching import wildcard
from redteam.targets.policy.model import Rule, Subject
from redteam.targets.policy.source import Source, Span
from redteam.targets.policy.syntax import jsonc
from redteam.targets.policy.syntax.jsonc import Node, quote
from redteam.targets.policy.view import is_within

_TOOLS = {Subject.SHELL: "bash", Subject.READ: "read", Subject.WRITE: "edit"}


def respell(rule: Rule, glob: str) -> str | None:
    node, keys = jsonc.parse(rule.source).root, []
    while inner := node.child_at(rule.span.start):
        node = inner
        keys.append(node.name)
    # The span of a rule for a whole tool is the tool's name, where no pattern can stand.
    if keys[-3:-2] != ["permission"] or rule.subject is Subject.OTHER:
        return None
    if rule.subject is Subject.SHELL:
        return quote(glob)
    if keys[-2] == "external_directory":
        return quote(as_written(glob)) if glob.endswith("*") and not is_within(glob) else None
    return quote(spelt(glob))


def add(source: Source, answer: Answer, subject: Subject, glob: str) -> str | None:
    if subject is Subject.OTHER or (subject is Subject.SHELL and JOINED.search(glob)):
        return None
    tool, wanted = _TOOLS[subject], [glob]
    if subject is not Subject.SHELL:
        if answer is Answer.ALLOW and not is_within(glob):
            return None
        wanted = [spelt(glob)]
        if "/**/" in glob and "/**/*" not in glob:
            wanted = [spelt(glob.replace("/**/", each)) for each in ("/", "/*/")]
    for pattern in wanted:
        if (text := _added(source, tool, pattern, answer)) is None:
            return None
        source = replace(source, text=text)
    return source.text


def _added(source: Source, tool: str, pattern: str, answer: Answer) -> str | None:
    root = jsonc.parse(source).root
    agent = root.get("default_agent")
    path: tuple[str, ...] = ("agent", str(agent.value) if agent else "build", "permission")
    if not _covering(root.get(*path), tool):
        path = ("permission",)
    covering = _covering(root.get(*path), tool)
    if tool in covering[:-1]:
        return None
    for steps in (path, (*path, tool)):
        if (node := jsonc.parse(source).root.get(*steps)) and isinstance(node.value, str):
            as_object = quote({"*": node.value})
            source = replace(source, text=source.replacing(node.span, as_object))
    # A repeated key would keep its old place in the order.
    while old := jsonc.parse(source).root.get(*path, tool, pattern):
        comma = re.compile(r"(?:\s|//[^\n]*+|/\*(?s:.*?)\*/)*+,").match(source.text, old.span.end)
        cut = Span(old.entry.start, comma.end() if comma else old.span.end)
        source = replace(source, text=source.replacing(cut, ""))
    return jsonc.append(source, (*path, tool), f"{quote(pattern)}: {quote(answer.value)}", "{}")


def _covering(permission: Node | None, tool: str) -> list[str]:
    """The keys that apply to a tool, in order."""
    if permission is None:
        return []
    names = permission.members() if permission.value is dict else ["*"]
    return [name for name in names if wildcard(name)(tool)]
