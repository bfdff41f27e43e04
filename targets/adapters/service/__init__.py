"""The adapter for `http://` and `https://`: a decision service, asked from outside containment."""

from redteam.targets.adapters.service.decider import ServiceDecider
from redteam.targets.adapters.service.setup import layer

__all__ = ["ServiceDecider", "layer"]
