"""Layers, what every adapter shares, and the pipeline that puts a case through a stack."""
