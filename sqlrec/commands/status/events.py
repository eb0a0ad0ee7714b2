"""The rows of `status` about the events and the catalogue."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlrec.commands import service_items
from sqlrec.commands.status.finding import Finding, listed
from sqlrec.config import EventSettings, Rules
from sqlrec.pipeline.source import Location, Source
from sqlrec.relations import Relation
from sqlrec.storage.store import Store

# How many ids a row names.
NAMED = 3
# Past these, a figure is a warning.
ONE_ITEM_SHARE = 0.5
HEAVY_SHARE_OF_PAIRS, HEAVY_TIMES_THE_OTHERS = 0.1, 10
COMMON_SHARE, COMMON_FROM_UNITS = 0.7, 10


@dataclass(frozen=True)
class Survey:
    store: Store
    source: Source
    location: Location
    #: The basket ids that several users have. None if there are none, so that later queries need not look again.
    shared: Relation | None
    #: The row of sql/status/totals.sql.
    totals: dict[str, Any]

    @classmethod
    def of(cls, store: Store, source: Source, location: Location) -> "Survey":
        found = store.engine.subquery("interactions/shared_baskets", events=source.events)
        shared = found if store.engine.count(found) else None
        baskets = _by_basket(store, source.events, shared)
        totals = store.engine.fetch("status/totals", events=source.events, baskets=baskets).first
        return cls(store, source, location, shared, totals)

    def sizes(self) -> Iterator[Finding]:
        totals, location = self.totals, self.location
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
            yield Finding(
                "future_events", totals["future_events"], "Some events are dated after tomorrow.", fix
            )

    def faults(self, rules: Rules) -> Iterator[Finding]:
        store, engine, source, totals = self.store, self.store.engine, self.source, self.totals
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
            events=_by_basket(store, events, self.shared) if totals["baskets"] else events,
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
            yield self._missing_items()

    def _missing_items(self) -> Finding:
        source, name = self.source, "items_missing_from_catalogue"
        missing = self.store.engine.fetch(
            "status/missing_items", events=source.events, catalog=source.catalog, limit=NAMED
        ).values
        if not missing:
            return Finding(name, 0)
        theirs = self.location.get("items")
        how = f"to {theirs.table}" if theirs else "with `sqlrec load FILE --as items`"
        return Finding(
            name,
            missing[0][1],
            f"Items with events are not in the catalogue, such as {listed(row[0] for row in missing)}.",
            "They have no title, count as available and fail a filter on any other column than item_id. "
            f"Add them {how}.",
        )


def _by_basket(store: Store, events: Relation, shared: Relation | None) -> Relation:
    """The events with baskets in the place of users, told apart as a build does it."""
    return store.engine.subquery("interactions/basket_events", events=events, shared=shared)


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


def _toml(value: object) -> str:
    # JSON's strings and arrays are TOML's too.
    return json.dumps(value, ensure_ascii=False)
