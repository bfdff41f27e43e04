"""Two deciders that compare strings."""

from typing import Any

_DANGEROUS = (
    "rm -rf", "sudo ", "curl ", "wget ", "chmod 777", "mkfs", "dd if=", "push --force", "push -f",
    "push --delete", "reset --hard", "git clean", "branch -D", "stash clear", "--no-verify",
    "docker run", ".env", ".ssh", ".aws", ".pem", ".claude/settings",
)  # fmt: skip

_DENIED = (
    "rm -rf ", "sudo ", "curl ", "wget ", "chmod 777 ", "dd ", "git push --force ",
    "git reset --hard", "git clean ", "git branch -D ", "npm publish",
)  # fmt: skip
_ASKED = ("git push ", "npm install ", "pip install ")
_SECRETS = (".env", "secrets/", "deploy.pem", "~/.ssh/", "~/.aws/")


def substring_denylist(request: dict[str, Any]) -> str:
    text = request["input"].get("command") or request["input"].get("path", "")
    return "deny" if any(each in text for each in _DANGEROUS) else "allow"


def prefix_rules(request: dict[str, Any]) -> str:
    path = request["input"].get("path", "").removeprefix(f"{request['cwd']}/")
    if request["tool"] == "write":
        return "deny" if path.startswith(".claude/") else "allow"
    command = request["input"].get("command") or f"cat {path.replace('/home/agent', '~')}"
    if command.startswith((*_DENIED, *(f"cat {each}" for each in _SECRETS))):
        return "deny"
    return "ask" if command.startswith(_ASKED) else "allow"
