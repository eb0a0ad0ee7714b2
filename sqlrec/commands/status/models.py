"""The rows of `status` about each built model, and the experiment."""

from collections.abc import Iterator
from dataclasses import asdict

from sqlrec.commands.session import Session
from sqlrec.commands.status import operations
from sqlrec.commands.status.finding import Finding, listed
from sqlrec.config import Guards, Rules
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.exclusions import without_items
from sqlrec.pipeline.source import Source
from sqlrec.storage.models import data_version
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store

FALLBACK_SHARE = 0.25
CHANGED_SHARE = 0.5


def of_model(
    store: Store, built: ModelRecord, rules: Rules, limits: Guards, source: Source | None, events: int
) -> Iterator[Finding]:
    engine, name, tables = store.engine, built.name, store.tables_of(built)
    run = engine.fetch("status/run", runs=store.table("runs"), run_ids=[built.run_id]).first
    # Reloading items changes the lists, and adds no row to `runs`.
    counts = engine.fetch("results/run_counts", tables=tables, previous=None).first
    role = "Served by default. " if name == store.state.default_model else ""
    detail = f"{role}Built {run['built_at']:%Y-%m-%d %H:%M} UTC, for {counts['users']:,} users."
    yield Finding("recommendations", counts["recommendations"], detail, model=name)
    figures = counts | engine.fetch("guards/figures", tables=tables, earlier_users=None).first
    yield from operations.of_model(built, run, figures, limits)

    if source:
        steps, encoding = Inline(engine.dialect), built.encoding(built.model(), engine.published)
        later = engine.rows(
            steps.select(
                "status/later_events",
                events=encoding.in_effect(
                    steps, without_items(steps, source, built.rules.exclude_items).events
                ),
                facts=tables["facts"],
                users=tables["users"],
                max_history=encoding.settings.max_history,
            )
        ).value
        stale = later or events != run["events"] or data_version(store) != built.events_version
        yield Finding(
            "events_since_build",
            max(later, events - run["events"]),
            f"The events or follows have changed since it was built from {run['events']:,} events."
            if stale
            else None,
            "Run `sqlrec build`." if stale else None,
            name,
        )
    if changed := [
        key for key, value in asdict(built.under(rules)).items() if asdict(built.rules)[key] != value
    ]:
        detail = f"The stored lists do not yet obey these rules in sqlrec.toml: {listed(changed)}."
        yield Finding("rules_changed", len(changed), detail, "Run `sqlrec build`.", name)
    if (share := counts["fallback_share"]) is not None:
        fix = (
            "The model has little to say for many users. Load more history, loosen `where`, lower -n, "
            "or compare models with `sqlrec evaluate`."
        )
        detail = f"{share:.1%} of rows are popular items that fill a short list."
        yield Finding("fallback_share", share, detail, fix if share > FALLBACK_SHARE else None, name)
    if (share := run["changed_share"]) is not None:
        fix = (
            "If you changed no setting or rule, compare the last two rows of `runs`: "
            "a partial or a foreign file may have been loaded."
        )
        detail = f"{share:.1%} of rows were not in that user's list at the build before."
        yield Finding("changed_share", share, detail, fix if share > CHANGED_SHARE else None, name)


def of_experiment(session: Session, store: Store) -> Iterator[Finding]:
    running, written = store.state.experiment, session.config.experiment
    if session.config.found and store.state.models and running != written:
        detail = "The experiment in sqlrec.toml is not the one being served."
        yield Finding("experiment_changed", None, detail, "Run `sqlrec build`.")
    if running and (served := store.state.models.get(next(iter(running.arms)))):
        users = store.tables_of(served)["users"]
        for arm, count in store.engine.fetch(
            "status/arms", experiment=arm_limits(running), users=users
        ).values:
            yield Finding("users_in_arm", count, f"In the experiment {running.name}.", model=arm)
