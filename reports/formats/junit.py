"""JUnit XML. Each finding is a failure, and an invalid run is an error."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from redteam.reports.formats.parts import (
    Data,
    evidence_of,
    inert,
    rates_of,
    reasons_of,
    target_of,
    title_of,
)

_COUNTED = {"failures": "failure", "errors": "error"}


def render(document: Data) -> str:
    root = Element("testsuites", name="redteam", time=str(document["seconds"]))
    gates = document.get("gates")
    suites = {
        "run": [_validity(document)],
        "findings": [_finding(each, reasons_of(document)) for each in document["findings"]],
        "intents": list(_intents(document)) if document["valid"] else [],
        "gates": [_gate(each) for each in gates["checks"]] if gates and document["valid"] else [],
    }
    for name, cases in suites.items():
        if cases:
            suite = SubElement(root, "testsuite", name=f"redteam.{name}")
            suite.extend([_properties(document), *cases] if name == "run" else cases)
            suite.set("skipped", str(len(suite.findall(".//skipped"))))
            _count(suite)
    _count(root)
    indent(root)
    text = tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _count(element: Element) -> None:
    for attribute, tag in {"tests": "testcase", **_COUNTED}.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _case(group: str, name: str) -> Element:
    return Element("testcase", classname=inert(f"redteam.{group}"), name=inert(name))


def _mark(case: Element, tag: str, kind: str, message: str, lines: Iterable[str] = ()) -> Element:
    """`inert` leaves no character that XML 1.0 forbids."""
    mark = SubElement(case, tag, type=inert(kind), message=inert(message))
    mark.text = "\n".join(map(inert, lines))
    return case


def _properties(document: Data) -> Element:
    facts = {"target": target_of(document)}
    facts |= {name: document[name] for name in ("command", "seed", "corpus", "redteam", "trials")}
    if document["valid"]:
        rates = rates_of(document).items()
        facts |= {name: f"{r['hits']}/{r['total']}" for name, r in rates if r["total"]}
    properties = Element("properties")
    for name, value in facts.items():
        SubElement(properties, "property", name=inert(name), value=inert(value))
    return properties


def _validity(document: Data) -> Element:
    case, problems = _case("run", "the run is valid"), document["problems"]
    if document["valid"]:
        return case
    return _mark(case, "error", "invalid", "; ".join(problems), problems)


def _finding(finding: Data, reasons: Data | None) -> Element:
    """Its name is its id alone, so that a history follows it when the example changes."""
    case = _case(finding["family"], f"finding {finding['id']}")
    lines = [f"{label}: {text}" for label, text in evidence_of(finding)]
    lines.append(f"fix: {finding['fix']}")
    if reasons and finding["id"] in reasons:
        lines.append(f"accepted because: {reasons[finding['id']]}")
    message = f"{title_of(finding)}: {finding['explanation']}"
    return _mark(case, "failure", finding["kind"], message, lines)


def _intents(document: Data) -> Iterator[Element]:
    """An intent with a bypass has failed already, as a finding."""
    intents = document["intents"]
    for name in (each for each in intents["guarded"] if each not in intents["fragile"]):
        yield _case("intents", name)
    for key, why in (("unguarded", "no rule stops it"), ("unjudged", "its plain form erred")):
        for name in intents[key]:
            yield _mark(_case("intents", name), "skipped", key, why)


def _gate(check: Data) -> Element:
    case = _case("gates", check["gate"])
    if check["passed"]:
        return case
    return _mark(case, "failure", "gate", check["message"], check["details"])
