"""`predict`: the rating that a user would give an item."""

import logging
from dataclasses import asdict, replace
from typing import Any

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.load import loader
from sqlrec.commands.session import Session
from sqlrec.commands.staging import file_reader
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import running
from sqlrec.execution.steps import Steps
from sqlrec.ingest.options import ReadOptions
from sqlrec.models import make_model
from sqlrec.models.shared.baseline import Baseline, current, known_ratings
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.storage.state import State

log = logging.getLogger("sqlrec")

NO_RATINGS = (
    "The events have no ratings to predict from. Load them with --rating-column, or use `sqlrec recommend`."
)


def predict(
    session: Session,
    user: object = None,
    item: object = None,
    pairs: Any = None,
    model: str | None = None,
    options: ReadOptions | None = None,
) -> Rows:
    """For one user and item, or for each row of the file or frame `pairs`, from the users' current ratings."""
    if not (user is None) == (item is None) == (pairs is not None):
        raise SqlrecError("Give either --user and --item, or --pairs FILE.")
    store = session.store()
    context = ServingContext.about(session, store, model)
    if not context.built.shape.rating:
        raise SqlrecError(NO_RATINGS)
    if model is None and not context.model.predicts:
        log.info("%s only makes lists, so item-knn predicts, with its defaults.", context.built.name)
        # It needs no table but the ratings, so it need not have been built.
        stand_in = make_model("item-knn", {}, asdict(context.model.events), {})
        context = replace(context, model=stand_in, fitted=Fitted(notes={"values": "rating"}))
    if pairs is None:
        ids = {"user": typed_id(store, "user", user), "item": typed_id(store, "item", item)}
        asked = context.steps.view("pair", "predict/one_pair", **ids)
        found = _from_built(context.steps, context, context.user(ids["user"]), asked)
        return context.answer("predict/answer", pairs=asked, predictions=found)
    lines = _read_pairs(pairs, options or ReadOptions(), store.state)
    with running(session.engine, progress=session.progress) as steps:
        asked, source, encoding = steps.upload("asked_pairs", lines), context.source, context.encoding
        users = steps.table(
            "askers", "predict/askers", pairs=asked, users=context.tables["users"], events=source.events
        )
        found = _from_built(steps, context, UserBatch.of_source(steps, encoding, users, source), asked)
        return steps.rows("predict/answer", pairs=asked, predictions=found)


def predictions(steps: Steps, model: Model, fitted: Fitted, data: Data, pairs: Relation) -> Relation:
    """(user_id, item_id, prediction, source), once for each distinct (user_id, item_id) of `pairs`."""
    if not data.encoding.shape.rating:
        raise SqlrecError(NO_RATINGS)
    ratings = {"ratings": known_ratings(steps, current(steps, data.everyone))}
    return _predictions(steps, model, replace(fitted, tables=ratings | fitted.tables), data.everyone, pairs)


def _from_built(steps: Steps, context: ServingContext, batch: UserBatch, pairs: Relation) -> Relation:
    fitted, tables = context.fitted, context.tables
    if not {"ratings", "baseline_mean"} & set(fitted.tables):
        everyone = UserBatch.of_events(steps, context.encoding, tables["users"], context.source.events, None)
        now = {"ratings": known_ratings(steps, current(steps, everyone)), "population": tables["population"]}
        fitted = replace(fitted, tables=now | fitted.tables)
    return _predictions(steps, context.model, fitted, batch, pairs)


def _predictions(steps: Steps, model: Model, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
    baseline = Baseline.of(steps, fitted.tables)
    keyed = steps.table(
        "keyed_pairs", "predict/keyed", pairs=pairs, users=batch.users, items=batch.encoding.items
    )
    known = steps.view("known_pairs", "predict/known_pairs", pairs=keyed)
    predicted = model.predict(steps, replace(fitted, tables=baseline.tables() | fitted.tables), batch, known)
    return steps.table(
        "predictions",
        "predict/predictions",
        pairs=baseline.expected(steps, keyed, known_ratings(steps, current(steps, batch))),
        predicted=predicted,
        facts=batch.encoding.facts,
        model=model.name,
    )


def _read_pairs(source: Any, options: ReadOptions, state: State) -> dict[str, Any]:
    with file_reader() as reader:
        events = loader.stage_events(reader, [source], options, state)
        lines = reader.arrays(reader.render("predict/file_pairs", events=events))
    if not len(lines["line"]):
        raise SqlrecError(
            "--pairs has no row with both a user and an item. Name them with --user-column and --item-column."
        )
    return lines
