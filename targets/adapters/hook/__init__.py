"""The adapters for agents' pre-tool hooks, one for each host."""
