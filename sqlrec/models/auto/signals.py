"""From data to signals: the items' features, and every kind of link between two items."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto import descriptions
from sqlrec.models.auto.own_signals import links_of
from sqlrec.models.auto.settings import (
    LINK_FEATURES,
    TERMS,
    TRENDS,
    AutoSettings,
)
from sqlrec.models.ease import EaseSettings, ease_weights, graph_neighbors, sampling_stride
from sqlrec.models.sequence import SequenceSettings, next_steps, second_hop, successors
from sqlrec.pipeline.baskets import recently_together
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.neighbors import SimilaritySettings
from sqlrec.relations import Relation

NEIGHBORS = 100
MOST_LINKS = 3_000_000
# Beyond one item for this many interactions, the rest have too few users to be worth a solve.
INTERACTIONS_PER_EASE_ITEM = 10
LEAST_EASE_ITEMS = 3_000
NEXT_NEIGHBORS = 40
ONWARD_NEIGHBORS = 60
WALK_NEIGHBORS = 80
TRENDING_ITEMS = 200
#: This many of the items that are most used now each have links from this many others.
LATELY_ITEMS, LATELY_NEIGHBORS = 500, 600
SEQUENCE_INTERACTIONS = 3_000_000
# What follows an item, and what goes with it, change this many times more slowly than a trend.
NEXT_PER_TREND = 16
EASE_PER_TREND = 5

Tables = dict[str, Relation]


@dataclass(frozen=True)
class Signals:
    """What a blend is made from."""

    item_features: Relation
    #: Each signal between items: (item_key, similar_key, score), in its own units.
    links: Tables
    #: Those of the other routes, which scoring reads as they are.
    tables: Tables = field(default_factory=dict)


def fit_signals(
    steps: Steps,
    data: Data,
    settings: AutoSettings,
    names: Iterable[str],
    resolve: Callable[..., Model],
) -> Signals:
    """Those that the terms in `names` read."""
    signals = {TERMS[name].signal for name in names}
    days = settings.trend_days
    item_features = steps.table(
        "item_features",
        "models/auto/item_features",
        items=data.items,
        interactions=data.interactions,
        facts=data.encoding.facts,
        trends={name: days * multiple for name, multiple in TRENDS.items()} if days else {},
        repurchase="repeats" in signals or "repurchase" in settings.boosts | settings.cart_boosts,
    )
    boosts = settings.boosts | settings.repeat_boosts | settings.cart_boosts
    by_links = [signal for feature, signal in LINK_FEATURES.items() if feature in boosts]
    found = _item_signals(
        steps, data, settings, {*signals, *by_links, *(["graph"] if by_links else [])}, resolve
    )
    if "lately" in signals:
        found["lately"] = _lately(steps.within("lately"), data, settings, item_features)
    links = in_units(steps, found, data.items)
    for table in found.values():
        steps.free(table)
    if by_links:
        item_features = steps.table(
            "link_features",
            "models/auto/link_features",
            item_features=item_features,
            items=data.items,
            graph=links["graph"],
            ease=links.get("ease"),
        )
    for name in set(links) - signals:
        steps.free(links.pop(name))
    tables = {}
    if signals & {"similar_users", "friends"}:
        pairs = data.everyone.history if data.by_baskets else data.interactions
        tables["user_item_weights"] = steps.table(
            "user_item_weights", "models/auto/user_item_weights", pairs=pairs, item_features=item_features
        )
        tables["users"] = data.everyone.users
    if "trending" in signals:
        tables["popular_items"] = steps.table(
            "popular_items", "models/auto/trending", item_features=item_features, length=TRENDING_ITEMS
        )
    return Signals(item_features, links, tables)


def in_units(steps: Steps, found: Tables, items: Relation) -> Tables:
    return {
        name: steps.within(name).table("links", "models/auto/unit", signal=signal, items=items)
        for name, signal in found.items()
    }


def _item_signals(
    steps: Steps, data: Data, settings: AutoSettings, signals: Collection[str], resolve: Callable[..., Model]
) -> Tables:
    """Each is (item_key, similar_key, score)."""
    measure = SimilaritySettings(
        "graph",
        NEIGHBORS,
        from_power=settings.graph_from_power,
        to_power=settings.graph_to_power,
        degree_power=settings.degree_power,
    )
    found = {}
    if {"graph", "ease", "walk"} & set(signals):
        found["graph"] = graph_neighbors(steps.within("graph"), data, measure)
    if "walk" in signals:
        found["walk"] = second_hop(steps.within("walk"), found["graph"], WALK_NEIGHBORS)
    # Small catalogues can afford more links for each item.
    wide = min(max(MOST_LINKS // (steps.known_count(data.items) or MOST_LINKS), NEIGHBORS), 3 * NEIGHBORS)
    if "together" in signals:
        days = settings.trend_days and settings.trend_days * TRENDS["long_trend"]
        found["together"] = recently_together(steps.within("together"), data, replace(measure, k=wide), days)
    if "ease" in signals:
        worthwhile = max(steps.count(data.interactions) // INTERACTIONS_PER_EASE_ITEM, LEAST_EASE_ITEMS)
        ease = EaseSettings(
            settings.ease_ridge,
            settings.ease_dropout,
            settings.ease_degree_power,
            settings.ease_popularity_power,
            k=wide,
            max_items=min(worthwhile, EaseSettings.max_items),
        )
        found["ease"] = ease_weights(
            steps.within("ease"), _freshened(steps, data, settings), ease, found["graph"]
        )
    stride = 1
    if {"sequence", "onward", "next"} & set(signals):
        stride = sampling_stride(steps, data.interactions, SEQUENCE_INTERACTIONS)
    if "next" in signals:
        days = settings.trend_days and settings.trend_days * NEXT_PER_TREND
        found["next"] = next_steps(steps.within("next"), data, NEXT_NEIGHBORS, days, stride)
    if "sequence" in signals or "onward" in signals:
        sequence = SequenceSettings(
            settings.sequence_window, backward=settings.sequence_backward, k=NEIGHBORS
        )
        found["sequence"] = successors(steps.within("sequence"), data, sequence, stride)
    if "onward" in signals:
        found["onward"] = second_hop(steps.within("onward"), found["sequence"], ONWARD_NEIGHBORS)
    found |= descriptions.links(steps, data.source, data.items, signals, resolve)
    for signal, name in settings.own_signals.items():
        if signal in signals:
            found[signal] = links_of(steps.within(signal), resolve(name), data, NEIGHBORS)
    if "repeats" in signals:
        found["repeats"] = steps.view("itself", "models/auto/itself", items=data.items)
    for name in [name for name in found if name not in signals]:
        steps.free(found.pop(name))
    return found


def _lately(steps: Steps, data: Data, settings: AutoSettings, item_features: Relation) -> Relation:
    """The best links are kept for each item that they lead to. A new item is among nobody's nearest yet."""
    shared = {"interactions": data.interactions, "settings": settings}
    taken = steps.table(
        "taken",
        "models/auto/lately",
        item_features=item_features,
        facts=data.encoding.facts,
        days=settings.trend_days,
        length=LATELY_ITEMS,
        degree_power=settings.degree_power,
        **shared,
    )
    had = steps.view("had", "models/auto/by_rarity", items=data.items, **shared)
    product = Product(
        SparseMatrix(taken, "item_key", "user_key", "weight"),
        SparseMatrix(had, "item_key", "user_key", "weight"),
    )
    links = steps.top_k("lately", product, TopK(LATELY_NEIGHBORS, "similar_key", "item_key", not_self=True))
    steps.free(taken)
    return links


def _freshened(steps: Steps, data: Data, settings: AutoSettings) -> Data:
    """Only on logs of baskets did this gain on validation."""
    if not (settings.trend_days and data.encoding.shape.basket):
        return data
    params = {"interactions": data.interactions, "facts": data.encoding.facts}
    days = settings.trend_days * EASE_PER_TREND
    return replace(data, interactions=steps.view("freshened", "models/auto/freshened", days=days, **params))
