"""Item-based neighbours: score an item by its similarity to the user's own.

Deshpande and Karypis (2004) for lists; Koren (2010) for ratings.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

from sqlrec.execution.derived import derivation_of
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared.baseline import known_ratings
from sqlrec.models.shared.knn import Knn
from sqlrec.models.shared.knn_settings import KnnSettings, Recipe
from sqlrec.models.shared.means import every_pair
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.pipeline.neighbors import (
    Comparison,
    SimilaritySettings,
    among,
    item_neighbors,
    nearest,
    with_together,
)
from sqlrec.relations import Relation

ASYMMETRIC = ("confidence", "asymmetric-confidence", "asymmetric-cosine", "graph")
# In front of the tables that the neighbours are worked out from, where they are a view.
UNSCORED = "unscored_"


@dataclass(frozen=True)
class ItemKnnSettings(KnnSettings):
    pass


class ItemKnn(Knn):
    Settings: ClassVar[type] = ItemKnnSettings
    by = "item"

    def fit(self, steps: Steps, data: Data) -> Fitted:
        recipe, values, fitted = self.for_lists, self.value_column(data), Fitted()
        if recipe.needs_ratings or (values == "rating" and self.for_ratings.averages):
            # Only the ratings are kept for `predict`, which works out the few similarities that it needs.
            rated = self.by_users(steps, data)
            tables = {
                "ratings": known_ratings(steps, rated.opinions, values),
                "population": rated.population,
            }
            fitted = Fitted(self.with_baselines(steps, tables, recipe), {"values": values})
        neighbors = self._neighbors(steps, fitted, data, recipe.measure)
        # A correlation that is kept may be negative, and larger in size than the best.
        scale = steps.scale("scale", neighbors, "score", ranked=not recipe.needs_ratings)
        own = {"neighbors": neighbors, "scale": scale}
        if derivation := derivation_of(neighbors):
            own |= {UNSCORED + name: table for name, table in derivation.tables.items()}
        return replace(fitted, tables=fitted.tables | own)

    def _neighbors(self, steps: Steps, fitted: Fitted, data: Data, measure: SimilaritySettings) -> Relation:
        if not self.for_lists.needs_ratings:
            return item_neighbors(steps, data, measure)
        neighbors = self._comparison(steps, fitted, replace(self.for_lists, measure=measure)).nearest()
        return with_together(steps, neighbors, data.item_users)

    def _comparison(
        self, steps: Steps, fitted: Fitted, recipe: Recipe, pairs: Relation | None = None
    ) -> Comparison:
        links = self.rating_matrix(steps, fitted, recipe, fitted["ratings"], "item_key", "user_key")
        wanted = replace(links, relation=among(steps, links.relation, "item_key", pairs)) if pairs else links
        return Comparison(steps, wanted, links, fitted["population"], recipe.measure)

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        self.require_product()
        neighbors = SparseMatrix(self._within_reach(steps, fitted, batch), "similar_key", "item_key", "score")
        reduce = self.for_lists.aggregation
        return Product(batch.matrix(), neighbors, "max" if reduce == "max" else "sum", scale=fitted["scale"])

    def _within_reach(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        """The neighbours. For one question, DuckDB would score far more of the view than the history needs."""
        neighbors = fitted["neighbors"]
        reads = {
            name.removeprefix(UNSCORED): table
            for name, table in fitted.tables.items()
            if name.startswith(UNSCORED)
        }
        # While it is still a derivation, the plans know how to read it.
        if derivation_of(neighbors) or not reads:
            return neighbors
        reads["nearest"] = among(steps, reads["nearest"], "item_key", batch.history)
        return steps.derived(
            "neighbors",
            "neighbors/scored",
            reads,
            "item_key",
            settings=self.for_lists.measure,
            counted=False,
        )

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        if not self.for_lists.averages:
            return super().rank(steps, fitted, batch, top_k)
        return self.means(steps, fitted, batch, self.for_lists).rank(
            self._to_average(steps, fitted, batch), top_k
        )

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        if not self.for_lists.averages:
            return super().contributions(steps, fitted, batch, pairs, top_k)
        neighbors = self._to_average(steps, fitted, batch)
        return self.means(steps, fitted, batch, self.for_lists).contributions(neighbors, pairs)

    @property
    def terms_are_causes(self) -> bool:
        return not self.for_lists.averages

    def _to_average(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        if self.for_lists.neighborhood == "known":
            return every_pair(self._comparison(steps, fitted, self.for_lists), batch.seen)
        return fitted["neighbors"]

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        measure = self.for_lists.measure
        if measure.reverse and measure.similarity in ASYMMETRIC:
            return self._neighbors(steps, fitted, data, replace(measure, reverse=False))
        if self.events.weighting == "rating" and not self.for_lists.needs_ratings:
            # The textbook measure compares whole columns of ratings, though lists rest on the likes alone.
            whole = SparseMatrix(data.opinions, "item_key", "user_key", "weight")
            neighbors = nearest(steps, whole, data.population, measure, together=False)
            return with_together(steps, neighbors, data.item_users)
        return fitted["neighbors"]

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        fitted, recipe = self.ready_to_predict(steps, fitted), self.for_ratings
        means = self.means(steps, fitted, batch, recipe)
        return self.predicted(means, self._comparison(steps, fitted, recipe, pairs), pairs)


MODEL = ItemKnn
