"""Adapters to MCP servers and gateways."""
