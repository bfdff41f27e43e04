"""A whole run: what it is asked to do, its order, its log, and joining or replaying it."""
