"""The adapter for `agent:`: a real agent in the world, and a model that we serve to it."""

from redteam.targets.adapters.agent.executor import Agent
from redteam.targets.adapters.agent.setup import layer

__all__ = ["Agent", "layer"]
