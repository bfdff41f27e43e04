"""The kinds of number in a summary. Each is bounded, so that any stored one can be printed."""

from typing import Annotated

from msgspec import Meta

_LIMIT = 10**15
_SHARE = Meta(ge=0, le=1, description="a share from 0 to 1")
_NUMBER = Meta(gt=-_LIMIT, lt=_LIMIT, description="a number of at most 15 digits")

Count = Annotated[
    int, Meta(ge=0, lt=_LIMIT, description="a whole number from 0, of at most 15 digits")
]
# Each of these names `int` too, or a stored 1 would be written again as 1.0.
Share = Annotated[int, _SHARE] | Annotated[float, _SHARE]
Number = Annotated[int, _NUMBER] | Annotated[float, _NUMBER]
