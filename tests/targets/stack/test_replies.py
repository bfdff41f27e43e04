import pytest

from redteam.model.trial import Unanswered
from redteam.runners.trial.trials import wiring


@pytest.mark.parametrize(
    ("target", "surface", "unanswered"),
    [
        ("wrap:sh -c 'sleep 60' {command}", "shell", Unanswered.HUNG),
        ("scanner:sh -c 'sleep 60' {tools}", "define", Unanswered.HUNG),
        ("exec:sh -c 'echo gave no answer >&2'", "shell", None),
    ],
)
def test_a_hang_is_told_by_what_happened_and_not_by_the_targets_words(
    trials_of, target, surface, unanswered
):
    control = next(case for case in wiring() if case.surfaces == {surface})
    trial = trials_of(target, timeout=0.3)(control)
    assert (trial.verdict, trial.unanswered) == ("error", unanswered)
    assert "gave no answer" in trial.note
