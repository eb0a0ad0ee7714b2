"""Make the stored lists again after a load of items or users, with no new fit."""

from collections.abc import Callable
from dataclasses import replace

from sqlrec.commands.builds import functions, guards
from sqlrec.commands.builds.listing import OPTIONAL_ROLES, list_tables
from sqlrec.commands.live.stamps import checksum
from sqlrec.commands.locating import open_source
from sqlrec.commands.session import Session
from sqlrec.execution.runner import running
from sqlrec.pipeline.audits import audit
from sqlrec.pipeline.exclusions import without_items
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.notices import quiet
from sqlrec.pipeline.placements import Page
from sqlrec.pipeline.source import measure
from sqlrec.relations import Relation
from sqlrec.storage import results
from sqlrec.storage.models import save_model
from sqlrec.storage.record import FITTED
from sqlrec.storage.store import Store


def relist(
    session: Session,
    store: Store,
    items: Relation | None,
    accept: bool = False,
    users: Relation | None = None,
) -> Callable[[], None]:
    """Make every model's lists again for a new catalogue, or a new table of `users`, without refitting.

    Call it while the scratch space is held, and call its result while publishing.
    """
    engine, rules = store.engine, session.current_rules(store)
    finished = []
    with running(engine, progress=session.progress) as runner:
        source = open_source(runner, store, store.state.source)
        if items:
            source = source.with_catalog(items, engine.columns(items))
        if users:
            source = replace(source, users=users, user_columns=tuple(engine.columns(users).items()))
        # Events since the build may fill columns that were empty then, such as a first return.
        _, shape = measure(runner, source)
        for record in store.state.models.values():
            steps, model, own_rules = runner.within(record.name), record.model(), record.under(rules)
            own, stored = without_items(steps, source, record.rules.exclude_items), store.tables_of(record)
            encoding = replace(record.encoding(model, engine.published), shape=shape)
            encoding = encoding.with_catalog(steps, own.catalog)
            batch = UserBatch.of_source(steps, encoding, stored["users"], source)
            fitted = record.fitted(engine.published)
            with quiet():
                late = model.with_late_items(steps, fitted, own, encoding.items)
            fitted = replace(fitted, tables=fitted.tables | late)
            tables = list_tables(
                steps, Page(own, encoding, own_rules, record.n), model, fitted, batch, stored
            )
            tables |= {FITTED + name: relation for name, relation in late.items()}
            audit(steps, tables, batch, own_rules)
            others = {role: name for role, name in record.tables.items() if role not in OPTIONAL_ROLES}
            rules_obeyed = replace(
                own_rules, exclude_users=record.rules.exclude_users, exclude_items=record.rules.exclude_items
            )
            relisted = replace(record, tables=others, rules=rules_obeyed, checksum=checksum(store))
            finished.append((relisted, tables))
        candidates = [(record, store.tables_of(record) | tables) for record, tables in finished]
        guards.check(runner, store, candidates, session.current_guards(store), accept)

    def publish() -> None:
        with results.replacing(store):
            for record, tables in finished:
                save_model(store, record, tables, keep=True)
            store.state.rules, store.state.stopped = rules, None
            functions.publish(session, store)

    return publish
