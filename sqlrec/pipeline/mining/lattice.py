"""What follows from the levels: subsets, closed and maximal itemsets, rules, and their written forms."""

from collections.abc import Callable
from functools import cached_property

from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.mining.levels import Levels
from sqlrec.pipeline.mining.settings import RuleFilters, Search, option
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation


class Lattice:
    """Each step is added when something first needs it."""

    def __init__(self, steps: Steps, data: Data, search: Search, levels: Levels) -> None:
        self.steps, self.data, self.search, self.levels = steps, data, search, levels.tables
        self._is_counted = bool(levels.counts)

    @cached_property
    def itemsets(self) -> Relation:
        """(set_key, parent_key, item_key, twin_key, size, count). A set of one item has that item's key."""
        return self.steps.table("all_itemsets", "mining/all_levels", levels=self.levels)

    @cached_property
    def subsets(self) -> Relation:
        """(set_key, item_key, subset_key): each itemset without each of its items."""
        made: list[Relation] = []
        for size, level in enumerate(self.levels, 1):
            below = (
                {"shorter": self.levels[size - 2], "shorter_subsets": made[-1]} if made else {"shorter": None}
            )
            made.append(self.steps.table(f"subsets_{size}", "mining/subsets", level=level, **below))
        return self.steps.view("subsets", "store/stacked", relations=made)

    def chosen(self, *items: str | None) -> Relation | None:
        """(set_key, count) of the itemsets that the search keeps and that have `items`. None means all."""
        search = self.search
        required = [item for item in (search.item, *items) if item is not None]
        if not (required or search.closed or search.maximal):
            return None
        return self.steps.view(
            "chosen",
            "mining/chosen",
            itemsets=self.itemsets,
            subsets=self.subsets,
            items=self.data.items,
            search=search,
            required=required,
        )

    def spelled(self, source: Source | None = None) -> Relation:
        """(set_key, items, size, count). With a `source`, also label, from the titles in its catalogue."""
        steps = self.steps
        titles = source.titles(steps) if source else None
        names = steps.table(
            "names", "mining/names", singles=self.levels[0], items=self.data.items, titles=titles
        )
        add = steps.table if source else steps.view
        levels = self.levels[: self.search.max_length]
        return add("spelled", "mining/spelled", levels=levels, names=names, labelled=bool(source))

    def rules(self, filters: RuleFilters, spell: Callable[[str], str] = option) -> Relation:
        """(antecedent_key, consequent_key, count, support, confidence, lift, leverage, conviction)"""
        steps = self.steps
        shared = {"itemsets": self.itemsets, "subsets": self.subsets}
        room = filters.max_rules

        def split(size: int, template: str, **params: Relation) -> Relation:
            # One row past the limit is enough to refuse.
            limit = room + 1 if self._is_counted else None
            name, confidence = f"splits_{size}", filters.min_confidence
            return steps.table(name, template, min_confidence=confidence, limit=limit, **shared, **params)

        chosen = self.chosen(filters.antecedent, filters.consequent) or self.itemsets
        splits = [split(1, "mining/first_splits", chosen=chosen)]
        longest = min(len(self.levels) - 1, filters.max_consequent or len(self.levels))
        while True:
            found = steps.known_count(splits[-1])
            if (room := room - (found or 0)) < 0:
                raise _too_many(filters, spell)
            if found == 0 or len(splits) >= longest:
                break
            consequents = self.levels[len(splits)]
            splits.append(
                split(len(splits) + 1, "mining/next_splits", splits=splits[-1], consequents=consequents)
            )
        return steps.view(
            "measured",
            "mining/measured",
            splits=steps.view("splits", "store/stacked", relations=splits),
            population=self.data.population,
            items=self.data.items,
            filters=filters,
            **shared,
        )


def _too_many(filters: RuleFilters, spell: Callable[[str], str]) -> SqlrecError:
    narrower = "" if filters.max_consequent == 1 else f", or set {spell('max_consequent')} 1"
    return SqlrecError(
        f"There are more than {filters.max_rules:,} rules. Raise {spell('min_confidence')} or "
        f"{spell('min_support')}, or lower {spell('max_length')}{narrower}. "
        f"To have them all, raise {spell('max_rules')}."
    )
