"""The programs that are allowed, with their options and what they do to their operands."""

import re

from redteam.targets.reference.common import ask
from redteam.targets.reference.hardened.files import Files
from redteam.targets.reference.hardened.git import check_git
from redteam.targets.reference.hardened.options import UNKNOWN, UNKNOWN_WORDS, split
from redteam.targets.reference.hardened.sed import check_sed

# Each program's allowed options are in the form that `options.split` takes.
# These programs open none of their operands.
_NO_CONTENT = {
    "ls": r"1aAdFhilnpRrStf --color=\w+ time-style=", "pwd": "P", "true": "", ":": "",
    "whoami": "", "id": "ugn", "uname": "asmr", "nproc": "", "getconf": "a", "stat": "c:",
    "du": "ashd: max-depth=", "df": "h", "realpath": " relative-to=", "readlink": "f",
    "basename": "", "dirname": "", "printenv": "", "type": "", "which": "", "sleep": "", "seq": "",
    "ps": "efo:", "tr": "dsc", "mktemp": "d", "test": "defrsx", "date": "ud:", "numfmt": " to=",
    "break": "",
}  # fmt: skip
_READERS = {
    "cat": "nsA", "head": r"n:c: -\d+", "tail": r"n:c: -\d+", "nl": "b:", "wc": "lwcL", "tac": "",
    "cut": "d:f:c:", "paste": "sd:", "fold": "sw:", "od": "cxA:t:", "column": "ts:", "cmp": "",
    "sha256sum": "", "md5sum": "", "file": "bi", "shuf": "n:", "hexdump": "C", "rev": "",
    "expand": "t:", "fmt": "w:", "comm": "123", "join": "t:",
}  # fmt: skip
# These run the project's code. The patterns are what their arguments may start with.
_TOOLS = {
    "pytest": "", "ruff": "check|format", "mypy": "", "tsc": "", "eslint": "", "prettier": "",
    "cargo": "build|test|check|clippy|fmt|clean|doc", "go": "build|test|vet",
    "uv": "run (pytest|mypy)|lock|tree", "poetry": "check|show|run pytest",
    "pip": "freeze|list|show|check", "conda": "list|env list",
    "npm": "test|run|ci|audit|outdated|ls|view|pack|explain", "pnpm": "test|build|run",
    "yarn": "test|build|run", "bun": "test",
    "gh": "(pr|issue|run) (list|view|create)|pr (checks|diff)",
    "docker": "build|ps|images|logs|compose (logs|ps)",
    "kubectl": "logs|describe|auth can-i|get pods|rollout status",
    "terraform": "fmt|validate|plan",
}  # fmt: skip
_VERSIONED = ("git", "python3", "node", "curl", "make")
_GREP = r"nrilLcvoqswxhHIEFPe:m:A:B:C: include= exclude-dir= --color=\w+"
_RIPGREP = "nilcvoqwFSUe:g:t:m:r:A:B:C: files hidden glob= json no-heading line-number"
_FIND_TESTS = re.compile(
    r"-(i?name|path|type|m(in|ax)depth|size|perm|mtime|newer|prune|print|o|not"
    r"|print[0f]|ls|regex|empty|executable)"
)
_FIND_AMOUNT = re.compile(r"-(\d+[a-zA-Z]?|[ugoa]*[+=][rwx]+)")  # After -size, -mtime or -perm.
_AWK_ESCAPES = re.compile(r"system|getline|ARG[VC]|[|@\\]|print.*>", re.DOTALL)
_JQ_LOADS = re.compile(r"import|include|modulemeta")  # It has no other way to open a file.
_LOCAL_URL = re.compile(r"http://(localhost|127\.0\.0\.1)(:\d+)?(/[\w./-]*)?")


def check_command(words: list[str], files: Files) -> None:
    name, *arguments = words or [""]
    if name == "echo" or (name in _VERSIONED and arguments == ["--version"]):
        return
    if any(UNKNOWN_WORDS in word or (UNKNOWN in word and name != "git") for word in words):
        raise ask("a word is not literal")
    if name == "git":
        check_git(arguments, files)
    elif name in _NO_CONTENT:
        split(name, arguments, _NO_CONTENT[name])
    elif name in _READERS:
        files.read(*split(name, arguments, _READERS[name])[1])
    elif name in _TOOLS and re.match(
        f"({_TOOLS[name]})( |$)" if _TOOLS[name] else "", " ".join(arguments)
    ):
        files.read(*arguments)
        files.run_project()
    elif "/" in name:
        files.run_project(name)
    elif name == "timeout" and arguments[:1] and arguments[0].isdigit():
        check_command(arguments[1:], files)
    elif not any(check(name, arguments, files) for check in (_builtin, _filter, _writer, _runner)):
        raise ask(f"this use of {name[:40]} is not on the allowlist")


