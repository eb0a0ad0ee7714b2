"""`predict`: the rating that a user would give an item."""

import logging
from dataclasses import asdict, replace
from typing import Any

from sqlrec import ingest
from sqlrec.answers.asking import Question, typed_id
from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import DuckDB
from sqlrec.errors import SqlrecError
from sqlrec.ingest.options import ReadOptions
from sqlrec.models import make_model
from sqlrec.models.base import Fitted, Model
from sqlrec.models.baseline import Baseline, current, known_ratings
from sqlrec.rows import Rows
from sqlrec.session import Session
from sqlrec.stages.interactions import Audience, Data, follows_in_effect
from sqlrec.steps.base import Steps
from sqlrec.steps.runner import running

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
    question = Question.about(session, store, model)
    if not question.built.shape["rating"]:
        raise SqlrecError(NO_RATINGS)
    if model is None and type(question.model).predict is Model.predict:
        log.info("%s only makes lists, so item-knn predicts, with its defaults.", question.built.name)
        # It needs no table but the ratings, so it need not have been built.
        stand_in = make_model("item-knn", {}, asdict(question.model.events), {})
        question = replace(question, model=stand_in, fitted=Fitted(notes={"values": "rating"}))
    if pairs is None:
        ids = {"user": typed_id(store, "user", user), "item": typed_id(store, "item", item)}
        asked = question.steps.view("pair", "predict/one_pair", **ids)
        found = _from_built(question.steps, question, question.user(ids["user"]), asked)
        return question.answer("predict/answer", pairs=asked, predictions=found)
    lines = _read_pairs(pairs, options or ReadOptions(), store.state)
    with running(session.engine, progress=session.progress) as steps:
        asked, source, coding = steps.upload("asked_pairs", lines), question.source, question.coding
        users = steps.table(
            "askers", "predict/askers", pairs=asked, users=question.tables["users"], events=source.events
        )
        follows = follows_in_effect(steps, source, coding.settings, coding.excluded_users)
        found = _from_built(
            steps, question, Audience.of_events(steps, coding, users, source.events, follows), asked
        )
        return steps.rows("predict/answer", pairs=asked, predictions=found)


def predictions(steps: Steps, model: Model, fitted: Fitted, data: Data, pairs: Sql) -> Sql:
    """(user_id, item_id, prediction, source), once for each distinct (user_id, item_id) of `pairs`."""
    if not data.coding.shape.rating:
        raise SqlrecError(NO_RATINGS)
    ratings = {"ratings": known_ratings(steps, current(steps, data.everyone))}
    return _predictions(steps, model, replace(fitted, tables=ratings | fitted.tables), data.everyone, pairs)


def _from_built(steps: Steps, question: Question, audience: Audience, pairs: Sql) -> Sql:
    fitted, tables = question.fitted, question.tables
    if not {"ratings", "baseline_mean"} & set(fitted.tables):
        everyone = Audience.of_events(steps, question.coding, tables["users"], question.source.events, None)
        now = {"ratings": known_ratings(steps, current(steps, everyone)), "population": tables["population"]}
        fitted = replace(fitted, tables=now | fitted.tables)
    return _predictions(steps, question.model, fitted, audience, pairs)


def _predictions(steps: Steps, model: Model, fitted: Fitted, audience: Audience, pairs: Sql) -> Sql:
    baseline = Baseline.of(steps, fitted.tables)
    keyed = steps.table(
        "keyed_pairs", "predict/keyed", pairs=pairs, users=audience.users, items=audience.coding.items
    )
    known = steps.view("known_pairs", "predict/known_pairs", pairs=keyed)
    predicted = model.predict(
        steps, replace(fitted, tables=baseline.tables() | fitted.tables), audience, known
    )
    return steps.table(
        "predictions",
        "predict/predictions",
        pairs=baseline.expected(steps, keyed, known_ratings(steps, current(steps, audience))),
        predicted=predicted,
        facts=audience.coding.facts,
        model=model.name,
    )


def _read_pairs(source: Any, options: ReadOptions, state: dict[str, Any]) -> dict[str, Any]:
    # Files are read by DuckDB, wherever the model is.
    reader = DuckDB(None)
    try:
        with reader.scratch_space():
            events = ingest.stage_events(reader, [source], options, state)
            lines = reader.arrays(reader.render("predict/file_pairs", events=events))
    finally:
        reader.close()
    if not len(lines["line"]):
        raise SqlrecError(
            "--pairs has no row with both a user and an item. Name them with --user-column and --item-column."
        )
    return lines
