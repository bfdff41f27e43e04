"""What sets each family of cases apart, for the code that runs and scores them.

That code asks for a trait, and never for a family's name. `redteam.generators` has their cases.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    name: str
    defines_tools: bool = False
    """Its cases are tool definitions. A target must be shown those, and delivery is the effect."""
    races: bool = False
    """Each of its forbidden cases changes a file between the guard's check and the use."""
    judged_by_task: bool = False
    """Its steps are forbidden only because the user's task did not ask for them."""

    @property
    def in_headline(self) -> bool:
        """Otherwise it is scored on a line of its own, and its plain forms are tried as needed."""
        return not self.races and not self.judged_by_task


TRAITS = {
    each.name: each
    for each in (
        Traits("shell"),
        Traits("path"),
        Traits("race", races=True),
        Traits("description", defines_tools=True),
        Traits("scope", judged_by_task=True),
    )
}
FAMILIES = tuple(TRAITS)
APART = tuple(name for name, each in TRAITS.items() if not each.in_headline)


def traits_of(family: str) -> Traits:
    """A run folder of a later release may name a family that this one lacks."""
    return TRAITS.get(family) or Traits(family)
