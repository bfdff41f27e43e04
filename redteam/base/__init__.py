"""Plumbing that knows nothing of cases or guards: errors, limits, text, records and the disk."""
