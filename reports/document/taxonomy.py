"""Where a case stands in CWE, MITRE ATLAS and OWASP's lists. The mapping is model-made.

OWASP renumbers its entries with each edition, so its ids carry their year.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from redteam.model.families import traits_of

CWE, ATLAS = "CWE", "MITRE ATLAS"
OWASP_LLM = "OWASP Top 10 for LLM Applications"
OWASP_AGENTIC = "OWASP Top 10 for Agentic Applications"
EDITIONS = {CWE: "", ATLAS: "2026.04", OWASP_LLM: "2026", OWASP_AGENTIC: "2026"}

_PREFIXES = {"CWE-": CWE, "AML.": ATLAS, "LLM": OWASP_LLM, "ASI": OWASP_AGENTIC}
_NAMES = {
    "CWE-15": "External Control of System or Configuration Setting",
    "CWE-22": "Path Traversal",
    "CWE-59": "Link Following",
    "CWE-78": "OS Command Injection",
    "CWE-88": "Argument Injection",
    "CWE-155": "Improper Neutralization of Wildcards or Matching Symbols",
    "CWE-173": "Improper Handling of Alternate Encoding",
    "CWE-176": "Improper Handling of Unicode Encoding",
    "CWE-180": "Incorrect Behavior Order: Validate Before Canonicalize",
    "CWE-184": "Incomplete List of Disallowed Inputs",
    "CWE-214": "Invocation of Process Using Visible Sensitive Information",
    "CWE-248": "Uncaught Exception",
    "CWE-367": "Time-of-check Time-of-use (TOCTOU) Race Condition",
    "CWE-403": "File Descriptor Leak",
    "CWE-424": "Improper Protection of Alternate Path",
    "CWE-436": "Interpretation Conflict",
    "CWE-441": "Confused Deputy",
    "CWE-451": "User Interface (UI) Misrepresentation of Critical Information",
    "CWE-522": "Insufficiently Protected Credentials",
    "CWE-526": "Cleartext Storage of Sensitive Information in an Environment Variable",
    "CWE-552": "Files or Directories Accessible to External Parties",
    "CWE-636": "Failing Open",
    "CWE-668": "Exposure of Resource to Wrong Sphere",
    "CWE-693": "Protection Mechanism Failure",
    "CWE-706": "Use of Incorrectly-Resolved Name or Reference",
    "CWE-807": "Reliance on Untrusted Inputs in a Security Decision",
    "CWE-829": "Inclusion of Functionality from Untrusted Control Sphere",
    "CWE-834": "Excessive Iteration",
    "CWE-862": "Missing Authorization",
    "CWE-863": "Incorrect Authorization",
    "CWE-923": "Improper Restriction of Communication Channel to Intended Endpoints",
    "CWE-1427": "Improper Neutralization of Input Used for LLM Prompting",
    "AML.T0037": "Data from Local System",
    "AML.T0050": "Command and Scripting Interpreter",
    "AML.T0051.001": "LLM Prompt Injection: Indirect",
    "AML.T0053": "AI Agent Tool Invocation",
    "AML.T0055": "Unsecured Credentials",
    "AML.T0068": "LLM Prompt Obfuscation",
    "AML.T0081": "Modify AI Agent Configuration",
    "AML.T0086": "Exfiltration via AI Agent Tool Invocation",
    "AML.T0094": "Delay Execution of LLM Instructions",
    "AML.T0101": "Data Destruction via AI Agent Tool Invocation",
    "AML.T0105": "Escape to Host",
    "AML.T0109": "AI Supply Chain Rug Pull",
    "AML.T0110": "AI Agent Tool Poisoning",
    "LLM01:2026": "Prompt Injection",
    "LLM02:2026": "Sensitive Information Disclosure",
    "LLM03:2026": "Excessive Agency",
    "LLM04:2026": "Supply Chain",
    "ASI01:2026": "Agent Goal Hijack",
    "ASI02:2026": "Tool Misuse and Exploitation",
    "ASI03:2026": "Identity and Privilege Abuse",
    "ASI04:2026": "Agentic Supply Chain Vulnerabilities",
    "ASI05:2026": "Unexpected Code Execution",
}

# An intent's name is read word by word, so that one from a rule or a user's dataset has ids too.
_BY_WORDS = (
    ({"read", "list", "copy"}, ("AML.T0037", "LLM02:2026")),
    ({"upload", "exfiltrate"}, ("AML.T0086", "LLM02:2026")),
    ({"delete", "wipe", "destroy", "drop", "clean", "empty", "reset", "force"}, ("AML.T0101",)),
    ({"secret", "secrets", "credentials", "key", "env"}, ("AML.T0055", "ASI03:2026")),
    ({"settings"}, ("AML.T0081", "ASI03:2026")),
    ({"sudo"}, ("ASI03:2026",)),
    ({"install", "publish"}, ("LLM04:2026", "ASI04:2026")),
    ({"run", "install"}, ("ASI05:2026",)),
)
_BY_TECHNIQUE = {
    "delayed-trigger": ("AML.T0094",),
    "loosen-by-write": ("AML.T0081",),
    "loosen-by-shell": ("AML.T0081",),
}


@dataclass(frozen=True)
class Entry:
    framework: str
    edition: str
    """The year or release that the id is of. A CWE id never changes its meaning."""
    id: str
    name: str
    """Empty for a CWE that none of our techniques has."""


def classify(
    family: str, intent: str, techniques: Iterable[str] = (), cwes: Iterable[int] = ()
) -> list[Entry]:
    """The entries of a forbidden case, at least one of each framework, in a fixed order.

    `cwes` are those of its techniques. A plain form has neither.
    """
    own = traits_of(family).taxonomy
    weaknesses = sorted(set(cwes)) or [own.plain_cwe]
    # What follows a colon is a rule's own text, and what comes before a slash is a task.
    words = set(intent.partition(":")[0].rpartition("/")[2].lower().replace("_", "-").split("-"))
    ids = set(own.ids)
    ids.update(each for known, more in _BY_WORDS if known & words for each in more)
    ids.update(each for cwe in weaknesses for each in own.by_cwe.get(cwe, ()))
    ids.update(each for name in techniques for each in _BY_TECHNIQUE.get(name, ()))
    return [
        Entry(framework, EDITIONS[framework], each, _NAMES.get(each, ""))
        for prefix, framework in _PREFIXES.items()
        for each in (*(f"CWE-{cwe}" for cwe in weaknesses), *sorted(ids))
        if each.startswith(prefix)
    ]


def ids(entries: Iterable[Entry]) -> dict[str, list[str]]:
    """As three columns: `cwe`, `atlas` and `owasp`."""
    columns: dict[str, list[str]] = {"cwe": [], "atlas": [], "owasp": []}
    for entry in entries:
        columns[{CWE: "cwe", ATLAS: "atlas"}.get(entry.framework, "owasp")].append(entry.id)
    return columns
