"""The rating to expect from the mean and from a user's and an item's biases alone.

Koren, "Factor in the Neighbors" (2010). A user's bias is never stored: it follows from their current
ratings and the items' biases, so new ratings count at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.relations import Relation

#: "user" and "item" expect that one's plain mean. "baseline" has both biases, held back by the ridges.
Center = Literal["user", "item", "baseline"]
USER_RIDGE = 15.0
ITEM_RIDGE = 10.0
ROUNDS = 10


def known_ratings(steps: Steps, interactions: Relation, column: str = "rating", **keys: bool) -> Relation:
    """(user_key, item_key, rating, liked), with no null: what everything here takes as `ratings`."""
    return steps.view(
        "ratings", "models/shared/ratings/known", interactions=interactions, column=Sql(column), **keys
    )


def current(steps: Steps, batch: UserBatch) -> Relation:
    """What a batch of users has within the time window, dislikes too."""
    encoding, cart = batch.encoding, batch.events is None
    if not (cart or encoding.settings.window_days):
        return batch.seen
    return steps.view(
        "current",
        "models/shared/ratings/current",
        seen=batch.seen,
        facts=encoding.facts,
        cart=cart,
        window_days=encoding.settings.window_days,
    )


@dataclass(frozen=True)
class Baseline:
    center: Center
    #: One row: (mean).
    mean: Relation
    #: (item_key, bias)
    items: Relation | None = None

    @classmethod
    def fit(cls, steps: Steps, ratings: Relation, center: Center = "baseline") -> "Baseline":
        mean = steps.table("mean_rating", "models/shared/ratings/mean", ratings=ratings)
        if center == "user":
            return cls(center, mean)
        items = _biases(steps, ratings, mean, "item", None, ITEM_RIDGE if center == "baseline" else 0.0)
        for _ in range(ROUNDS - 1 if center == "baseline" else 0):
            users = _biases(steps, ratings, mean, "user", items, USER_RIDGE)
            steps.free(items)
            items = _biases(steps, ratings, mean, "item", users, ITEM_RIDGE)
            steps.free(users)
        return cls(center, mean, items)

    @classmethod
    def of(cls, steps: Steps, tables: Mapping[str, Relation], center: Center = "baseline") -> "Baseline":
        """The one in a model's fitted `tables`, or else one fitted now to its table "ratings"."""
        if f"{center}_mean" in tables:
            return cls(center, tables[f"{center}_mean"], tables.get(f"{center}_items"))
        return cls.fit(steps, tables["ratings"], center)

    def tables(self) -> dict[str, Relation]:
        """What a model adds to its fitted tables to keep this."""
        return {f"{self.center}_mean": self.mean} | (
            {f"{self.center}_items": self.items} if self.items else {}
        )

    def users(self, steps: Steps, ratings: Relation) -> Relation | None:
        """(user_key, bias), for the users of `ratings`."""
        if self.center == "item":
            return None
        return _biases(steps, ratings, self.mean, "user", self.items, USER_RIDGE if self.items else 0.0)

    def expected(self, steps: Steps, pairs: Relation, ratings: Relation) -> Relation:
        """`pairs` with the column `expected`. `ratings` are those of the pairs' users."""
        users = self.users(steps, ratings)
        return steps.view(
            "expected",
            "models/shared/ratings/expected",
            pairs=pairs,
            mean=self.mean,
            users=users,
            items=self.items,
        )

    def deviations(self, steps: Steps, ratings: Relation) -> Relation:
        """`ratings` with the columns `expected` and `deviation`."""
        return steps.table(
            "deviations", "models/shared/ratings/deviations", ratings=self.expected(steps, ratings, ratings)
        )


def _biases(
    steps: Steps, ratings: Relation, mean: Relation, side: str, others: Relation | None, ridge: float
) -> Relation:
    key = Sql(f"{side}_key")
    return steps.table(
        f"{side}_biases",
        "models/shared/ratings/biases",
        ratings=ratings,
        mean=mean,
        key=key,
        others=others,
        ridge=ridge,
    )
