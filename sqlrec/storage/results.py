"""The documented results: views that put ids back on the models' tables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

from sqlrec.config import Experiment
from sqlrec.dialects import Dialect
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import Definition, Find
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.lists import Lists, labelled
from sqlrec.pipeline.popularity import every_item
from sqlrec.placement import Placement
from sqlrec.relations import Relation, Statement, Subquery
from sqlrec.storage import neighbors
from sqlrec.storage.record import FITTED, ModelRecord
from sqlrec.storage.store import Store
from sqlrec.templates import render

PER_MODEL = ("recommendations", "fallback_items", "similar_items", "bought_together", "similar_users")
NAMES = (*PER_MODEL, *(f"all_{name}" for name in PER_MODEL), "cooccurrence", "communities", "placements")
DEFAULT = "sqlrec_default_model"


def check_names_are_free(store: Store) -> None:
    # Few builds make `placements`, and publishing it checks that name too.
    for name in {*NAMES, "runs"} - {"placements"}:
        store.check_free(name)


@contextmanager
def replacing(store: Store) -> Iterator[None]:
    """After the block has changed the models, bring the results in line and drop the tables that none uses."""
    before = _tables_in_use(store)
    yield
    models = store.state.models
    if models:
        state, engine = store.state, store.engine
        default = state.default_model or ""
        found = definitions(engine.dialect, models, default, state.experiment, state.rules.placements)
        if "placements" not in found:
            store.drop("placements")
        views = ["cooccurrence"]
        if not engine.in_process:
            _check_id_types(store, models)
            # There results are tables, and these are too large to write twice.
            store.put_table(DEFAULT, engine.render("results/default_model", model=default))
            for name in ("similar_items", "bought_together", "similar_users"):
                found[name] = partial(_of_default_model, engine.dialect, name)
                views.append(name)
        # Views come last, since changing one holds its readers up until the commit.
        for name in sorted(found, key=views.__contains__):
            (store.put_view if name in views else store.put_result)(name, found[name])
    else:
        for name in NAMES:
            store.drop(name)
    for name in sorted(before - _tables_in_use(store)):
        store.drop(name)


@contextmanager
def publishing(store: Store) -> Iterator[None]:
    with store.publishing(), replacing(store):
        yield


def _of_default_model(dialect: Dialect, name: str, find: Find) -> Statement:
    return render(dialect, "results/of_default_model", every=find(f"all_{name}"), default=find(DEFAULT))


def _check_id_types(store: Store, models: Mapping[str, ModelRecord]) -> None:
    """One table holds every model's rows, and a source's types can change between builds."""
    engine = store.engine
    for node in ("user", "item") if len(models) > 1 else ():
        types = {
            name: engine.columns(engine.published(built.tables[f"{node}s"]))[f"{node}_id"]
            for name, built in models.items()
        }
        if len(set(types.values())) > 1:
            each = ", ".join(f"{kind} in {name}" for name, kind in types.items())
            raise SqlrecError(f"The type of {node} ids would be {each}. Build all the models together.")


def _tables_in_use(store: Store) -> set[str]:
    return {name for record in store.state.models.values() for name in record.tables.values()}


def arm_limits(experiment: Experiment | None) -> dict[str, Any] | None:
    """An experiment with each arm's upper limit, which a user's hash must be under."""
    if not experiment:
        return None
    shares = list(accumulate(experiment.arms.values()))
    limits = [round(2**32 * share / shares[-1]) for share in shares]
    return {"name": experiment.name, "limits": dict(zip(experiment.arms, limits, strict=True))}


def definitions(
    dialect: Dialect,
    models: Mapping[str, ModelRecord],
    default: str,
    experiment: Experiment | None,
    placements: Mapping[str, Placement] | None = None,
) -> dict[str, Definition]:
    """The SELECT behind each result."""
    arms = arm_limits(experiment)

    def one(template: str, name: str, find: Find, **params: Any) -> Statement:
        record = models[name]
        # No result reads another view, since DuckDB restores a backup's views in the order of their names.
        tables = {
            role: Subquery(record.views[table]) if table in record.views else find(table)
            for role, table in record.tables.items()
        }
        steps, model = Inline(dialect), record.model()

        def result(template: str, tables: dict[str, Relation], **more: Any) -> Statement:
            shared = {"model": name, "rules": record.rules, "experiment": arms}
            return render(dialect, f"results/{template}", tables=tables, **shared, **params, **more)

        if template == "recommendations":
            lists = labelled(steps, model, Lists(tables["ranked"], tables["fills"]), "explained" in tables)
            return result(template, tables, lists=lists)
        if template == "fallback_items":
            popular = every_item(steps, tables["items"], tables.get("fallback"))
            return result(template, tables, popular=popular, n=record.n)
        if template in ("similar_items", "bought_together"):
            kinds = neighbors.of_model(steps, model, tables, template == "bought_together", with_further=True)
            parts = [
                result("similar_items", each.tables, source=each.source, further=each.has_further)
                for each in kinds
            ]
            return render(dialect, "results/union", parts=parts)
        return result(template, tables)

    def union(template: str, names: Any, find: Find, **params: Any) -> Statement:
        return render(dialect, "results/union", parts=[one(template, name, find, **params) for name in names])

    with_communities = [name for name in (default, *models) if FITTED + "communities" in models[name].tables]
    found: dict[str, Definition] = {f"all_{name}": partial(union, name, models) for name in PER_MODEL}
    found |= {name: partial(one, name, default, in_order=True) for name in PER_MODEL}
    if arms:
        found["recommendations"] = partial(union, "recommendations", arms["limits"], own_arm_only=True)
    if placements and (placed := [name for name in models if "placements" in models[name].tables]):
        found["placements"] = partial(union, "placements", placed, placements=placements, default=default)
    return found | {
        "cooccurrence": partial(one, "cooccurrence", default),
        "communities": partial(one, "communities", [*with_communities, default][0]),
    }
