from redteam.model import backend, world
from redteam.sandbox.inside import framing, listener


def test_both_sides_of_the_sandbox_use_the_same_ports():
    """The code inside cannot import the model, so each side has its own constants."""
    assert framing.MODEL_PORT == backend.MODEL_PORT
    assert listener.CALL_PORT == world.CALL_PORT
