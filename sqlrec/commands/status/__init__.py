"""`status`: what a database holds, what looks wrong with it, and how to put that right."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from sqlrec.commands import service_items
from sqlrec.commands.live.posted import current_source
from sqlrec.commands.locating import locate
from sqlrec.commands.session import Session
from sqlrec.commands.status import operations
from sqlrec.commands.status.finding import COLUMNS, Finding, listed
from sqlrec.config import EventSettings, Guards, Rules
from sqlrec.errors import SqlrecError
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.exclusions import without_items
from sqlrec.pipeline.source import Location, Source, how_to_add_events
from sqlrec.relations import Relation
from sqlrec.rows import Rows
from sqlrec.storage.models import data_version
from sqlrec.storage.record import ModelRecord
from sqlrec.storage.results import arm_limits
from sqlrec.storage.store import Store

# How many ids a row names.
NAMED = 3
# Past these, a figure is a warning.
ONE_ITEM_SHARE = 0.5
HEAVY_SHARE_OF_PAIRS, HEAVY_TIMES_THE_OTHERS = 0.1, 10
COMMON_SHARE, COMMON_FROM_UNITS = 0.7, 10
FALLBACK_SHARE = 0.25
CHANGED_SHARE = 0.5


def status(session: Session) -> Rows:
    """One row per figure."""
    store = session.store()
    location, rules, models = locate(session, store), session.current_rules(store), store.state.models
    findings, source, events, limits = [], None, 0, session.current_guards(store)
    if store.table("events") or "events" in location:
        source, _ = current_source(session, store, Inline(store.engine.dialect))
        shared = _shared_baskets(store, source.events)
        baskets = _by_basket(store, source.events, shared)
        totals = store.engine.fetch("status/totals", events=source.events, baskets=baskets).first
        events = totals["events"]
    if source and (events or models):
        findings += [*_sizes(totals, location), *_data(store, source, location, rules, totals, shared)]
        findings += operations.arrivals(store, totals["latest"], limits)
    elif not models:
        findings.append(Finding("events", 0, "There are no events.", how_to_add_events(store.engine.dialect)))
    if events and not models:
        findings.append(Finding("models", 0, "Nothing is built yet.", "Run `sqlrec build`."))
    for built in models.values():
        findings += _model(store, built, rules, limits, source, events)
    findings += [*_experiment(session, store), *operations.unfinished(store)]
    findings = [replace(each, fix=None) if each.name in limits.ignore else each for each in findings]
    return Rows(COLUMNS, [finding.row() for finding in findings])


def fail_on_warnings(rows: Rows) -> None:
    if names := dict.fromkeys(row["name"] for row in rows.records() if row["level"] == "warning"):
        raise SqlrecError(
            f"`status` warns of {listed(names)}. To live with a warning, add its name to `ignore` under [guards]."
        )


def _shared_baskets(store: Store, events: Relation) -> Relation | None:
    """None if there are none, as is usual. Later queries then need not look for them again."""
    shared = store.engine.subquery("interactions/shared_baskets", events=events)
    return shared if store.engine.count(shared) else None


def _by_basket(store: Store, events: Relation, shared: Relation | None) -> Relation:
    """The events with baskets in the place of users, told apart as a build does it."""
    return store.engine.subquery("interactions/basket_events", events=events, shared=shared)


def _sizes(totals: dict[str, Any], location: Location) -> Iterator[Finding]:
    span = totals["first_day"] and f"From {totals['first_day']} to {totals['last_day']}."
    yield Finding("events", totals["events"], span)
    yield Finding("users", totals["users"])
    yield Finding("items", totals["items"])
    if totals["baskets"]:
        yield Finding("baskets", totals["baskets"])
    if totals["guest_events"]:
        yield Finding(
            "guest_events", totals["guest_events"], "They count for their baskets, and for no user."
        )
    if totals["future_events"]:
        fix = "Correct their dates, or --date-order, and load with --replace."
        if "events" in location:
            fix = f"Correct their dates in {location['events'].table}."
        yield Finding("future_events", totals["future_events"], "Some events are dated after tomorrow.", fix)


def _data(
    store: Store,
    source: Source,
    location: Location,
    rules: Rules,
    totals: dict[str, Any],
    shared: Relation | None,
) -> Iterator[Finding]:
    engine = store.engine
    # A user who is excluded, or an item that is filtered out, has been dealt with.
    events = engine.subquery(
        "interactions/in_effect",
        events=source.events,
        settings=EventSettings(),
        excluded_users=rules.exclude_users,
    )
    if heaviest := engine.fetch("status/histories", events=events, limit=NAMED).records():
        yield _one_item_users(heaviest[0])
        yield _heaviest_users(heaviest, rules)
    served = store.state.models.get(store.state.default_model or "")
    unit = "basket" if totals["baskets"] else "user"
    common = engine.fetch(
        "status/common_items",
        excluded=rules.exclude_items,
        events=_by_basket(store, events, shared) if totals["baskets"] else events,
        units=None if rules.exclude_users else totals[f"{unit}s"],
        tables=store.tables_of(served) if served else {},
        limit=NAMED,
    ).records()
    if common:
        yield _common_items(common, unit, rules)
    if served and (found := service_items.suspects(store, rules)):
        fix = service_items.how_to_exclude(rules, list(found))
        yield Finding("service_items", len(found), service_items.described(found), fix)
    if source.catalog:
        missing = engine.fetch(
            "status/missing_items", events=source.events, catalog=source.catalog, limit=NAMED
        ).values
        how = f"to {location['items'].table}" if "items" in location else "with `sqlrec load FILE --as items`"
        yield (
            Finding("items_missing_from_catalogue", 0)
            if not missing
            else Finding(
                "items_missing_from_catalogue",
                missing[0][1],
                f"Items with events are not in the catalogue, such as {listed(row[0] for row in missing)}.",
                "They have no title, count as available and fail a filter on any other column than item_id. "
                f"Add them {how}.",
            )
        )


def _one_item_users(row: dict[str, Any]) -> Finding:
    share = row["one_item_users"] / row["users"]
    fix = (
        "They link no items. Load more history or more types of event, or check that the user column is not "
        "a session's id. With item text, `sqlrec build --model content` needs no links."
    )
    detail = f"{share:.1%} of users have one item."
    return Finding("one_item_users", row["one_item_users"], detail, fix if share > ONE_ITEM_SHARE else None)


def _heaviest_users(rows: list[dict[str, Any]], rules: Rules) -> Finding:
    detail = "Most items: " + listed(f"{row['user_id']} ({row['items']:,})" for row in rows) + "."
    heavy = [
        row
        for row in rows
        if row["share_of_pairs"] > HEAVY_SHARE_OF_PAIRS
        and (row["times_the_others"] or 0) > HEAVY_TIMES_THE_OTHERS
    ]
    excluded = [*rules.exclude_users, *(str(row["user_id"]) for row in heavy)]
    fix = (
        f"{listed(row['user_id'] for row in heavy)}: {sum(row['share_of_pairs'] for row in heavy):.0%} of all "
        f"the links between items. For a crawler or a test account, set exclude_users = {_toml(excluded)} "
        "under [rules] in sqlrec.toml, and build."
    )
    return Finding("heaviest_users", rows[0]["items"], detail, fix if heavy else None)


def _common_items(rows: list[dict[str, Any]], unit: str, rules: Rules) -> Finding:
    detail = f"Share of {unit}s: " + listed(f"{row['item_id']} ({row['share']:.0%})" for row in rows) + "."
    common = [row for row in rows if row["share"] >= COMMON_SHARE and row["units"] >= COMMON_FROM_UNITS]
    how = service_items.how_to_exclude(rules, [str(row["item_id"]) for row in common])
    fix = f"Items that nearly every {unit} has, such as a bag or postage, say nothing about taste. {how}"
    return Finding("commonest_items", rows[0]["share"], detail, fix if common else None)


def _model(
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


def _experiment(session: Session, store: Store) -> Iterator[Finding]:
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


def _toml(value: object) -> str:
    # JSON's strings and arrays are TOML's too.
    return json.dumps(value, ensure_ascii=False)
