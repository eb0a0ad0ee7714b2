"""From data to signals, from signals to one blend, and from the blend to scores."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import cast

from sqlrec.dialects import Sql
from sqlrec.models.auto.settings import OTHER_SIGNALS, TERMS, TRENDS, VIEWS, AutoSettings
from sqlrec.models.base import Model
from sqlrec.models.content import Content
from sqlrec.models.ease import EaseSettings, ease_weights, graph_neighbors, sampling_stride
from sqlrec.models.neighbors import SimilaritySettings
from sqlrec.models.sequence import SequenceSettings, second_hop, successors
from sqlrec.stages.interactions import Audience, Data
from sqlrec.steps.base import Steps
from sqlrec.steps.product import Cut, Product, Side

NEIGHBORS = 100
# Small catalogues keep more of ease's weights, up to three times as many.
EASE_WEIGHTS = 3_000_000
# Beyond one item for this many interactions, the rest have too few users to be worth a solve.
INTERACTIONS_PER_EASE_ITEM = 10
LEAST_EASE_ITEMS = 3_000
ONWARD_NEIGHBORS = 60
SIMILAR_USERS = 60
CHART_LENGTH = 200
SEQUENCE_INTERACTIONS = 3_000_000
# A habit fades this many times more slowly than a trend.
HABIT_PER_TREND = 8

Tables = dict[str, Sql]


def fit_signals(
    steps: Steps, data: Data, settings: AutoSettings, names: Iterable[str], resolve: Callable[..., Model]
) -> Tables:
    """The tables that the terms in `names` read: traits and links, and perhaps holdings, users and chart."""
    signals = {TERMS[name].signal for name in names}
    days = settings.trend_days
    traits = steps.table(
        "traits",
        "models/auto/traits",
        items=data.items,
        interactions=data.interactions,
        facts=data.coding.facts,
        trends={name: days * multiple for name, multiple in TRENDS.items()} if days else {},
    )
    found = _item_signals(steps, data, settings, signals, resolve)
    units = [
        (Sql(name), steps.view("unit", "models/auto/unit", signal=table, items=data.items))
        for name, table in found.items()
    ]
    tables = {
        "traits": traits,
        "links": steps.table("links", "models/auto/links", signals=units, traits=traits),
    }
    for table in found.values():
        steps.free(table)
    if signals & {"similar_users", "friends"}:
        pairs = data.everyone.history if data.by_baskets else data.interactions
        tables["holdings"] = steps.table("holdings", "models/auto/holdings", pairs=pairs, traits=traits)
        tables["users"] = data.everyone.users
    if "trending" in signals:
        tables["chart"] = steps.table("chart", "models/auto/chart", traits=traits, length=CHART_LENGTH)
    return tables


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
    if "graph" in signals or "ease" in signals:
        found["graph"] = graph_neighbors(steps.within("graph"), data, measure)
    if "ease" in signals:
        worthwhile = max(steps.count(data.interactions) // INTERACTIONS_PER_EASE_ITEM, LEAST_EASE_ITEMS)
        ease = EaseSettings(
            settings.ease_ridge,
            settings.ease_dropout,
            settings.ease_degree_power,
            settings.ease_popularity_power,
            k=min(max(EASE_WEIGHTS // steps.count(data.items), NEIGHBORS), 3 * NEIGHBORS),
            max_items=min(worthwhile, EaseSettings.max_items),
        )
        found["ease"] = ease_weights(steps.within("ease"), data, ease, found["graph"])
    if "sequence" in signals or "onward" in signals:
        sequence = SequenceSettings(
            settings.sequence_window, backward=settings.sequence_backward, k=NEIGHBORS
        )
        stride = sampling_stride(steps, data.interactions, SEQUENCE_INTERACTIONS) if steps.has_data else 1
        found["sequence"] = successors(steps.within("sequence"), data, sequence, stride)
    if "onward" in signals:
        found["onward"] = second_hop(steps.within("onward"), found["sequence"], ONWARD_NEIGHBORS)
    if "content" in signals:
        content, own_steps = cast(Content, resolve("content")), steps.within("content")
        found["content"] = content.neighbors(own_steps, content.fit(own_steps, data))
    if "repeats" in signals:
        found["repeats"] = steps.view("itself", "models/auto/itself", items=data.items)
    for name in [name for name in found if name not in signals]:
        steps.free(found.pop(name))
    return found


def views_of(names: Iterable[str]) -> list[Sql]:
    """The views of the history that these terms read."""
    used = {TERMS[name].view for name in names if name not in OTHER_SIGNALS}
    return [Sql(view) for view in VIEWS if view in used]


def blend(steps: Steps, signals: Tables, settings: AutoSettings) -> Tables:
    """The tables that scoring reads."""
    powers = [(Sql(trait), power) for trait, power in sorted(settings.boosts.items())]
    boosts = steps.table("boosts", "models/auto/boosts", traits=signals["traits"], boosts=powers)
    terms = [
        (TERMS[name], weight)
        for name, weight in sorted(settings.weights.items())
        if name not in OTHER_SIGNALS
    ]
    by_view = [
        (view, [each for each in terms if each[0].view == view]) for view in views_of(settings.weights)
    ]
    blended = steps.table(
        "blended", "models/auto/blended", links=signals["links"], boosts=boosts, by_view=by_view
    )
    kept = {name: table for name, table in signals.items() if name not in ("links", "traits")}
    return kept | {"boosts": boosts, "blended": blended}


@dataclass(frozen=True)
class Tastes:
    """What the blend knows about an audience."""

    #: (user_key, item_key, and a weight for each view)
    histories: Sql
    #: For similar_users and friends: (user_key, similar_key, score)
    people: list[tuple[Sql, Sql]]
    #: Whether every item weighs 1, so that `histories` has no weights.
    plain: bool = False


def tastes_of(
    steps: Steps, tables: Tables, settings: AutoSettings, names: Collection[str], audience: Audience
) -> Tastes:
    histories = steps.table(
        "histories",
        "models/auto/views",
        history=audience.history,
        views=list(dict.fromkeys([Sql("all"), *views_of(names)])),
        habit_days=settings.trend_days and settings.trend_days * HABIT_PER_TREND,
    )
    people = []
    if "similar_users" in names:
        likeness = Product(
            Side(histories, "user_key", "item_key", "as_all"),
            Side(tables["holdings"], "user_key", "item_key", "likeness"),
        )
        cut = Cut(SIMILAR_USERS, "user_key", "similar_key", not_self=True)
        people.append((Sql("similar_users"), steps.top_k("similar_users", likeness, cut)))
    if "friends" in names and audience.follows:
        links = steps.view("links", "models/user_knn/links", follows=audience.follows, links="directed")
        friends = steps.view(
            "friends", "models/auto/friends", links=links, followers=audience.users, users=tables["users"]
        )
        people.append((Sql("friends"), friends))
    return Tastes(histories, people)


def tastes_for_scoring(steps: Steps, tables: Tables, settings: AutoSettings, audience: Audience) -> Tastes:
    """Where scores have one route, a history's length changes no rank. Leaving it out spares a large table."""
    others = set(settings.weights) & set(OTHER_SIGNALS)
    if views_of(settings.weights) == ["all"] and not others and not audience.coding.weighted:
        return Tastes(audience.history, [], plain=True)
    return tastes_of(steps, tables, settings, settings.weights, audience)


def blend_product(steps: Steps, tables: Tables, settings: AutoSettings, tastes: Tastes) -> Product:
    weights = settings.weights
    sources = steps.view(
        "sources",
        "models/auto/sources",
        histories=tastes.histories,
        plain=tastes.plain,
        views=views_of(weights),
        people=[(route, relation) for route, relation in tastes.people if route in weights],
        trending="trending" in weights,
    )
    targets = steps.view("targets", "models/auto/targets", tables=tables, weights=weights)
    return Product(
        Side(sources, "user_key", "via_key", None if tastes.plain else "weight"),
        Side(targets, "item_key", "via_key", "weight"),
    )
