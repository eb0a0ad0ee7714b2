"""What comes next: items that people took up soon after the user's latest ones."""

from dataclasses import dataclass
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.neighbors import SimilaritySettings, best_by_size, with_together
from sqlrec.relations import Relation
from sqlrec.settings import setting

# A second hop goes through this many of each item's successors.
HOP_WIDTH = 30


@dataclass(frozen=True)
class SequenceSettings:
    window: int = setting(5, "How many steps apart two items may be.", low=1, high=50)
    gap_power: float = setting(0.7, "A pair weighs 1 / its gap in steps to this.", low=0, high=5)
    backward: float = setting(0.3, "What a pair weighs in reverse order.", low=0, high=1)
    from_power: float = setting(0.5, "The power of the history item's size.", low=0, high=2)
    to_power: float = setting(0.2, "The power of the candidate's size.", low=0, high=2)
    decay: float = setting(0.6, "A history item weighs this to the power of its steps ago.", low=0.01, high=1)
    k: int = setting(200, "How many successors to keep.", low=1, high=1_000_000)


def successors(steps: Steps, data: Data, settings: SequenceSettings, stride: int = 1) -> Relation:
    """(item_key, similar_key, rank, score), from one user in `stride`."""
    # A basket has no order inside it, so users are followed even where baskets are counted.
    pairs, heavy = data.interactions, None
    if data.by_baskets:
        pairs, heavy = data.everyone.history, data.crawlers
    return _within_window(steps, data, settings, pairs=pairs, heavy=heavy, stride=stride)


def next_steps(steps: Steps, data: Data, k: int, days: float | None, stride: int = 1) -> Relation:
    """The same for the very next step. Going back to an item is a step too, and a step counts half after `days`."""
    visits = steps.view(
        "visits",
        "models/sequence/visits",
        events=data.encoding.in_effect(steps, data.source.events, data.encoding.types),
        users=data.everyone.users,
        items=data.items,
        interactions=data.interactions,
    )
    settings = SequenceSettings(window=1, backward=0, k=k)
    return _within_window(steps, data, settings, days, pairs=visits, heavy=None, stride=stride)


def _within_window(
    steps: Steps, data: Data, settings: SequenceSettings, days: float | None = None, **followed: Any
) -> Relation:
    places = steps.table(
        "places",
        "models/sequence/places",
        window=settings.window,
        days=days,
        facts=data.encoding.facts,
        **followed,
    )
    gaps = [(gap, gap**-settings.gap_power) for gap in range(1, settings.window + 1)]
    gaps += [(-gap, weight * settings.backward) for gap, weight in gaps if settings.backward]
    reach = steps.view("reach", "models/sequence/reach", places=places, gaps=gaps)
    measure = SimilaritySettings(
        "graph", settings.k, from_power=settings.from_power, to_power=settings.to_power
    )
    product = Product(
        SparseMatrix(reach, "item_key", "place", "weight"),
        SparseMatrix(places, "item_key", "place", "weight"),
    )
    sized = SparseMatrix(places, "item_key", "place", "weight" if days else None)
    scored = best_by_size(steps, product, sized, data.population, measure)
    steps.free(places)
    return scored


def second_hop(steps: Steps, first: Relation, k: int) -> Relation:
    """(item_key, similar_key, score): the successors of successors, each item's best scoring 1."""
    leading = steps.table("leading", "models/sequence/leading", successors=first, width=HOP_WIDTH)
    product = Product(
        SparseMatrix(leading, "item_key", "similar_key", "score"),
        SparseMatrix(leading, "similar_key", "item_key", "score"),
    )
    top_k = TopK(k, "item_key", "similar_key", not_self=True)
    reached = steps.top_k(
        "reached", product, top_k, "Follow two links in a row, and keep the strongest paths."
    )
    return steps.view("onward", "models/sequence/onward", reached=reached)


class Sequence(Model):
    Settings = SequenceSettings
    settings: SequenceSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        if not (data.encoding.shape.time and data.encoding.shape.user):
            raise SqlrecError(
                f"{self.name} needs events with users and times. Name them with --user-column and --time-column."
            )
        return Fitted({"successors": successors(steps, data, self.settings)})

    def product(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Product:
        latest = steps.view(
            "latest", "models/sequence/latest", history=batch.history, decay=self.settings.decay
        )
        return Product(
            SparseMatrix(latest, "user_key", "item_key", "weight"),
            SparseMatrix(fitted["successors"], "similar_key", "item_key", "score"),
        )

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        return with_together(steps, fitted["successors"], data.item_users)


MODEL = Sequence
