"""Replay Online Retail and deskdrop night by night.

    python -m benchmarks.replay guards [--model item-knn] [--every 1] [--window DAYS]
    python -m benchmarks.replay choice [--every 28]

`guards` counts false alarms, shows how near each figure came to its limit, and then plants disasters.
`choice` scores `auto` with its stored choice, and a clean build, on the next few days' events.
"""

import argparse
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import sqlrec
from sqlrec.api import Recommender
from sqlrec.commands.builds import guards
from sqlrec.config import Guards
from sqlrec.errors import SqlrecError

#: Articles go out of date sooner than gifts do.
HORIZON_DAYS = {"retail": 7, "deskdrop": 3}
DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def read_sites(data: Path) -> dict[str, pd.DataFrame]:
    orders = pd.read_csv(data / "online-retail/orders.csv.gz", dtype=str, parse_dates=["InvoiceDate"])
    names = {"CustomerID": "user", "StockCode": "item", "InvoiceDate": "time", "InvoiceNo": "basket"}
    retail = orders.rename(columns=names)[list(names.values())].assign(quantity=orders.Quantity.astype(int))
    retail["user"] = retail.user.str.removesuffix(".0")
    log = pd.read_csv(data / "deskdrop/interactions.csv.gz", dtype={"personId": str, "contentId": str})
    columns = {"user": log.personId, "item": log.contentId, "event": log.eventType}
    return {
        "retail": retail,
        "deskdrop": pd.DataFrame(columns | {"time": pd.to_datetime(log.timestamp, unit="s")}),
    }


