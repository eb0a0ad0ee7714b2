"""Nearest neighbours in the graph that users and items project. The formulas are in sql/macros/similarity.sql."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Share, Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.parts import in_parts
from sqlrec.relations import Relation

Similarity = Literal[
    "cosine",
    "support",
    "confidence",
    "lift",
    "jaccard",
    "asymmetric-confidence",
    "asymmetric-cosine",
    "graph",
    "pearson",
    "pearson-baseline",
    "equal",
    "link",
]
CORRELATIONS = ("pearson", "pearson-baseline")
# The others count, whatever the weights are.
ON_WEIGHTS = ("cosine", "asymmetric-cosine", *CORRELATIONS)


@dataclass(frozen=True)
class SimilaritySettings:
    """A measure with nothing left open. What users write is in knn_settings.py, where each is explained."""

    similarity: Similarity = "cosine"
    k: int | None = 100
    threshold: float | None = None
    min_count: int = 1
    shrink: float = 0.0
    overlap_shrink: float = 100.0
    locality: float = 1.0
    alpha: float = 0.5
    from_power: float = 0.6
    to_power: float = 0.25
    degree_power: float = 0.75
    #: Measure from each neighbour to the node, and not from the node.
    reverse: bool = False


class Comparison:
    """The similarities of the nodes in `left` to those in `right`. For Pearson, the weights are deviations.

    `left` is some or all of `right`, unless `peers` is given. That relation holds both keys of each node
    that is on both sides, and its community if only pairs `within_communities` count.
    """

    def __init__(
        self,
        steps: Steps,
        left: SparseMatrix,
        right: SparseMatrix,
        population: Relation,
        settings: SimilaritySettings,
        peers: Relation | None = None,
        within_communities: bool = False,
    ) -> None:
        if settings.similarity not in ON_WEIGHTS:
            left, right = replace(left, weight=None), replace(right, weight=None)
        self.steps, self.population, self.settings, self.peers = steps, population, settings, peers
        self.sizes: list[Relation] = []
        if settings.similarity not in CORRELATIONS:
            sizes = self._sizes(right)
            self.sizes = [self._sizes(left) if peers else sizes, sizes]
        if settings.similarity == "graph":
            damped = steps.table(
                "degree_weighted",
                "neighbors/degree_weighted",
                matrix=left,
                among=right.relation,
                power=settings.degree_power,
            )
            left = replace(left, relation=damped, weight="weight")
        if within_communities:
            inner_keys = steps.table("community_keys", "neighbors/community_keys", matrix=right, peers=peers)
            left, right = (self._by_community(matrix, inner_keys) for matrix in (left, right))
        self.left, self.right = left, right
        #: Whether `nearest` gives `together`, which it does where that is free.
        self.counted = left.weight is None

    def _sizes(self, matrix: SparseMatrix) -> Relation:
        return self.steps.table(
            "sizes", "neighbors/sizes", matrix=matrix, population=self.population, settings=self.settings
        )

    def _by_community(self, matrix: SparseMatrix, inner_keys: Relation) -> SparseMatrix:
        links = self.steps.table(
            "by_community", "neighbors/by_community", matrix=matrix, peers=self.peers, inner_keys=inner_keys
        )
        return replace(matrix, relation=links, inner_key="inner_key")

    def nearest(self, only: Relation | None = None) -> Relation:
        """(left.key, similar_key, rank, score), among the (left.key, similar_key) of `only` if that is given."""
        steps, key = self.steps, self.left.key
        top_k, keep = TopK(self.settings.k, key, "similar_key"), ["together"] if self.counted else []
        if only:
            return _by_pair(
                steps,
                "neighbors",
                self.left,
                only,
                lambda paired: best(steps, self.compared(paired, True), top_k, keep),
            )
        if self.sizes and top_k.k:
            return self._by_product(top_k)

        def work(share: Share) -> Relation:
            return best(steps, self.compared(share(self.left.relation)), top_k, keep)

        return in_parts(steps, "neighbors", self.left, self.right, work)

    def compared(self, links: Relation, paired: bool = False, only: Relation | None = None) -> Relation:
        """(left.key, similar_key, together, score), unranked, for `links`: some of the left side.

        `only` has the (node_key, similar_key) that are wanted, where that is few of them.
        """
        return self.steps.view(
            "compared",
            "neighbors/compared",
            left=replace(self.left, relation=links),
            right=self.right,
            paired=paired,
            only=only,
            sizes=self.sizes,
            peers=self.peers,
            population=self.population,
            settings=self.settings,
        )

    def _by_product(self, top_k: TopK) -> Relation:
        steps = self.steps
        if self.peers:
            selves = steps.columns("selves", self.peers, **{top_k.row: top_k.row, top_k.col: self.right.key})
            top_k = replace(
                top_k,
                excluded=selves,
                divisors=steps.table("divisors", "neighbors/divisors", sizes=self.sizes),
            )
        else:
            top_k = replace(top_k, not_self=True, divisors=self.sizes[0])
        product = Product(self.left, self.right, min_count=self.settings.min_count)
        found = steps.top_k(
            "nearest", product, top_k, "Add up what each pair shares, and keep the most similar."
        )
        reads = {
            "nearest": found,
            "from_sizes": self.sizes[0],
            "to_sizes": self.sizes[1],
            "population": self.population,
        }
        return steps.derived(
            "neighbors",
            "neighbors/scored",
            reads,
            key=top_k.row,
            settings=self.settings,
            counted=self.counted,
        )


def _by_pair(
    steps: Steps, name: str, links: SparseMatrix, pairs: Relation, work: Callable[[Relation], Relation]
) -> Relation:
    """A table of `work` on the links, each repeated for every (links.key, similar_key) of `pairs`."""

    def on_share(share: Share) -> Relation:
        return work(steps.view("paired", "neighbors/paired", matrix=links, pairs=share(pairs)))

    return in_parts(
        steps,
        name,
        SparseMatrix(pairs, links.key, links.key),
        SparseMatrix(links.relation, links.inner_key, links.key),
        on_share,
    )


def best(steps: Steps, candidates: Relation, top_k: TopK, keep: Sequence[str] = ()) -> Relation:
    """`steps.keep_best` as a view."""
    return steps.view(
        "best", "operators/top_k", candidates=candidates, top_k=top_k, keep=list(map(Sql, keep))
    )


def item_links(steps: Steps, data: Data) -> SparseMatrix:
    """What items are compared on.

    Cosine squares a weight, so one user who weighs 5 would count for 25 viewers, and a few busy users would
    decide what is similar. So under `presence`, the weights of types apply to a user's history alone.
    """
    encoding, settings = data.encoding, data.encoding.settings
    links = SparseMatrix(data.interactions, "item_key", "user_key")
    if not (settings.event_weights and settings.weighting == "presence"):
        return replace(links, weight="weight") if encoding.weighted else links
    if not (days := settings.half_life_days):
        return links
    aged = steps.view(
        "by_age", "neighbors/by_age", interactions=data.interactions, facts=encoding.facts, days=days
    )
    return replace(links, relation=aged, weight="weight")


def item_neighbors(steps: Steps, data: Data, settings: SimilaritySettings) -> Relation:
    return nearest(steps, item_links(steps, data), data.population, settings)


def nearest(
    steps: Steps,
    links: SparseMatrix,
    population: Relation,
    settings: SimilaritySettings,
    together: bool = True,
) -> Relation:
    """(links.key, similar_key, rank, score), and together unless that is not wanted."""
    comparison = Comparison(steps, links, links, population, settings)
    neighbors = comparison.nearest()
    return with_together(steps, neighbors, links) if together and not comparison.counted else neighbors


def best_by_size(
    steps: Steps, product: Product, sized: SparseMatrix, population: Relation, settings: SimilaritySettings
) -> Relation:
    """(item_key, similar_key, rank, score), for a `product` of items that has weights of its own.

    Each total is divided by powers of the two items' sizes in `sized`.
    """
    shared = {"population": population, "settings": settings}
    sizes = steps.table("sizes", "neighbors/sizes", matrix=sized, **shared)
    found = steps.top_k(
        "nearest", product, TopK(settings.k, "item_key", "similar_key", not_self=True, divisors=sizes)
    )
    scored = steps.table(
        "neighbors",
        "neighbors/scored",
        nearest=found,
        key=Sql("item_key"),
        from_sizes=sizes,
        to_sizes=sizes,
        counted=False,
        **shared,
    )
    steps.free(found)
    return scored


def with_together(
    steps: Steps,
    neighbors: Relation,
    links: SparseMatrix,
    others: SparseMatrix | None = None,
    few: bool = False,
) -> Relation:
    """Add `together` to (links.key, similar_key, rank, score). `others` has the neighbours' links, if they differ.

    With `few` neighbours beside all who share something, looking each pair up is less work than a product.
    """
    links, others = replace(links, weight=None), replace(others or links, weight=None)
    if few:
        shared = _by_pair(
            steps,
            "shared",
            links,
            neighbors,
            lambda paired: steps.view(
                "shared", "neighbors/shared", left=replace(links, relation=paired), right=others
            ),
        )
    else:
        top_k = TopK(None, links.key, "similar_key", only=neighbors)
        shared = steps.top_k("shared", Product(links, others), top_k, "Count what the neighbours share.")
    return steps.table(
        "counted", "neighbors/with_together", neighbors=neighbors, shared=shared, key=links.key
    )


def among(steps: Steps, relation: Relation, key: str, wanted: Relation) -> Relation:
    """The rows of `relation` whose `key` is in `wanted`."""
    return steps.table("wanted", "neighbors/among", relation=relation, key=Sql(key), wanted=wanted)
