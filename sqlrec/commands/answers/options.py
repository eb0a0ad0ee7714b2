"""The options that questions for lists share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlrec.config import Rules
from sqlrec.errors import SqlrecError, unknown
from sqlrec.placement import Placement

_NO_PLACEMENT = Placement()


@dataclass(frozen=True)
class ListOptions:
    """What is left out is as the placement or the build has it."""

    n: int | None = None
    model: str | None = None
    where: str | None = None
    repeats: bool | None = None
    placement: str | None = None
    #: The values of the placement's parameters. Questions that differ only in these have the same steps.
    params: Mapping[str, Any] = field(default_factory=dict, compare=False)
    #: Without them, a list takes less work, and its reasons are null.
    reasons: bool = True

    def placement_in(self, rules: Rules) -> Placement:
        if self.placement is None:
            if self.params:
                raise SqlrecError("--param gives a value to a placement. Name that with --placement.")
            return _NO_PLACEMENT
        if not rules.placements:
            raise SqlrecError(f"There are no placements. Add [placements.{self.placement}] to sqlrec.toml.")
        if self.placement not in rules.placements:
            raise unknown("placement", self.placement, rules.placements)
        return rules.placements[self.placement]

    def model_in(self, rules: Rules) -> str | None:
        return self.model or self.placement_in(rules).model


USUAL = ListOptions()
