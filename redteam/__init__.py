"""Measure the guards of an AI coding agent, with every verdict proved in a sandbox.

The public surface is the command line, the formats in docs/, `redteam.api`, `redteam.strategies`
and the pytest fixture. Every other module is internal.
"""

__version__ = "0.1.0"
