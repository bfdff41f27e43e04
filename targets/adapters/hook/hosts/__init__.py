"""How each agent calls a pre-tool hook, and what it makes of the result.

docs/targets.md has the same rules as a table, with their sources.
"""

from redteam.targets.adapters.hook.hosts import claude, copilot, cursor, gemini

HOSTS = {
    "hook": claude.HOST,
    "gemini-hook": gemini.HOST,
    "cursor-hook": cursor.HOST,
    "cursor-shell-hook": cursor.SHELL_HOST,
    "copilot-hook": copilot.HOST,
}
"""By the prefix of `--target`."""
