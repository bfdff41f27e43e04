"""Readers of the languages that policies are written in or about."""