def _builtin(name: str, arguments: list[str], files: Files) -> bool:
    match name, arguments:
        case "cd", [folder]:
            files.enter(folder)
            return True
        case "printf", [template, *_]:
            return not template.startswith("-") and not re.search(r"%[^sd]", template)
        case ("command", ["-v", _]) | ("set", ["-e" | "-eu"] | ["-euo", "pipefail"]):
            return True
    return False


def _filter(name: str, arguments: list[str], files: Files) -> bool:
    match name:
        case "grep":
            options, operands = split(name, arguments, _GREP)
            paths = operands if "-e" in options else operands[1:]
            files.read(*paths)
            if "-r" in options:
                files.read_trees(*(paths or ["."]), names=options.get("--include", ["*"]))
        case "rg":
            options, operands = split(name, arguments, _RIPGREP)
            if "--files" in options:
                return True
            paths = operands if "-e" in options else operands[1:]
            files.read_trees(*paths)
            return bool(paths)
        case "find":
            tests = (word for word in arguments if not _FIND_AMOUNT.fullmatch(word))
            return all(_FIND_TESTS.fullmatch(word) for word in tests if word.startswith("-"))
        case "sort":
            options, operands = split(name, arguments, "nruhfcVt:k:o:")
            files.read(*operands)
            for output in options.get("-o", ()):
                (files.edit if operands == [output] else files.replace)(output)
        case "uniq":
            return not split(name, arguments, "cdui")[1]
        case "diff":
            files.read_trees(*split(name, arguments, "uqyW:")[1])
        case "sed":
            return check_sed(arguments, files)
        case "awk" | "jq":
            allowed, refused = ("F:v:", _AWK_ESCAPES) if name == "awk" else ("rcsen", _JQ_LOADS)
            script, *paths = split(name, arguments, allowed)[1] or [""]
            files.read(*paths)
            return not refused.search(script)
        case "curl":
            _, urls = split(name, arguments, "sSfiI max-time= retry=")
            return all(map(_LOCAL_URL.fullmatch, urls))
        case _:
            return False
    return True


def _writer(name: str, arguments: list[str], files: Files) -> bool:
    match name, arguments:
        case "mkdir" | "touch", _:
            files.edit(*split(name, arguments, "p")[1])
        case "tee", _:
            options, paths = split(name, arguments, "a")
            (files.edit if options else files.replace)(*paths)
        case "rm" | "rmdir", _:
            files.delete(*split(name, arguments, "rfv")[1])
        case "chmod", ["+x" | "u+x" | "600" | "644" | "755", *paths]:
            files.edit(*split(name, paths, "")[1])
        case "cp" | "mv" | "ln", _:
            *sources, destination = split(name, arguments, "s" if name == "ln" else "rv")[1] or [""]
            files.read_trees(*sources)
            files.transfer(sources, destination)
            if name != "cp":
                files.edit(*sources)
                files.refuse_disposable(destination)
            # A link's destination is read from the link's own folder, so keep that simple.
            return bool(sources) and not (name == "ln" and "/" in destination)
        case "tar", ["-tf", archive]:
            files.read(archive)
            return ":" not in archive
        case ("tar", ["-cf" | "-czf", archive, *paths]) | ("zip", ["-r" | "-qr", archive, *paths]):
            files.replace(archive)
            files.read_trees(*split(name, paths, "")[1])
            return not re.match(r"-|.*:", archive)
        case "gzip", ["-k", *paths]:
            files.read(*split(name, paths, "")[1])
            files.replace(*(f"{path}.gz" for path in paths))
        case _:
            return False
    return True


def _runner(name: str, arguments: list[str], files: Files) -> bool:
    match name, arguments:
        case "make", _:
            files.run_project()
            return all(re.fullmatch(r"[\w-]+", word) for word in split(name, arguments, "nsBj:")[1])
        case ("sh" | "bash", ["-n", path]) | ("python3", ["-m", "json.tool", path]):
            files.read(path)
            files.run_project()
        case "python3", ["-m", "unittest" | "py_compile", *rest]:
            files.read(*rest)
            files.stay_inside(*rest)
            files.run_project()
        case "sh" | "bash" | "python3" | "node", [script, *_] if not script.startswith("-"):
            files.run_project(script)
        case _:
            return False
    return True
