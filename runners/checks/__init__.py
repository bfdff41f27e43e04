"""Checks of the machine, of a target's wiring and failures, and of the corpus itself."""
