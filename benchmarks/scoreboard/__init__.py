"""Real guards, each scored on what it claims. `scripts/scoreboard` runs this."""
