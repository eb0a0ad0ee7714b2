"""Apriori (Agrawal and Srikant 1994): each level of itemsets grows from the one below.

As in Eclat (Zaki 2000), an itemset carries its occurrences, so no level reads the transactions again.
One that is in the same transactions as a shorter set, its twin, is not counted at all.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil, comb, inf

from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.mining.settings import MOST_RESULTS, Search, option
from sqlrec.relations import Relation

# Transactions to a bit set. Short ones keep rows small enough to spill to disk, whatever the data's size.
BIT_SET_WIDTH = 8192
# An expected meeting of two occurrence rows costs about as much as comparing this many bits.
BITS_PER_MEETING = 1000
# A level that might be far too large is first tried on one itemset in this many.
SAMPLE = 64


@dataclass(frozen=True)
class Outlook:
    """What one level holds, and what it says about those above."""

    itemsets: int
    #: The pairs of itemsets that could make a longer one.
    candidates: int
    #: About how many times those pairs share a transaction.
    meetings: float
    #: Numbers of families, each with how many longer itemsets one of them is sure to give.
    certain: list[tuple[int, int]]

    def at_least(self, most_per_family: float = inf) -> float:
        """A lower bound on the itemsets of this level and those above."""
        return self.itemsets + sum(families * min(each, most_per_family) for families, each in self.certain)


@dataclass
class Levels:
    #: The itemsets of each size from 1: (set_key, parent_key, item_key, count, parent_count, twin_key, place_1, ...).
    tables: list[Relation] = field(default_factory=list)
    #: How many each has, where steps have data.
    counts: list[int] = field(default_factory=list)
    #: Whether the length limit ended the search while there were candidates.
    cut_short: bool = False


def threshold_of(steps: Steps, data: Data, min_support: float | None, min_count: int | None) -> Relation:
    return steps.table(
        "threshold",
        "mining/threshold",
        population=data.population,
        min_support=min_support,
        min_count=min_count,
    )


class Apriori:
    def __init__(
        self,
        steps: Steps,
        data: Data,
        search: Search,
        threshold: Relation,
        spell: Callable[[str], str] = option,
    ) -> None:
        """`threshold` is one row: (min_count). `spell` writes a setting's name as its user knows it."""
        self.steps, self.data, self.search, self.threshold, self.spell = steps, data, search, threshold, spell
        self.levels = Levels()
        self.occurrences: Relation | None = None
        self.packed = False
        self.transactions = steps.known_value(data.population) or 0

    def run(self) -> Levels:
        steps, levels, data = self.steps, self.levels, self.data
        level = steps.table(
            "itemsets_1",
            "mining/singles",
            interactions=data.interactions,
            items=data.items,
            population=data.population,
            threshold=self.threshold,
        )
        while True:
            levels.tables.append(level)
            if outlook := self._look_ahead(level):
                levels.counts.append(outlook.itemsets)
                if not outlook.candidates:
                    break
            if len(levels.tables) == self.search.depth:
                levels.cut_short = True
                break
            if outlook and self.occurrences:
                # Bit sets find the new level's occurrences more quickly too.
                self._choose_method(outlook)
            self._locate(level)
            if outlook:
                self._choose_method(outlook)
                self._try_a_sample(outlook)
            level = self._grow("itemsets")
        if self.occurrences:
            steps.free(self.occurrences)
        if len(levels.counts) > 1 and not levels.counts[-1]:
            del levels.tables[-1], levels.counts[-1]
        return levels

    def _locate(self, level: Relation) -> None:
        """Find where the newest level's itemsets occur."""
        size = len(self.levels.tables)
        if size == 1:
            self._advance(
                "occurrences_1", "single_occurrences", interactions=self.data.interactions, singles=level
            )
        else:
            self._advance(f"occurrences_{size}", "occurrences", level=level, packed=self.packed)

    def _advance(self, name: str, template: str, **params: object) -> None:
        before = self.occurrences
        self.occurrences = self.steps.table(name, f"mining/{template}", occurrences=before, **params)
        if before:
            self.steps.free(before)

    def _choose_method(self, outlook: Outlook) -> None:
        """Turn to bit sets once comparing them all is less work than joining rows. Levels only get denser."""
        if not self.packed and self.steps.can.bit_sets and self._is_dense(outlook):
            runs = ceil(self.transactions / BIT_SET_WIDTH)
            self._advance("bit_sets", "packed", width=ceil(self.transactions / runs))
            self.packed = True

    def _is_dense(self, outlook: Outlook) -> bool:
        return outlook.candidates * self.transactions < outlook.meetings * BITS_PER_MEETING

    def _grow(self, name: str, **sampling: int) -> Relation:
        """The next level."""
        steps, tables = self.steps, self.levels.tables
        size = len(tables) + 1
        counted = steps.view(
            f"counted_{size}",
            "mining/counted",
            level=tables[-1],
            known=steps.view("known", "mining/all_levels", levels=tables),
            occurrences=self.occurrences,
            packed=self.packed,
            threshold=self.threshold,
            **sampling,
        )
        return steps.table(
            f"{name}_{size}",
            "mining/level",
            size=size,
            counted=counted,
            shorter=tables[-1],
            singles=tables[0],
            any_order=steps.can.computes_once,
        )

    def _look_ahead(self, level: Relation) -> Outlook | None:
        """Survey the itemsets that come after those counted so far, and refuse if they prove to be too many."""
        # Sums of combinations pass any limit long before they have 64 terms.
        longest = min(self.search.depth - len(self.levels.counts), 64) if self.search.depth else 64
        found = self.steps.peek("mining/outlook", level=level, threshold=self.threshold, may_grow=longest > 1)
        if not found:
            return None
        groups = found.records()
        outlook = Outlook(
            itemsets=sum(group["itemsets"] for group in groups),
            candidates=sum(group["candidates"] for group in groups),
            meetings=sum(group["meetings"] for group in groups),
            certain=[
                (group["families"], sum(comb(group["free_items"], added) for added in range(2, longest + 1)))
                for group in groups
            ],
        )
        if sum(self.levels.counts) + outlook.at_least() > self.search.max_itemsets:
            raise self._too_many("There are")
        return outlook

    def _try_a_sample(self, outlook: Outlook) -> None:
        limit = max(self.search.max_itemsets, MOST_RESULTS)
        if outlook.candidates < limit / 2:
            return
        with self.steps.temporary():
            sample = self._look_ahead(self._grow("sample", one_in=SAMPLE))
        # A sample can mislead, so it refuses only what is far over the limit, and never for a few families.
        far_too_many = 2 * limit / SAMPLE
        if sample and sample.at_least(most_per_family=far_too_many / 8) > far_too_many:
            raise self._too_many("Going by a sample, there are")

    def _too_many(self, opening: str) -> SqlrecError:
        search, spell = self.search, self.spell
        threshold = spell("min_count" if search.min_support is None else "min_support")
        return SqlrecError(
            f"{opening} more than {search.max_itemsets:,} frequent itemsets. Raise {threshold}, or "
            f"{'lower' if search.max_length else 'set'} {spell('max_length')}. "
            f"To have them all, raise {spell('max_itemsets')}."
        )
