"""EASE (Steck 2019): predict each item from all the others by ridge regression.

The defaults add the degree normalisation of Park, Yoon, Kim and Lee, "Why is Normalization Necessary
for Linear Recommenders?" (2025).
"""

import math
from dataclasses import dataclass
from typing import Any

from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.neighbors import SimilaritySettings, nearest, with_together
from sqlrec.relations import Relation
from sqlrec.settings import setting

# Each block that is being solved holds a few dense matrices.
MOST_BLOCKS_AT_ONCE = 4
# From a warehouse. A pair takes about 30 bytes here. Past the most, users are sampled.
MOST_PAIRS_TO_FETCH = 100_000_000
TERMS_PER_FETCH = 4_000_000


@dataclass(frozen=True)
class EaseSettings:
    ridge: float = setting(22.0, "Holds back every weight, and most those of rare items.", low=0.001)
    dropout: float = setting(3.0, "More ridge for each item: this many times its own count.", low=0, high=100)
    degree_power: float = setting(0.35, "A user weighs 1 / their number of items to this.", low=0, high=2)
    popularity_power: float = setting(0.2, "Favours candidates rarer than the history item.", low=0, high=1)
    k: int = setting(300, "How many weights to keep for each item, by size.", low=1, high=20_000)
    block_size: int = setting(1_500, "The most items that are solved together.", low=2, high=5_000)
    max_items: int = setting(60_000, "Only this many of the most used items get weights.", low=2)
    max_interactions: int = setting(6_000_000, "Past this, learn from a sample of the users.", low=1)


def graph_neighbors(steps: Steps, data: Data, settings: SimilaritySettings) -> Relation:
    links = SparseMatrix(data.interactions, "item_key", "user_key")
    return nearest(steps, links, data.population, settings, together=False)


def sampling_stride(steps: Steps, interactions: Relation, most: int) -> int:
    """Taking one user in this many leaves about `most` interactions, or fewer."""
    return math.ceil((steps.known_count(interactions) or 1) / most)


def _entries(steps: Steps, data: Data, settings: EaseSettings, stride: int) -> dict[str, Any]:
    return steps.arrays(
        "models/ease/entries", interactions=data.interactions, settings=settings, stride=stride
    )


def _pair_sums(steps: Steps, data: Data, settings: EaseSettings, stride: int) -> dict[str, Any]:
    """X'X, which says nothing of who had what, so that no event leaves the warehouse."""
    import numpy as np

    with steps.temporary():
        while True:
            params = {"interactions": data.interactions, "settings": settings, "stride": stride}
            matrix = SparseMatrix(
                steps.table("entries", "models/ease/entries", **params), "item_key", "user_key"
            )
            # Only one half of the symmetric matrix is summed.
            terms = (steps.terms(matrix, matrix) or 0) / 2
            if min(terms, min(steps.count(data.items), settings.max_items) ** 2 / 2) <= MOST_PAIRS_TO_FETCH:
                break
            stride = math.ceil(stride * terms / MOST_PAIRS_TO_FETCH)
        parts = math.ceil(terms / TERMS_PER_FETCH) or 1
        found = [
            steps.arrays("models/ease/pair_sums", entries=matrix.relation, part=part, parts=parts)
            for part in range(parts)
        ]
    return {name: np.concatenate([each.pop(name) for each in found]) for name in list(found[0])}


def ease_weights(steps: Steps, data: Data, settings: EaseSettings, graph: Relation) -> Relation:
    """(item_key, similar_key, score). `graph` says which items belong in one block."""
    from sqlrec.models.ease.ridge import solve

    stride = sampling_stride(steps, data.interactions, settings.max_interactions)
    weights = solve(
        (_entries if steps.can.library_calls else _pair_sums)(steps, data, settings, stride),
        steps.arrays("models/ease/nearby", graph=graph, max_items=settings.max_items),
        ridge=settings.ridge,
        dropout=settings.dropout,
        block_size=settings.block_size,
        k=settings.k,
        threads=min(steps.threads(), MOST_BLOCKS_AT_ONCE),
    )
    solved = steps.upload("solved", weights)
    del weights
    scaled = steps.table("ease", "models/ease/weights", solved=solved, items=data.items, settings=settings)
    steps.free(solved)
    return scaled


class Ease(Model):
    Settings = EaseSettings
    settings: EaseSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        graph = graph_neighbors(steps.within("graph"), data, SimilaritySettings(similarity="graph"))
        weights = ease_weights(steps, data, self.settings, graph)
        steps.free(graph)
        return Fitted({"weights": weights})

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        return Product(batch.matrix(), SparseMatrix(fitted["weights"], "similar_key", "item_key", "score"))

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        positive = steps.view("positive", "models/ease/positive", weights=fitted["weights"])
        best = steps.keep_best("similar", positive, TopK(None, "item_key", "similar_key"))
        return with_together(steps, best, SparseMatrix(data.interactions, "item_key", "user_key"))


MODEL = Ease
