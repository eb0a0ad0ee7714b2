"""What the blend is learned from: every term and feature of some candidates."""

from collections.abc import Sequence

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, RightSide, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import UserFeatures, views_of
from sqlrec.models.auto.settings import HABIT_FEATURES, TERMS, AutoSettings
from sqlrec.models.auto.signals import Signals
from sqlrec.models.shared.solvers import Array
from sqlrec.relations import Relation


def examples_of(
    steps: Steps,
    candidates: Relation,
    signals: Signals,
    user_features: UserFeatures,
    settings: AutoSettings,
    names: Sequence[str],
    item_features: Sequence[str],
) -> dict[str, Array]:
    """The columns of sql/models/auto/examples.sql, and NAME_term for the other terms in `names`."""

    def by_people(route: Sql, people: Relation) -> Relation:
        params = {"route": route, "people": people, "likeness_power": settings.likeness_power}
        product = Product(
            SparseMatrix(
                steps.view("closeness", "models/auto/closeness", **params),
                "user_key",
                "similar_key",
                "weight",
            ),
            SparseMatrix(signals.tables["user_item_weights"], "item_key", "user_key", "weight"),
        )
        return steps.top_k(f"by_{route}", product, TopK(None, only=candidates))

    habits = [Sql(name) for name in HABIT_FEATURES if name != "length" and "repeats_habit" in names]
    scores = [(route, by_people(route, people)) for route, people in user_features.people]
    found = steps.arrays_by_pair(
        lambda share: steps.render(
            "models/auto/examples",
            candidates=share(candidates),
            histories=share(user_features.histories),
            by_people=[(route, share(table)) for route, table in scores],
            popular_items=signals.tables.get("popular_items"),
            item_features=signals.item_features,
            features=list(map(Sql, item_features)),
            habit_features=habits,
        ),
        candidates,
    )
    viewed = steps.view(
        "viewed", "models/auto/viewed", histories=user_features.histories, views=views_of(names)
    )
    rights = [right for signal in signals.links if (right := _shapes(steps, signals, signal, names))]
    return found | steps.totals(viewed, rights, candidates)


def _shapes(steps: Steps, signals: Signals, signal: str, names: Sequence[str]) -> RightSide | None:
    """A term is the total of its view of a history, times its shape of a signal."""
    terms = [TERMS[name] for name in names if TERMS[name].signal == signal]
    if not terms:
        return None
    shapes = {term.shape: Sql(f"{signal}_{term.shape or 'plain'}") for term in terms}
    relation = steps.view(
        "shapes",
        "models/auto/shapes",
        links=signals.links[signal],
        item_features=signals.item_features,
        shapes=shapes,
    )
    return RightSide(
        relation, {Sql(f"{term.name}_term"): (Sql(f"in_{term.view}"), shapes[term.shape]) for term in terms}
    )
