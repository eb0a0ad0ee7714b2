"""`recommend` for many users, or for a file of histories: one batch, by the plans that a build uses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlrec.commands.answers.context import ServingContext
from sqlrec.commands.answers.notices import say_if_short, with_unknown_users
from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.session import Session
from sqlrec.commands.staging import names_of, stage
from sqlrec.errors import SqlrecError
from sqlrec.execution.runner import Runner, running
from sqlrec.ingest.options import ReadOptions
from sqlrec.pipeline import batches
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import affords_reasons
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store


def for_users(session: Session, store: Store, user_ids: list[str], options: ListOptions) -> Rows:
    """Each user's list as their events stand now, in the order given."""
    import numpy as np

    experiment = (
        None if options.model_in(session.current_rules(store)) else arm_limits(store.state.experiment)
    )
    parts = []
    with running(session.engine, progress=session.progress) as steps:
        lines = {"line": np.arange(1, len(user_ids) + 1), "user_id": np.array(user_ids, object)}
        asked = steps.upload("asked", lines)
        for model in experiment["limits"] if experiment else [options.model]:
            context = ServingContext.for_list(session, store, replace(options, model=model), user_ids[0])
            source, encoding = context.source, context.encoding
            follows = encoding.follows(steps, source)
            askers = steps.table(
                "askers",
                "batches/askers",
                asked=asked,
                known=context.tables["users"],
                events=source.events,
                follows=follows,
            )
            if experiment:
                askers = steps.table(
                    "arm", "batches/in_arm", askers=askers, experiment=experiment, model=model
                )
            batch = UserBatch.of_events(steps, encoding, askers, source.events, follows)
            parts.append(with_unknown_users(context, _lists(steps, context, options, batch, askers)))
    values, place = [row for part in parts for row in part.values], {id: n for n, id in enumerate(user_ids)}
    if experiment:
        at = parts[0].columns.index("user_id")
        values.sort(key=lambda row: place[str(row[at])])
    return Rows(parts[0].columns, values)


def for_histories(
    session: Session, store: Store, sources: Sequence[Any], reading: ReadOptions, options: ListOptions
) -> Rows:
    """A list for each user or session in `sources`, from those events alone, in the order of their ids."""
    context = ServingContext.for_list(session, store, options, None)
    with running(session.engine, progress=session.progress) as steps:
        latest = steps.read(context.encoding.facts).first["latest"]
        events = stage(steps, store, sources, reading, latest)
        batch = batches.histories(steps, context.encoding, context.tables["users"], events)
        if not steps.count(batch.users):
            raise SqlrecError(
                f"No event in {names_of(sources)} has a user or a session. Name that column with --user-column."
            )
        askers = steps.view("askers", "batches/as_askers", users=batch.users)
        return _lists(steps, context, options, batch, askers, with_asked=False)


def _lists(
    steps: Runner,
    context: ServingContext,
    options: ListOptions,
    batch: UserBatch,
    askers: Relation,
    with_asked: bool = True,
) -> Rows:
    page = context.page(options)
    with context.blaming_filters(page):
        reasons = affords_reasons(steps, context.model, batch, page.rules, page.n)
        lists = context.lists(page, batch, askers=askers, reasons=reasons, steps=steps)
        found = context.finite(steps.rows("serve/recommend", **context.shown(lists, askers, with_asked)))
    lengths = list(Counter(row[-1 if with_asked else 1] for row in found.values).values())
    say_if_short(page, lengths + [0] * (steps.count(askers) - len(lengths)))
    return found
