"""The adapter for `python:`. Nothing is imported here, since `serve.py` must start quickly."""
