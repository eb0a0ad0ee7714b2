"""What a published copy holds: finished lists, and nothing that shows anyone's history."""

from collections.abc import Iterator
from functools import partial

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.from_copy import NEWCOMERS
from sqlrec.commands.builds import copy_carts, functions
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.file import COPY_TABLE
from sqlrec.execution.engine import Find
from sqlrec.execution.steps import Steps
from sqlrec.models.content import Content
from sqlrec.pipeline.lists import eligibility, labelled, make_lists
from sqlrec.relations import Relation, Statement, Subquery
from sqlrec.storage import neighbors
from sqlrec.storage.results import definitions
from sqlrec.storage.state import State
from sqlrec.storage.store import Store

# Copies have not changed since this format, so readers need not upgrade with the build.
COPY_FORMAT_VERSION = 1


def selects(session: Session, steps: Steps, store: Store, min_users: int) -> Iterator[tuple[str, Statement]]:
    """The SELECT of each table of the copy. None has an event, a history or a reason."""
    engine = store.engine
    contexts = [ServingContext.about(session, store, name) for name in store.state.models]
    # A database that an earlier release built has not stored all of these yet.
    state = store.state
    results = definitions(engine.dialect, state.models, state.default_model or "", state.experiment)
    yield "all_fallback_items", results["all_fallback_items"](engine.published)
    lists = engine.published("all_recommendations")
    yield "all_recommendations", engine.render("snapshot/recommendations", lists=lists)
    yield "runs", engine.all_rows(engine.published("runs"))
    if catalog := contexts[0].source.catalog:
        yield "items", engine.all_rows(catalog)
    for name, together in (("all_similar_items", False), ("all_bought_together", True)):
        stored = results[name](engine.published)
        parts = [_shared_neighbors(context, stored, together, min_users) for context in contexts]
        yield name, engine.render("results/union", parts=parts)
    yield NEWCOMERS, engine.render("results/union", parts=list(map(_newcomers_list, contexts)))
    if placed := store.table("placements"):
        parts = [
            engine.render(
                "snapshot/placements",
                lists=placed,
                model=context.built.name,
                placement=name,
                shared=_shared(
                    context, placed, placement.stored == "together", min_users, "viewed_id", "item_id"
                ),
            )
            for context in contexts
            for name, placement in state.rules.placements.items()
        ]
        yield "placements", engine.render("results/union", parts=parts)
    served = ServingContext.about(session, store, None)
    shared = partial(_shared, served, together=False, min_users=min_users)
    yield from copy_carts.cart_tables(steps, served, min_users, shared).items()


def _shared(
    context: ServingContext,
    pairs: Relation,
    together: bool,
    min_users: int,
    ours: str = "item_id",
    theirs: str = "similar_id",
) -> Relation:
    """(item_id, similar_id): those of one model's `pairs` that enough people share. The last two name their columns."""
    built = context.built
    counts_baskets = built.shape.user and built.shape.basket and (together or not context.counts_users)
    return context.steps.view(
        "shared",
        "snapshot/shared",
        pairs=pairs,
        ours=Sql(ours),
        theirs=Sql(theirs),
        model=built.name,
        min_users=min_users,
        events=context.source.events if counts_baskets else None,
    )


def _shared_neighbors(context: ServingContext, pairs: Statement, together: bool, min_users: int) -> Statement:
    """One model's rows of `pairs` that show nobody's history. An item with none gets neighbours by content."""
    steps, built = context.steps, context.built
    described = None if together else neighbors.by_content(steps, context.tables, even_with_own=True)
    return steps.render(
        "snapshot/similar_items",
        pairs=Subquery(pairs),
        model=built.name,
        shared=_shared(context, Subquery(pairs), together, min_users),
        is_content=isinstance(context.model, Content) and not together,
        by_content=described
        and steps.view(
            "by_content",
            "results/similar_items",
            model=built.name,
            tables=described.tables,
            source=described.source,
            rules=built.rules,
        ),
    )


def _newcomers_list(context: ServingContext) -> Statement:
    steps, built, model = context.steps, context.built, context.model
    nobody = context.user("")
    top_k = eligibility(steps, context.source, nobody, built.rules, built.n)
    lists = labelled(steps, model, make_lists(steps, model, context.fitted, nobody, top_k))
    return steps.select("snapshot/newcomers", model=built.name, lists=lists, items=context.encoding.items)


def finish(copy: Store, store: Store, origin: str, min_users: int) -> None:
    """Add the views, the mark of a copy, and the little state that `recommend` and `similar` need."""
    engine, state = copy.engine, store.state

    def served(name: str, find: Find) -> Statement:
        table, by_arm = find(f"all_{name}"), name == "recommendations"
        return engine.render("snapshot/served", table=table, default=state.default_model, by_arm=by_arm)

    for name in ("recommendations", "fallback_items", "similar_items", "bought_together"):
        copy.put_view(name, partial(served, name))
    copy.put_table(COPY_TABLE, engine.render("snapshot/about", origin=origin, min_users=min_users))
    copy.state = State(
        COPY_FORMAT_VERSION,
        default_model=state.default_model,
        experiment=state.experiment,
        whole_number_ids=state.whole_number_ids,
        list_lengths={name: record.n for name, record in state.models.items()},
    )
    functions.publish_in_copy(copy, state.models[state.default_model or ""].rules.max_per_category)
