"""One case against one target: containment, control runs and the verdict."""
