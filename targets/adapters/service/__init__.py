"""The adapter for `http://` and `https://`: a decision service, asked from outside containment."""
