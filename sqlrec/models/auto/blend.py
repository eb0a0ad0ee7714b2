"""From signals to one blend, and from the blend to scores."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto import descriptions
from sqlrec.models.auto.settings import (
    OTHER_SIGNALS,
    TERMS,
    USUAL_LATEST_DECAY,
    USUAL_RECENT_DECAY,
    VIEWS,
    AutoSettings,
)
from sqlrec.models.auto.signals import Signals, Tables, in_units
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.model import Model
from sqlrec.pipeline.source import Source
from sqlrec.relations import Relation

SIMILAR_USERS = 60
# A habit fades this many times more slowly than a trend.
HABIT_PER_TREND = 8
# Beside a basket that a customer is filling, all that they had before weighs this much.
EARLIER_SHARE = 0.5
# That basket also goes through the blend for carts, with this weight.
VISIT_WEIGHT = 3.0


def views_of(names: Iterable[str]) -> list[Sql]:
    """The views of the history that these terms read."""
    used = {TERMS[name].view for name in names if name not in OTHER_SIGNALS}
    return [Sql(view) for view in VIEWS if view in used]


def stored_views(names: Iterable[str]) -> list[Sql]:
    """The views that are columns of the histories. The others follow from `all`."""
    return [Sql("all"), *(view for view in views_of(names) if view in ("latest", "recent", "frequent"))]


def blend(steps: Steps, signals: Signals, settings: AutoSettings, for_one_use: bool = False) -> Tables:
    """The tables that scoring reads. A product adds up a pair's rows itself, so `for_one_use` leaves that to it."""

    def boosts_by(name: str, powers: Mapping[str, float]) -> Relation:
        listed = [(Sql(feature), power) for feature, power in sorted(powers.items())]
        return steps.table(name, "models/auto/boosts", item_features=signals.item_features, boosts=listed)

    boosts = boosts_by("boosts", settings.boosts)
    has_repeats = settings.repeat_boosts and any(TERMS[name].signal == "repeats" for name in settings.weights)
    of_repeats = boosts_by("repeat_boosts", settings.repeat_boosts) if has_repeats else None
    views = _weighed(steps, signals, settings.weights, boosts, of_repeats)
    if for_one_use:
        blended = steps.view("blended", "store/stacked", relations=[view.relation for view in views])
    else:
        blended = steps.added_up("blended", views)
    return signals.tables | {"boosts": boosts, "blended": blended}


def _weighed(
    steps: Steps,
    signals: Signals,
    weights: Mapping[str, float],
    boosts: Relation,
    repeat_boosts: Relation | None = None,
) -> list[SparseMatrix]:
    """The blend in each view, with a row for every signal that links a pair."""
    views = []
    for view in views_of(weights):
        shapes: dict[Sql, dict[Sql, float]] = {}
        for name, weight in sorted(weights.items()):
            if (term := TERMS[name]).route == view:
                shapes.setdefault(term.signal, {})[term.shape] = weight
        weighed = steps.view(
            f"weighed_{view}",
            "models/auto/weighed",
            view=view,
            signals=[(signal, signals.links[signal], own) for signal, own in shapes.items()],
            item_features=signals.item_features,
            boosts=boosts,
            repeat_boosts=repeat_boosts,
        )
        views.append(SparseMatrix(weighed, "via_key", "item_key", "weight"))
    return views


def with_late_items(
    steps: Steps,
    tables: Tables,
    settings: AutoSettings,
    source: Source,
    items: Relation,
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
    described = steps.added_up(
        "blended", _weighed(steps, Signals(items, in_units(steps, found, items)), weights, boosts)
    )
    params = {"blended": tables["blended"], "described": described, "last_key": last_key}
    return {"blended": steps.table("with_late_items", "models/auto/with_late_items", **params)}


@dataclass(frozen=True)
class UserFeatures:
    """What the blend knows about a batch of users."""

    #: (user_key, item_key, and a weight for each view)
    histories: Relation
    #: For similar_users and friends: (user_key, similar_key, score)
    people: list[tuple[Sql, Relation]]
    #: Whether every item weighs 1, so that `histories` has no weights.
    plain: bool = False
    #: Whether `histories` tells a visit from what came before it.
    has_visits: bool = False
    #: (user_key, item_key, weight): what known users are looking at now.
    visits: Relation | None = None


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
