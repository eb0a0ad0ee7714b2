"""`build --publish`: a file of finished results, renamed over the last one so that no reader waits."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import duckdb

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.from_copy import NEWCOMERS
from sqlrec.commands.builds import copy_carts, functions
from sqlrec.commands.session import Session
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.file import COPY_TABLE, attach_new, drafting, put_in_place
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.execution.engine import OWNER_MARK, Engine, Find
from sqlrec.execution.runner import running
from sqlrec.models.content import Content
from sqlrec.pipeline.lists import eligibility, labelled, make_lists
from sqlrec.relations import Relation, Statement, Subquery, Table
from sqlrec.storage import neighbors
from sqlrec.storage.models import find_built
from sqlrec.storage.results import definitions
from sqlrec.storage.state import State
from sqlrec.storage.store import Store

log = logging.getLogger("sqlrec")

# Copies have not changed since this format, so readers need not upgrade with the build.
COPY_FORMAT_VERSION = 1
_DRAFT = "sqlrec_draft"


def check_target(session: Session, target: str | Path) -> Path:
    """The file that `target` means, if a copy may be put there."""
    if "://" in str(target) or ":/" in str(target)[2:]:
        raise SqlrecError("--publish takes the path of a file. To write to a server, use `sqlrec export`.")
    path, home = Path(target).expanduser().resolve(), session.store().engine.file()
    if home and path in (home, Path(f"{home}.wal")):
        raise SqlrecError(f"{target} is the database itself. Give --publish another path.")
    # Making the draft's folder also shows that the path can be written.
    with drafting(path) as draft:
        if path.exists() and _origin(path, draft) is None:
            raise SqlrecError(
                f"{target} exists and is not a copy that sqlrec published, so it is left alone. "
                "Give --publish another path, or remove it."
            )
    return path


def publish(session: Session, target: str | Path) -> None:
    path, store = check_target(session, target), session.store()
    find_built(store)
    home = store.engine.file()
    # A copy that lies beside its database moves with it.
    place = str(path.relative_to(home.parent) if home and path.is_relative_to(home.parent) else path)
    state, folder = store.state, str(home.parent) if home else ""
    if state.published_from.get(place) != folder:
        with store.publishing():
            state.published_copies = sorted({*state.published_copies, place})
            state.published_from[place] = folder
    _write(session, store, path)


def refresh_copies(session: Session) -> list[str]:
    """Publish again wherever this database has published before. Returns the places whose copy is not found."""
    store = session.store()
    home, lost = store.engine.file(), []
    for place in list(store.state.published_copies):
        paths = [path for path in _whereabouts(store, place) if _is_copy_of(path, home)]
        lost += [] if paths else [place]
        for path in paths:
            if store.state.models:
                _write(session, store, path)
            else:
                path.unlink()
                log.warning("Removed %s, since no lists are left.", path)
        if paths and not store.state.models:
            with store.publishing():
                stop_tracking(store, place)
    return lost


def stop_tracking(store: Store, place: str) -> None:
    store.state.published_copies.remove(place)
    store.state.published_from.pop(place, None)


def _whereabouts(store: Store, place: str) -> set[Path]:
    """If the database has moved, its copy may have stayed where it was, or moved with it."""
    home = store.engine.file()
    if not home:
        return {Path(place)}
    then = Path(store.state.published_from.get(place, home.parent))
    return {(then / place).resolve(), (home.parent / os.path.relpath(then / place, then)).resolve()}


def _is_copy_of(path: Path, home: Path | None) -> bool:
    if not path.is_file():
        return False
    with drafting(path) as draft:
        origin = _origin(path, draft)
    if not origin:
        return origin == "" and not home
    # Where no database is left at the origin, this is the one that has moved.
    return not (path.parent / origin).is_file() or (path.parent / origin).resolve() == home


def _origin(path: Path, spare: Path) -> str | None:
    """Where the database that published `path` is, or None if it is no published copy."""

    def read(file: Path) -> str:
        with closing(DuckDB(None)) as probe:
            name = probe.dialect.literal(str(file))
            probe.execute(f"attach {name} as found (type duckdb, read_only)")
            about = probe.all_rows(Table(probe.dialect.identifier("found", "main", COPY_TABLE)))
            return str(probe.rows(about).first["origin"])

    if not path.is_file():
        return None
    try:
        return read(path)
    except EngineError as error:
        if isinstance(error.__cause__, duckdb.CatalogException) or "not a valid DuckDB" in str(error):
            return None
    # A reader's lock or a stale log is in the way, and a duplicate has neither.
    try:
        return read(shutil.copyfile(path, spare))
    except EngineError:
        return None


def _write(session: Session, store: Store, path: Path) -> None:
    home = store.engine.file()
    min_users = store.state.rules.publish_min_users
    with drafting(path) as draft:
        try:
            with running(store.engine, progress=session.progress) as steps:
                served = ServingContext.about(session, store, None)
                shared = partial(_shared, served, together=False, min_users=min_users)
                carts = copy_carts.cart_tables(steps, served, min_users, shared)
                _copy_tables(store.engine, dict(_contents(session, store, min_users)) | carts, draft)
            with closing(DuckDB(draft, schema="main")) as engine:
                copy = Store(engine)
                with copy.publishing():
                    _finish(copy, store, os.path.relpath(home, path.parent) if home else "", min_users)
                # Closing would do this too, but would say nothing if the disk were full.
                engine.execute("checkpoint")
        except EngineError as error:
            raise SqlrecError(f"Cannot write {path}, so the last copy stays. {error}") from error
        put_in_place(draft, path, home)
    log.info("Published %s.", path)


def _contents(session: Session, store: Store, min_users: int) -> Iterator[tuple[str, Statement]]:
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


def _copy_tables(engine: Engine, selects: dict[str, Statement], draft: Path) -> None:
    local = engine if isinstance(engine, DuckDB) else DuckDB(None)

    def put(name: str, select: Statement) -> None:
        table = local.dialect.identifier(_DRAFT, "main", name)
        local.execute(local.render("snapshot/table", table=table, select=select, mark=OWNER_MARK))

    try:
        attach_new(local.connection, draft, _DRAFT)
        for name, select in selects.items():
            if local is engine:
                put(name, select)
                continue
            with local.registered(engine.frame(select)) as rows:
                put(name, local.all_rows(rows))
    finally:
        with suppress(EngineError):
            local.execute(f"detach {_DRAFT}")


def _finish(copy: Store, store: Store, origin: str, min_users: int) -> None:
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
