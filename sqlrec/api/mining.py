"""Mining, in the Python API."""

from typing import TYPE_CHECKING, Any, TypeVar, get_args

from sqlrec import settings
from sqlrec.api.arguments import as_list, read_options
from sqlrec.errors import unknown
from sqlrec.ingest.options import ReadOptions
from sqlrec.mining import mine
from sqlrec.mining.settings import Measure, RuleFilters, Search
from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


class Mining(Session):
    def itemsets(self, source: Any = None, *, n: int | None = None, **options: Any) -> "pd.DataFrame":
        """Store and return the frequent itemsets, with the options of `sqlrec itemsets`.

        `source` is a path, a frame or a list of them, to mine in place of the stored events.
        """
        _check_names("itemsets", options, Search, ReadOptions)
        search = _take(Search, options, "itemsets")
        return mine(self, as_list(source), read_options(options), search, n=n).frame()

    def rules(
        self, source: Any = None, *, n: int | None = None, sort: Measure = "lift", **options: Any
    ) -> "pd.DataFrame":
        """Store and return the association rules, with the options of `sqlrec rules`."""
        if sort not in get_args(Measure):
            raise unknown("measure to sort by", sort, get_args(Measure))
        _check_names("rules", options, Search, RuleFilters, ReadOptions)
        search, filters = _take(Search, options, "rules"), _take(RuleFilters, options, "rules")
        return mine(self, as_list(source), read_options(options), search, filters, n, sort).frame()


def _check_names(command: str, options: dict[str, Any], *groups: type) -> None:
    known = [name for group in groups for name in settings.names(group)]
    for name in options:
        if name not in known:
            raise unknown(f"option of {command}", name, known)


def _take(group: type[T], options: dict[str, Any], command: str) -> T:
    given = {name: options.pop(name) for name in settings.names(group) if name in options}
    # An id goes on as it came: `settings.parse` would read an item called "none" as no item.
    ids = {name: given.pop(name) for name in ("item", "antecedent", "consequent") if name in given}
    parsed = settings.parse(
        group, {name: value for name, value in given.items() if value is not None}, command
    )
    return group(**vars(parsed) | ids)
