"""From data to signals, from signals to one blend, and from the blend to scores."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto import descriptions
from sqlrec.models.auto.own_signals import links_of
from sqlrec.models.auto.settings import (
    LINK_FEATURES,
    OTHER_SIGNALS,
    TERMS,
    TRENDS,
    USUAL_LATEST_DECAY,
    USUAL_RECENT_DECAY,
    VIEWS,
    AutoSettings,
)
from sqlrec.models.ease import EaseSettings, ease_weights, graph_neighbors, sampling_stride
from sqlrec.models.sequence import SequenceSettings, next_steps, second_hop, successors
from sqlrec.pipeline.baskets import recently_together
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.neighbors import SimilaritySettings
from sqlrec.pipeline.parts import Share, in_shares
from sqlrec.pipeline.source import Source

NEIGHBORS = 100
MOST_LINKS = 3_000_000
# While it is joined to the other signals.
BYTES_PER_LINK = 50
# Beyond one item for this many interactions, the rest have too few users to be worth a solve.
INTERACTIONS_PER_EASE_ITEM = 10
LEAST_EASE_ITEMS = 3_000
NEXT_NEIGHBORS = 40
ONWARD_NEIGHBORS = 60
WALK_NEIGHBORS = 80
SIMILAR_USERS = 60
TRENDING_ITEMS = 200
SEQUENCE_INTERACTIONS = 3_000_000
# A habit fades this many times more slowly than a trend.
HABIT_PER_TREND = 8
# What follows an item, and what goes with it, change this many times more slowly than a trend.
NEXT_PER_TREND = 16
EASE_PER_TREND = 5
# Beside a basket that a customer is filling, all that they had before weighs this much.
EARLIER_SHARE = 0.5
# That basket also goes through the blend for carts, with this weight.
VISIT_WEIGHT = 3.0

Tables = dict[str, Sql]


def fit_signals(
    steps: Steps, data: Data, settings: AutoSettings, names: Iterable[str], resolve: Callable[..., Model]
) -> Tables:
    """The tables that the terms in `names` read: item_features and links, and those of the other routes."""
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
    units = _in_units(steps, found, data.items)
    if by_links:
        item_features = steps.table(
            "link_features",
            "models/auto/link_features",
            item_features=item_features,
            items=data.items,
            graph=units["graph"],
            ease=units.get("ease"),
        )
    links = _side_by_side(steps, {name: units[name] for name in units if name in signals}, item_features)
    tables = {"item_features": item_features, "links": links}
    for table in found.values():
        steps.free(table)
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
    return tables


def _in_units(steps: Steps, found: Tables, items: Sql) -> Tables:
    return {
        name: steps.view("unit", "models/auto/unit", signal=table, items=items)
        for name, table in found.items()
    }


def _side_by_side(steps: Steps, units: Tables, item_features: Sql) -> Sql:
    def size() -> float:
        return BYTES_PER_LINK * sum(map(steps.count, units.values()))

    def select(share: Share) -> Sql:
        signals = [(Sql(name), share(unit)) for name, unit in units.items()]
        return steps.render("models/auto/links", signals=signals, item_features=item_features)

    with in_shares(steps, "links", "item_key", size, select) as links:
        return steps.add_table("links", links)


def _item_signals(
    steps: Steps, data: Data, settings: AutoSettings, signals: Collection[str], resolve: Callable[..., Model]
) -> Tables:
    """Each is (item_key, similar_key, score)."""
    measure = SimilaritySettings(
        "graph",
        NEIGHBORS,
        from_power=settings.graph_from_power,
        to_power=settings.graph_to_power,
        degree_power=settings.graph_degree_power,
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


def _freshened(steps: Steps, data: Data, settings: AutoSettings) -> Data:
    """Only on logs of baskets did this gain on validation."""
    if not (settings.trend_days and data.encoding.shape.basket):
        return data
    params = {"interactions": data.interactions, "facts": data.encoding.facts}
    days = settings.trend_days * EASE_PER_TREND
    return replace(data, interactions=steps.view("freshened", "models/auto/freshened", days=days, **params))


def views_of(names: Iterable[str]) -> list[Sql]:
    """The views of the history that these terms read."""
    used = {TERMS[name].view for name in names if name not in OTHER_SIGNALS}
    return [Sql(view) for view in VIEWS if view in used]


def stored_views(names: Iterable[str]) -> list[Sql]:
    """The views that are columns of the histories. The others follow from `all`."""
    return [Sql("all"), *(view for view in views_of(names) if view in ("latest", "recent", "frequent"))]


def blend(steps: Steps, signals: Tables, settings: AutoSettings) -> Tables:
    """The tables that scoring reads."""

    def boosts_by(name: str, powers: Mapping[str, float]) -> Sql:
        listed = [(Sql(feature), power) for feature, power in sorted(powers.items())]
        return steps.table(name, "models/auto/boosts", item_features=signals["item_features"], boosts=listed)

    boosts = boosts_by("boosts", settings.boosts)
    has_repeats = settings.repeat_boosts and any(TERMS[name].signal == "repeats" for name in settings.weights)
    of_repeats = boosts_by("repeat_boosts", settings.repeat_boosts) if has_repeats else None
    kept = {name: table for name, table in signals.items() if name not in ("links", "item_features")}
    return kept | {
        "boosts": boosts,
        "blended": _blended(steps, signals["links"], boosts, settings.weights, of_repeats),
    }


def _blended(
    steps: Steps, links: Sql, boosts: Sql, weights: Mapping[str, float], repeat_boosts: Sql | None = None
) -> Sql:
    terms = [(TERMS[name], weight) for name, weight in sorted(weights.items()) if name not in OTHER_SIGNALS]
    by_view = [(view, [each for each in terms if each[0].view == view]) for view in views_of(weights)]
    return steps.table(
        "blended",
        "models/auto/blended",
        links=links,
        boosts=boosts,
        repeat_boosts=repeat_boosts,
        by_view=by_view,
    )


def with_late_items(
    steps: Steps,
    tables: Tables,
    settings: AutoSettings,
    source: Source,
    items: Sql,
    resolve: Callable[..., Model],
) -> Tables:
    """The blend, with the links that descriptions give to the items that were loaded after the fit."""
    last_key = steps.count(tables["boosts"])
    if steps.count(items) == last_key:
        return {}
    signals = descriptions.usable(steps, source, resolve)
    weights = {name: weight for name, weight in settings.weights.items() if TERMS[name].signal in signals}
    if not weights:
        return {}
    boosts = steps.table(
        "boosts", "models/auto/late_boosts", boosts=tables["boosts"], items=items, last_key=last_key
    )
    found = descriptions.links(steps, source, items, {TERMS[name].signal for name in weights}, resolve)
    described = _blended(steps, _side_by_side(steps, _in_units(steps, found, items), boosts), boosts, weights)
    params = {"blended": tables["blended"], "described": described, "last_key": last_key}
    return {"blended": steps.table("with_late_items", "models/auto/with_late_items", **params)}


@dataclass(frozen=True)
class UserFeatures:
    """What the blend knows about a batch of users."""

    #: (user_key, item_key, and a weight for each view)
    histories: Sql
    #: For similar_users and friends: (user_key, similar_key, score)
    people: list[tuple[Sql, Sql]]
    #: Whether every item weighs 1, so that `histories` has no weights.
    plain: bool = False
    #: Whether `histories` tells a visit from what came before it.
    has_visits: bool = False
    #: (user_key, item_key, weight): what known users are looking at now.
    visits: Sql | None = None


def user_features_of(
    steps: Steps, tables: Tables, settings: AutoSettings, names: Collection[str], batch: UserBatch
) -> UserFeatures:
    has_habits = "repeats_habit" in names
    histories = (steps.view if has_habits else steps.table)(
        "histories",
        "models/auto/views",
        history=batch.history,
        views=stored_views(names),
        latest_decay=settings.latest_decay or USUAL_LATEST_DECAY,
        recent_decay=settings.recent_decay or USUAL_RECENT_DECAY,
        habit_days=settings.trend_days and settings.trend_days * HABIT_PER_TREND,
        earlier_share=EARLIER_SHARE if _has_visits(settings, batch) else None,
        facts=batch.encoding.facts,
    )
    if has_habits:
        histories = steps.table(
            "habits",
            "models/auto/habits",
            histories=histories,
            history=batch.history,
            days=settings.trend_days,
        )
    people = []
    if "similar_users" in names:
        likeness = Product(
            SparseMatrix(histories, "user_key", "item_key", "as_all"),
            SparseMatrix(tables["user_item_weights"], "user_key", "item_key", "likeness"),
        )
        top_k = TopK(SIMILAR_USERS, "user_key", "similar_key", not_self=True)
        people.append((Sql("similar_users"), steps.top_k("similar_users", likeness, top_k)))
    if "friends" in names and batch.follows:
        links = steps.view("links", "models/user_knn/links", follows=batch.follows, links="directed")
        friends = steps.view(
            "friends", "models/auto/friends", links=links, followers=batch.users, users=tables["users"]
        )
        people.append((Sql("friends"), friends))
    return UserFeatures(histories, people, has_visits=_has_visits(settings, batch))


def _has_visits(settings: AutoSettings, batch: UserBatch) -> bool:
    """Where people fill baskets, validation on their next weeks says nothing of what a visit's items weigh."""
    return bool(settings.cart_weights and batch.encoding.shape.time and not batch.is_cart)


