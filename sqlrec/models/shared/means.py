"""The aggregations that are means of neighbours' ratings. They need several sums, so they are no product."""

from copy import copy
from dataclasses import dataclass, replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import SparseMatrix, TopK
from sqlrec.execution.steps import Share, Steps
from sqlrec.models.shared.baseline import Baseline
from sqlrec.models.shared.knn_settings import Recipe
from sqlrec.pipeline.neighbors import Comparison, among, best
from sqlrec.pipeline.parts import in_parts
from sqlrec.relations import Relation

FEW_OF_THE_TERMS = 0.05


@dataclass(frozen=True)
class By:
    """Column names: what has neighbours, the other half of a pair, and a neighbour's key among the ratings."""

    node: Sql
    other: Sql
    peer: Sql


BY_ITEM = By(Sql("item_key"), Sql("user_key"), Sql("item_key"))
BY_USER = By(Sql("user_key"), Sql("item_key"), Sql("peer_key"))


def every_pair(comparison: Comparison, wanted: Relation | None = None) -> Relation:
    """All of its similarities, to those on the right side whose keys are in `wanted`."""
    steps, left, right, narrowed = comparison.steps, comparison.left, comparison.right, copy(comparison)
    if wanted:
        narrowed.right = replace(right, relation=among(steps, right.relation, right.key, wanted))
    return in_parts(
        steps, "compared", left, narrowed.right, lambda share: narrowed.compared(share(left.relation))
    )


class Means:
    def __init__(
        self,
        steps: Steps,
        recipe: Recipe,
        by: By,
        ratings: Relation,
        own: Relation,
        baseline: Baseline | None,
    ) -> None:
        """`ratings` are the ones to average, and `own` are those of the users who are asking."""
        self.steps, self.recipe, self.by, self.own, self.baseline = steps, recipe, by, own, baseline
        self.ratings = baseline.deviations(steps, ratings) if baseline else ratings
        self.value = Sql("deviation" if baseline else "rating")
        #: Whether the neighbours are all candidates, of which each pair takes the k nearest that have a rating.
        self.from_known = recipe.neighborhood == "known"

    def rank(self, neighbors: Relation, top_k: TopK) -> Relation:
        left, right = (
            SparseMatrix(neighbors, self.by.node, "similar_key"),
            SparseMatrix(self.ratings, self.by.other, self.by.peer),
        )
        if self.by == BY_ITEM:
            left, right = right, left

        def work(share: Share) -> Relation:
            near, ratings = (
                (neighbors, share(self.ratings)) if self.by == BY_ITEM else (share(neighbors), self.ratings)
            )
            means = self._averaged(self._evidence(near, ratings=ratings), near, for_lists=True)
            return best(self.steps, self._scores(means, "score"), top_k)

        return in_parts(self.steps, "ranked", left, right, work)

    def predict(self, neighbors: Relation, pairs: Relation) -> Relation:
        """From a neighbourhood that is the same for all of a node's pairs."""
        return self._scores(
            self._averaged(self._evidence(neighbors, asked=self._asked(pairs)), neighbors), "prediction"
        )

    def predict_from_known(self, comparison: Comparison, pairs: Relation) -> Relation:
        """From the k nearest among those who have a rating to offer, so the neighbours differ for each pair."""
        is_narrow = self._wants_few(comparison, pairs)

        def work(share: Share) -> Relation:
            asked = self._asked(share(pairs))
            compared = comparison.compared(share(comparison.left.relation), only=asked if is_narrow else None)
            return self._averaged(self._evidence(compared, asked=asked), None)

        return self._scores(
            in_parts(self.steps, "means", comparison.left, comparison.right, work), "prediction"
        )

    def _wants_few(self, comparison: Comparison, pairs: Relation) -> bool:
        """Whether `pairs` need so few of the similarities that picking those out costs less than it saves."""
        by = self.by
        wanted, every = (
            self.steps.terms(left, right)
            for left, right in (
                (SparseMatrix(pairs, by.node, by.other), SparseMatrix(self.ratings, by.peer, by.other)),
                (comparison.left, comparison.right),
            )
        )
        return wanted is None or every is None or (wanted < FEW_OF_THE_TERMS * every)

    def contributions(self, neighbors: Relation, pairs: Relation, peers: Relation | None = None) -> Relation:
        evidence = self._evidence(neighbors, asked=self._asked(pairs))
        return self.steps.view(
            "contributions",
            "models/shared/ratings/contributions",
            evidence=evidence,
            means=self._with_expected(self._averaged(evidence, neighbors, for_lists=True)),
            peers=peers,
            aggregation=self.recipe.aggregation,
            centered=self.baseline is not None,
        )

    def _asked(self, pairs: Relation) -> Relation:
        return self.steps.view(
            "asked",
            "models/shared/ratings/asked",
            by=self.by,
            pairs=pairs,
            ratings=self.ratings,
            value=self.value,
        )

    def _evidence(
        self, neighbors: Relation, ratings: Relation | None = None, asked: Relation | None = None
    ) -> Relation:
        return self.steps.view(
            "evidence",
            "models/shared/ratings/evidence",
            by=self.by,
            neighbors=neighbors,
            ratings=ratings,
            asked=asked,
            value=self.value,
            k=self.recipe.measure.k if self.from_known else None,
        )

    def _averaged(self, evidence: Relation, neighbors: Relation | None, for_lists: bool = False) -> Relation:
        return self.steps.view(
            "averaged",
            "models/shared/ratings/averaged",
            by=self.by,
            evidence=evidence,
            neighbors=neighbors if self.recipe.aggregation == "mean" and not self.from_known else None,
            aggregation=self.recipe.aggregation,
            damping=self.recipe.damping,
            for_lists=for_lists,
        )

    def _with_expected(self, means: Relation) -> Relation:
        return self.baseline.expected(self.steps, means, self.own) if self.baseline else means

    def _scores(self, means: Relation, name: str) -> Relation:
        score = {name: "expected + average" if self.baseline else "average"}
        return self.steps.columns(
            "scores", self._with_expected(means), user_key="user_key", item_key="item_key", **score
        )
