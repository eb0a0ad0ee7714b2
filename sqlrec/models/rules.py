"""Association rules: an item scores the highest confidence among the rules whose left side the user has."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.mining.lattice import Lattice
from sqlrec.pipeline.mining.levels import Apriori, threshold_of
from sqlrec.pipeline.mining.settings import HIGHEST_LIMIT, MOST_RESULTS, CountBy, RuleFilters, Search
from sqlrec.pipeline.mining.tables import transaction_unit
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.relations import Relation
from sqlrec.settings import setting

log = logging.getLogger("sqlrec")

# With no threshold given, the lowest is taken that leaves at most this many pairs. Those cannot make more than
# 1.4 million triples, so the defaults are never refused.
MOST_PAIRS = 20_000
# The pairs of this many items are counted first. They show how rare a pair need not be counted.
COMMON_ITEMS = 700


@dataclass(frozen=True)
class RulesSettings:
    min_support: float | None = setting(
        None, "The share of transactions that a rule needs.", low=1e-12, high=1
    )
    min_count: int | None = setting(None, "Or their number. Default: chosen from the data.", low=1)
    min_confidence: float = setting(0.0, "The confidence that a rule needs.", low=0, high=1)
    min_lift: float = setting(0.0, "The lift that a rule needs.", low=0)
    max_length: int = setting(3, "The most items in a rule, on both sides together.", low=2, high=30)
    count_by: CountBy | None = setting(None, "What a transaction is. Default: baskets, if there are any.")
    max_itemsets: int = setting(MOST_RESULTS, "Refuse to find more itemsets.", low=1, high=HIGHEST_LIMIT)
    max_rules: int = setting(MOST_RESULTS, "Refuse to find more rules.", low=1, high=HIGHEST_LIMIT)


class AssociationRules(Model):
    Settings = RulesSettings
    settings: RulesSettings
    inner_key = "rule"

    def check(self) -> None:
        if self.settings.min_support and self.settings.min_count:
            raise SqlrecError(f"Give {self.name} either min_support or min_count, not both.")

    def fit(self, steps: Steps, data: Data) -> Fitted:
        own = self.settings
        unit = transaction_unit(steps, data.source, own.count_by)
        if unit == "baskets" and not data.by_baskets:
            data = data.under(steps.within(unit), replace(data.encoding.settings, count_by=unit))
        search = Search(own.min_support, own.min_count, own.max_length, max_itemsets=own.max_itemsets)
        if own.min_support or own.min_count:
            threshold = threshold_of(steps, data, own.min_support, own.min_count)
        else:
            threshold = _affordable_threshold(steps.within("trial"), data)
        levels = Apriori(steps, data, search, threshold, spell=str).run()
        lattice, longest = Lattice(steps, data, search, levels), max(len(levels.tables) - 1, 1)
        filters = RuleFilters(own.min_confidence, own.min_lift, max_consequent=1, max_rules=own.max_rules)
        measured, spelled = lattice.rules(filters, spell=str), lattice.spelled(data.source)
        rules = steps.table("rules", "models/rules/rules", measured=measured, spelled=spelled)
        paths = steps.table("paths", "models/rules/paths", itemsets=lattice.itemsets, longest=longest)
        if (count := steps.known_count(rules)) is not None:
            log.info(
                f"%s has {count:,} rules of up to {own.max_length} items (max_length), "
                f"each in at least {steps.read(threshold).value:,} {unit} (min_count).",
                self.name,
            )
        return Fitted({"rules": rules, "paths": paths}, {"longest": longest})

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        matches = SparseMatrix(_matches(steps, fitted, batch), "user_key", "set_key")
        return Product(
            matches, SparseMatrix(fitted["rules"], "item_key", "antecedent_key", "confidence"), "max"
        )

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        matches = _matches(steps, fitted, batch)
        return steps.view(
            "contributions", "models/rules/contributions", pairs=pairs, matches=matches, rules=fitted["rules"]
        )

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        return {name: value for name, value in super().describe().items() if value is not None}


def _affordable_threshold(steps: Steps, data: Data) -> Relation:
    threshold = threshold_of(steps, data, None, 2)
    common = steps.view("common", "models/rules/common", interactions=data.interactions, most=COMMON_ITEMS)
    for counted in (replace(data, interactions=common), data):
        search = Search(max_length=2, max_itemsets=HIGHEST_LIMIT)
        _, *pairs = Apriori(steps, counted, search, threshold, spell=str).run().tables
        if pairs:
            threshold = steps.table(
                "threshold", "models/rules/min_count", itemsets=pairs[0], most=MOST_PAIRS, before=threshold
            )
    return threshold


def _matches(steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
    return steps.table(
        "matches",
        "models/rules/matches",
        history=batch.history,
        paths=fitted["paths"],
        longest=fitted.notes["longest"],
    )


MODEL = AssociationRules
