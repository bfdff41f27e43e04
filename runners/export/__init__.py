"""The corpus as a dataset to publish: verified by execution, written, and uploaded."""