def nights(events: pd.DataFrame, every: int) -> list[pd.DataFrame]:
    """The events that each night loads."""
    days = (events.time.dt.normalize() - events.time.min().normalize()).dt.days
    return [loaded for _, loaded in events.groupby(days // every)]


def connect(db: str = "sqlrec.duckdb") -> Recommender:
    return sqlrec.connect(db, threads=1, progress=False)


def disasters(events: pd.DataFrame) -> dict[str, Callable[[Recommender], object]]:
    items = pd.DataFrame({"item": events.item.unique()})
    last = events[events.time > events.time.max() - pd.Timedelta(days=2)]

    def exported(rows: pd.DataFrame) -> Callable[[Recommender], object]:
        return lambda rec: rec.build(rows, replace=True)

    def cut_short(rec: Recommender) -> None:
        rec.load(items.assign(title="an item"), "items")
        rec.load(items.sample(frac=0.2, random_state=0).assign(title="an item"), "items", replace=True)

    return {
        "a feed leaves 5 items available": lambda rec: rec.load(
            items.assign(available=items.index < 5), "items"
        ),
        "a feed leaves half available": lambda rec: rec.load(
            items.assign(available=items.index % 2 > 0), "items"
        ),
        "a fifth of the catalogue replaces it": cut_short,
        "two days replace all events": exported(last),
        "half of the users are missing": exported(events[pd.factorize(events.user)[0] % 2 == 0]),
        "user ids change their form": exported(events.assign(user="c" + events.user)),
        "item ids become line numbers": exported(events.assign(item=events.index.astype(str))),
        "item ids are cut to 2 characters": exported(events.assign(item=events.item.str[:2])),
    }


def replay_guards(site: str, events: pd.DataFrame, options: argparse.Namespace) -> bool:
    settings = {"window_days": options.window} if options.window else {}
    alarms, largest, before = 0, dict.fromkeys(guards.FIGURES, 0.0), None
    with connect() as rec:
        for loaded in (every_night := nights(events, options.every or 1)):
            try:
                rec.build(loaded, model=options.model, settings=settings)
            except SqlrecError as error:
                alarms += 1
                print(f"{site}, {loaded.time.max():%Y-%m-%d}: {error}", flush=True)
                rec.build(accept=True)
            store = rec.store()
            tables = store.tables_of(store.state.models[options.model])
            now = rec.engine.fetch("guards/figures", tables=tables, earlier_users=None).records()[0]
            for figure in (
                largest if before and max(before["users"], before["available"]) >= Guards.min_size else ()
            ):
                move = guards.Move(site, figure, before[figure.column] or 0, now[figure.column] or 0)
                largest[figure] = max(largest[figure], move.size)
            before = now
    print(f"{site}: {alarms} alarms in {len(every_night)} nights. The largest moves:")
    for figure, size in largest.items():
        print(f"  {figure.words}: {size:.1%}, of {getattr(Guards, figure.limit):.0%} allowed")
    missed = 0
    for name, plant in disasters(events).items():
        with connect(shutil.copy("sqlrec.duckdb", "planted.duckdb")) as rec:
            try:
                plant(rec)
                missed, verdict = missed + 1, "MISSED"
            except SqlrecError as error:
                if not str(error).startswith("Stopped"):
                    raise
                verdict = "stopped. " + str(error).splitlines()[1].strip()
        print(f"  {name}: {verdict}", flush=True)
    return not (alarms or missed)


def ndcg(rec: Recommender, truth: pd.Series) -> pd.Series:
    lists = rec.query(
        "select user_id, list(item_id order by rank) as items from recommendations group by all"
    )
    listed = dict(zip(lists.user_id, lists["items"], strict=True))
    return pd.Series(
        DISCOUNTS[[place for place, item in enumerate(listed.get(user, ())) if item in wanted]].sum()
        / DISCOUNTS[: len(wanted)].sum()
        for user, wanted in truth.items()
    )


def compare_choices(events: pd.DataFrame, every: int, horizon: int) -> Iterator[pd.DataFrame]:
    """For each build that reuses its choice, the nDCG@10 of each known user who then takes a new item."""
    choice = None
    with connect() as nightly:
        for loaded in nights(events, every)[:-1]:
            nightly.build(loaded, accept=True)
            earlier, choice = choice, nightly.store().state.models["auto"].notes["choice"]
            if not choice or choice != earlier:
                continue
            now = loaded.time.max()
            so_far = events[events.time <= now]
            later = events[events.time.between(now, now + pd.Timedelta(days=horizon), inclusive="right")]
            later = later[later.user.isin(so_far.user.dropna()) & (later.get("quantity", 1) > 0)]
            new = later.merge(so_far[["user", "item"]].drop_duplicates(), how="left", indicator=True)
            truth = new[new._merge == "left_only"].groupby("user").item.agg(set)
            with connect(":memory:") as clean:
                clean.build(so_far)
                scores = pd.DataFrame({"stored": ndcg(nightly, truth), "clean": ndcg(clean, truth)})
            age = (now.timestamp() - choice["latest"]) / 86_400
            print(f"  {now:%Y-%m-%d}, a choice {age:.0f} days old, {describe(scores)}", flush=True)
            yield scores


def describe(scores: pd.DataFrame) -> str:
    gap = scores.stored - scores.clean
    return (
        f"{len(scores):,} users: stored {scores.stored.mean():.4f}, clean {scores.clean.mean():.4f}, "
        f"difference {gap.mean():+.4f} ± {1.96 * gap.sem():.4f}"
    )


def replay_choice(site: str, events: pd.DataFrame, options: argparse.Namespace) -> bool:
    scores = pd.concat(compare_choices(events, options.every or 28, HORIZON_DAYS[site]))
    print(f"{site}: {describe(scores)}")
    gap = scores.stored - scores.clean
    return bool(gap.mean() + 1.96 * gap.sem() >= 0)


def main() -> None:
    replays = {"guards": replay_guards, "choice": replay_choice}
    parser = argparse.ArgumentParser(description="Replay two sites night by night.")
    parser.add_argument("what", choices=replays)
    parser.add_argument("--data", type=Path, default=os.environ.get("SQLREC_DATA"))
    parser.add_argument("--site", action="append", choices=["retail", "deskdrop"], help="only this one")
    parser.add_argument("--every", type=int, help="days between builds")
    parser.add_argument("--model", default="item-knn", help="for guards")
    parser.add_argument("--window", type=float, help="for guards: learn from only so many days")
    options, sound = parser.parse_args(), True
    if not options.data:
        parser.error("name the folder of public data sets with --data or SQLREC_DATA")
    logging.getLogger("sqlrec").setLevel(logging.ERROR)
    for site, events in read_sites(options.data).items():
        if site in (options.site or [site]):
            with TemporaryDirectory() as folder, chdir(folder):
                sound &= replays[options.what](site, events, options)
    sys.exit(0 if sound else 1)


if __name__ == "__main__":
    main()
