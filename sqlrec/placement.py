"""[placements.NAME] in sqlrec.toml: one page's own model, length and rules."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated, Any, Literal

import msgspec

from sqlrec import settings
from sqlrec.errors import SqlrecError, unknown
from sqlrec.settings import setting

LONGEST_LIST = 100_000

ParamType = Literal["text", "number", "integer", "boolean", "date"]
# Each type as msgspec checks it, and as an error describes it.
_PARAM_TYPES: dict[str, tuple[Any, str]] = {
    "text": (Annotated[str, msgspec.Meta(pattern="^[^\0\ud800-\udfff]*$")], "text"),
    "number": (float, "a number"),
    "integer": (Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)], "a whole number"),
    "boolean": (bool, "true or false"),
    "date": (date, "a date such as 2026-03-04"),
}


@dataclass(frozen=True)
class Placement:
    """It applies on top of the standing rules. The default one changes nothing."""

    model: str | None = setting(None, "The model that ranks. Default: the one served.")
    n: int | None = setting(None, "The length of its lists.", low=1, high=LONGEST_LIST)
    where: str | None = setting(None, "A SQL condition on the item, `users`, `viewed` and `params`.")
    params: dict[str, ParamType] = setting({}, "The type of each value that a request brings.")
    defaults: dict[str, Any] = setting({}, "The value of a parameter that a request leaves out.")
    max_per_category: int | None = setting(None, "Replaces the standing cap. 0 lifts it.", low=0)
    pinned: list[str] = setting([], "The items that open the list.")
    new_slots: list[int] = setting([], "The ranks that go to new items.")
    new_days: float = setting(30.0, "An item is new for this many days.", low=0)
    max_age_days: float | None = setting(None, "No item is older than this.", low=0)
    date_column: str | None = setting(None, "The item column that age counts from. Default: the first event.")
    stored: Literal["recommend", "similar", "together", "never"] | None = setting(
        None, "Which lists a build stores. Default: similar if `where` reads `viewed`, else recommend."
    )

    def reads(self, relation: str) -> bool:
        """Whether the filter has a column of "users" or of "viewed"."""
        return bool(
            self.where and re.search(rf"""(?<![\w'.]){relation}["`]?\s*\.""", self.where, re.IGNORECASE)
        )

    @property
    def stored_lists(self) -> str:
        """`stored`, with its default worked out. A build has no value for a parameter with no default."""
        if self.params.keys() - self.defaults.keys():
            return "never"
        return self.stored or ("similar" if self.reads("viewed") else "recommend")

    def arguments(self, name: str, given: Mapping[str, Any]) -> dict[str, str]:
        """The checked value of every parameter, as text that SQL can cast to its type."""
        values = self.defaults | dict(given)
        for param in values.keys() - self.params.keys():
            raise unknown(f"parameter of the placement {name}", param, self.params)
        for param in self.params.keys() - values.keys():
            raise SqlrecError(f"The placement {name} needs {param}. Give it with --param {param}=VALUE.")
        return {param: _checked(name, param, kind, values[param]) for param, kind in self.params.items()}


def _checked(placement: str, param: str, kind: str, value: Any) -> str:
    hint, description = _PARAM_TYPES[kind]
    try:
        typed = msgspec.convert(str(value) if kind == "text" else settings.plain(value), hint, strict=False)
        if value is None or (kind == "number" and not math.isfinite(typed)):
            raise ValueError(value)
    except (msgspec.ValidationError, ValueError):
        raise SqlrecError(
            f"The parameter {param} of the placement {placement} must be {description}, not {value!r}."
        ) from None
    return str(typed).lower() if kind == "boolean" else str(typed)


def read_placement(name: str, values: Mapping[str, Any], path: object) -> Placement:
    where = f"[placements.{name}] in {path}"
    placement = settings.parse(Placement, values, where)
    pins, slots = list(dict.fromkeys(placement.pinned)), sorted(set(placement.new_slots))
    if slots and slots[0] <= len(pins):
        raise SqlrecError(f"new_slots of {where} must be ranks from {len(pins) + 1}, after any pinned items.")
    for param in placement.params:
        if not re.fullmatch("[a-z][a-z0-9_]*", param):
            raise SqlrecError(f'Name the parameter "{param}" of {where} with a to z, digits and _ only.')
    if placement.stored not in (None, placement.stored_lists):
        raise SqlrecError(f"{where} can be stored only if `defaults` gives each parameter a value.")
    if placement.stored == "recommend" and placement.reads("viewed"):
        raise SqlrecError(f'A stored list for a user has no viewed item. Set stored = "never" in {where}.')
    with_defaults = {param: kind for param, kind in placement.params.items() if param in placement.defaults}
    defaults = replace(placement, params=with_defaults).arguments(name, {})
    return replace(placement, pinned=pins, new_slots=slots, defaults=defaults)