def features_for_scoring(
    steps: Steps, tables: Tables, settings: AutoSettings, batch: UserBatch
) -> UserFeatures:
    """Where scores have one route, a history's length changes no rank. Leaving it out spares a large table."""
    others = set(settings.weights) & set(OTHER_SIGNALS)
    is_weighted = batch.encoding.weighted or settings.funnel or _has_visits(settings, batch)
    if views_of(settings.weights) == ["all"] and not (others or is_weighted):
        return UserFeatures(batch.history, [], plain=True)
    features = user_features_of(steps, tables, settings, settings.weights, batch)
    if not _has_visits(settings, batch) or "friends" in settings.weights:
        return features
    visits = steps.view("visits", "models/auto/visits", histories=features.histories, weight=VISIT_WEIGHT)
    # A build has none, and need not read a second blend.
    return features if steps.known_count(visits) == 0 else replace(features, visits=visits)


def blend_product(
    steps: Steps, tables: Tables, settings: AutoSettings, user_features: UserFeatures
) -> Product:
    weights = settings.weights
    sources = steps.view(
        "sources",
        "models/auto/sources",
        histories=user_features.histories,
        plain=user_features.plain,
        views=views_of(weights),
        people=[(route, relation) for route, relation in user_features.people if route in weights],
        settings=settings,
        has_visits=user_features.has_visits,
        visits=user_features.visits,
    )
    targets = steps.view(
        "targets", "models/auto/targets", tables=tables, weights=weights, visits=user_features.visits
    )
    return Product(
        SparseMatrix(sources, "user_key", "inner_key", None if user_features.plain else "weight"),
        SparseMatrix(targets, "item_key", "inner_key", "weight"),
    )
