"""From trials to counts, rates and findings."""
