"""The adapter for `agent:`: a real agent in the world, and a model that we serve to it."""
