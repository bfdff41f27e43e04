"""What the user asks for: the names of targets, `redteam.toml`, and finding a project's guards."""
