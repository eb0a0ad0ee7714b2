"""What item-based and user-based neighbours have in common."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.baseline import Baseline, current, known_ratings
from sqlrec.models.shared.knn_settings import KnnSettings, Recipe, check, settle, value_column
from sqlrec.models.shared.means import BY_ITEM, BY_USER, Means
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model, changed
from sqlrec.pipeline.neighbors import Comparison
from sqlrec.relations import Relation


class Knn(Model):
    settings: KnnSettings
    by: ClassVar[Literal["item", "user"]]

    @property
    def choices(self) -> KnnSettings:
        """The settings, or for a preset those that it stands for."""
        return self.settings

    @cached_property
    def for_lists(self) -> Recipe:
        return settle(self.choices, self.by, for_ratings=False)

    @cached_property
    def for_ratings(self) -> Recipe:
        return settle(self.choices, self.by, for_ratings=True)

    def check(self) -> None:
        check(self.name, self.choices, self.by)

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        """The three choices as settled for lists, and whatever else is not at its default."""
        return self.for_lists.describe() | changed(super().describe(), asdict(type(self.settings)()))

    def by_users(self, steps: Steps, data: Data) -> Data:
        """Ratings and neighbours belong to users, even where items are counted by baskets."""
        if data.by_baskets and data.encoding.shape.user:
            return data.under(steps, replace(data.encoding.settings, count_by="users"))
        return data

    def value_column(self, data: Data) -> str:
        return value_column(self.name, self.for_lists, data.encoding.shape.rating, data.encoding.weighted)

    def with_baselines(
        self, steps: Steps, tables: Mapping[str, Relation], recipe: Recipe
    ) -> dict[str, Relation]:
        """`tables`, and what `recipe` takes off the ratings."""
        tables = dict(tables)
        for center in filter(None, (recipe.measure_center, recipe.mean_center)):
            tables |= Baseline.of(steps, tables, center).tables()
        return tables

    def ready_to_predict(self, steps: Steps, fitted: Fitted) -> Fitted:
        if not self.for_ratings.averages:
            raise SqlrecError(
                f"{self.name} has aggregation={self.for_ratings.aggregation}, whose scores are not on the "
                "rating scale. Leave it out, or set mean, weighted-mean, mean-centered or baseline."
            )
        if fitted.notes.get("values") != "rating":
            raise SqlrecError(f"{self.name} was built with no ratings. Load some, and run `sqlrec build`.")
        return replace(fitted, tables=self.with_baselines(steps, fitted.tables, self.for_ratings))

    def own_ratings(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        return known_ratings(steps, current(steps, batch), fitted.notes["values"])

    def rating_matrix(
        self, steps: Steps, fitted: Fitted, recipe: Recipe, ratings: Relation, key: str, inner_key: str
    ) -> SparseMatrix:
        """`ratings` as the measure reads them."""
        if recipe.measure_center is None:
            return SparseMatrix(ratings, key, inner_key, "rating")
        deviations = Baseline.of(steps, fitted.tables, recipe.measure_center).deviations(steps, ratings)
        return SparseMatrix(deviations, key, inner_key, "deviation")

    def means(self, steps: Steps, fitted: Fitted, batch: UserBatch, recipe: Recipe) -> Means:
        own = self.own_ratings(steps, fitted, batch)
        baseline = Baseline.of(steps, fitted.tables, recipe.mean_center) if recipe.mean_center else None
        if self.by == "item":
            return Means(steps, recipe, BY_ITEM, own, own, baseline)
        return Means(steps, recipe, BY_USER, fitted["ratings"], own, baseline)

    def predicted(self, means: Means, comparison: Comparison, pairs: Relation) -> Relation:
        if means.recipe.neighborhood == "known":
            return means.predict_from_known(comparison, pairs)
        return means.predict(comparison.nearest(), pairs)

    def require_product(self) -> None:
        if self.for_lists.averages:
            raise SqlrecError(f"{self.name} can be used here only with aggregation=sum or max.")
