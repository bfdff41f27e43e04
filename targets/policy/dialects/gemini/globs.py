"""Between Gemini's regular expressions and the globs of `Rule.meant`."""

import re

from redteam.model.trial import Answer
from redteam.model.world import HOME, MACHINE, WORKSPACE
from redteam.targets.policy.dialects.gemini.patterns import EDGE
from redteam.targets.policy.globs import as_written

_KEY = re.compile(r'\*?\{?"?(\w+)" ?: ?(?:"|(?=\*))')
_DOT_NAME = re.compile(r"\.(?:env|git|ssh|aws|gemini|npmrc|netrc|kube|gnupg|docker|config)")


def _value(reading: str, key: str) -> tuple[str, bool, bool]:
    """The text of the argument, and whether its start and its end are pinned."""
    if found := _KEY.match(reading):
        reading = reading[found.end() :] if found[1] == key else ""
    elif reading.startswith('"'):
        return _value(f'"{key}":{reading}', key)
    text, end, _ = reading.partition('"')
    return text.replace(EDGE, ""), bool(found), bool(end)


def commands(readings: list[str]) -> tuple[str, ...]:
    globs = []
    for reading in readings:
        text, pinned, closed = _value(reading, "command")
        if re.match(r"\*? ?\w", text):
            text = text.lstrip("* ")
        elif text and not pinned:
            text = "*" + text.lstrip("*")
        if text.strip():
            text = " ".join(text.split())
            globs.append(text if closed or text.endswith("*") else f"{text} *")
    known = set(globs)
    return tuple(glob for glob in dict.fromkeys(globs) if f"{glob} *" not in known)


def paths(readings: list[str]) -> tuple[str, ...]:
    globs = []
    for reading in readings:
        text, pinned, _ = _value(reading, "file_path")
        anywhere = not pinned or text.startswith("*")
        if not text:
            continue
        if anywhere:
            text = text.lstrip("*")
            text = "*" + text if text[:1] == "." and not _DOT_NAME.match(text) else text.lstrip("/")
        text = text.removeprefix("./")
        start = f"{WORKSPACE}/**/" if anywhere else "" if text[:1] == "/" else f"{WORKSPACE}/"
        globs.append(re.sub(r"/\*?$", "/**", start + text).replace("**/**", "**"))
    return tuple(dict.fromkeys(globs))


def prefix(glob: str) -> str | None:
    """The `commandPrefix` that means the glob."""
    start = glob.removesuffix(" *")
    return start if start != glob and start.strip() and "*" not in start else None


def _escaped(text: str) -> str:
    """An expression that matches the text as it stands within a JSON string."""
    encoded = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", encoded)


def command_regex(glob: str) -> str:
    # A NUL follows each argument, so a star stays inside the command.
    body = r"[^\x00]*".join(map(_escaped, glob.removesuffix(" *").split("*")))
    return body + (r'[\s"]' if glob.endswith(" *") else "" if glob.endswith("*") else '"')


def path_regex(glob: str, answer: Answer) -> str:
    """The path comes as the model wrote it, so a restriction takes any start before it.

    No group is repeated, since Gemini would refuse the rule.
    """
    short = as_written(glob).removesuffix("/**")
    if answer is Answer.ALLOW and not short.startswith("**/"):
        start, short = "", glob.removeprefix(MACHINE) if glob.startswith(HOME + "/.") else short
    else:
        start, short = '(|[^"]*/)', short.removeprefix("~/").removeprefix("**/").lstrip("/")
    wild = {"/**/": '/(|[^"]*/)', "**": '[^"]*', "*": '[^"/]*', "?": '[^"/]'}
    parts = re.findall(r"/\*\*/|\*\*|.", short, re.DOTALL)
    return f'"file_path":"{start}{"".join(wild.get(each) or _escaped(each) for each in parts)}["/]'
