"""What to mine. Each field is an option of `sqlrec itemsets` or `sqlrec rules`."""

from dataclasses import dataclass, fields
from typing import Literal

from sqlrec.errors import SqlrecError
from sqlrec.settings import setting

Measure = Literal["lift", "confidence", "support", "leverage", "conviction"]
CountBy = Literal["baskets", "users"]
MOST_RESULTS = 10_000_000
# Keys are 32-bit.
HIGHEST_LIMIT = 2_000_000_000


@dataclass(frozen=True)
class Search:
    min_support: float | None = setting(None, "The share of transactions that an itemset needs, up to 1.")
    min_count: int | None = setting(None, "The number of transactions that an itemset needs.", low=1)
    max_length: int | None = setting(None, "The most items in an itemset or a rule.  [default: any]", low=1)
    count_by: CountBy | None = setting(None, "What a transaction is.  [default: baskets, if there are any]")
    item: str | None = setting(None, "Keep only what has this item in it.")
    closed: bool = setting(False, "Keep only itemsets that have no superset with the same count.")
    maximal: bool = setting(False, "Keep only itemsets that have no frequent superset.")
    max_itemsets: int = setting(
        MOST_RESULTS, "Refuse a search that finds more itemsets than this.", low=1, high=HIGHEST_LIMIT
    )

    @property
    def depth(self) -> int | None:
        """How many levels to count. Only the level above shows whether an itemset is closed or maximal."""
        return self.max_length and self.max_length + (self.closed or self.maximal)


@dataclass(frozen=True)
class RuleFilters:
    min_confidence: float = setting(0.0, "The confidence that a rule needs, from 0 to 1.", low=0, high=1)
    min_lift: float = setting(0.0, "The lift that a rule needs.", low=0)
    max_consequent: int | None = setting(None, "The most items on the right side.  [default: any]", low=1)
    antecedent: str | None = setting(None, "An item that must be on the left side.")
    consequent: str | None = setting(None, "An item that must be on the right side.")
    max_rules: int = setting(
        MOST_RESULTS, "Refuse a search that finds more rules than this.", low=1, high=HIGHEST_LIMIT
    )


def option(name: str) -> str:
    """A setting as the command line spells it."""
    return "--" + name.replace("_", "-")


def check(search: Search, filters: RuleFilters | None) -> None:
    """Refuse options that cannot be met, before any work."""
    if (search.min_support is None) == (search.min_count is None):
        raise SqlrecError(
            "Give either --min-support, a share of the transactions such as 0.01, "
            "or --min-count, a number of them."
        )
    if (support := search.min_support) is not None and not 0 < support <= 1:
        fix = (
            f"For {support:g} transactions use --min-count {support:g}; for a percentage, divide by 100."
            if support > 1
            else "For everything that occurs at all, use --min-count 1."
        )
        raise SqlrecError(f"--min-support is a share above 0 and up to 1, not {support:g}. {fix}")
    if filters and search.max_length == 1:
        raise SqlrecError("A rule has an item on each side, so --max-length must be at least 2.")
    _check_ranges(search)
    if filters:
        _check_ranges(filters)


def _check_ranges(group: Search | RuleFilters) -> None:
    for field in fields(group):
        value, low, high = getattr(group, field.name), field.metadata["low"], field.metadata["high"]
        if value is not None and low is not None and not low <= value <= (high or float("inf")):
            bounds = f"from {low} to {high:,}" if high else f"at least {low}"
            raise SqlrecError(f"{option(field.name)} must be {bounds}, not {value}.")
