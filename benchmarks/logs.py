"""Seeded event logs: skewed popularity and history lengths, taste groups, shuffled text ids."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

SEED = 1
GROUPS = 50
IN_GROUP = 0.7  # The share of a user's events that go to their group's items.
POPULARITY_EXPONENT = 0.9  # The item of rank r is drawn in proportion to (r + HEAD) ** -this.
HEAD = 20
LENGTH_SIGMA = 1.0  # History lengths are log-normal.
ROWS_A_WRITE = 2_000_000

Integers = NDArray[np.int64]


class Shape(NamedTuple):
    events: int
    users: int
    items: int

    def scaled(self, scale: float) -> "Shape":
        """Keep the mean history length, and enough items that the log stays sparse."""
        length = self.events / self.users
        users = max(20, round(self.users * scale))
        events = round(users * length)
        items = max(round(self.items * scale), min(self.items, round(20 * length)))
        return Shape(events, users, items)


SHOP = Shape(5_500_000, 1_000_000, 100_000)
DENSE = Shape(11_000_000, 70_000, 10_000)
RECIPES = Shape(4_200_000, 65_000, 860_000)
SONGS = Shape(48_000_000, 1_200_000, 380_000)
FEW_USERS = Shape(1_000_000, 50_000, 20_000)
TEN_TIMES_THE_USERS = Shape(10_000_000, 500_000, 20_000)
TINY = Shape(3_000, 200, 300)
# Few events but many pairs, so that a warm-up takes the compiled plan and fills numba's cache.
TINY_BUT_HEAVY = Shape(300_000, 300, 6_000)

GOWALLA = "tasks/gowalla/train.csv.gz"


def draw_items(random: np.random.Generator, users: Integers, items: int) -> Integers:
    power = 1 - POPULARITY_EXPONENT
    low, high = HEAD**power, (items + HEAD) ** power
    rank = (random.uniform(low, high, len(users)) ** (1 / power) - HEAD).astype(np.int64)
    # Groups own every GROUPS-th rank, so each has hits and a long tail.
    own = rank - rank % GROUPS + users % GROUPS
    return np.where((random.random(len(users)) < IN_GROUP) & (own < items), own, rank)


def distinct(values: Integers) -> Integers:
    values = np.sort(values)
    return np.compress(np.diff(values, prepend=-1) != 0, values)


def draw_pairs(random: np.random.Generator, shape: Shape) -> Integers:
    """Exactly `shape.events` distinct pairs, each coded as user * items + item."""
    activity = random.lognormal(0, LENGTH_SIGMA, shape.users)
    everyone = np.arange(shape.users)

    def draw_users(count: int) -> Integers:
        return np.repeat(everyone, random.multinomial(count, activity / activity.sum()))

    # Every user and every item gets one event first.
    pairs = distinct(
        np.concatenate(
            [
                everyone * shape.items + draw_items(random, everyone, shape.items),
                draw_users(shape.items) * shape.items + random.permutation(shape.items),
            ]
        )
    )
    while len(pairs) < shape.events:
        users = draw_users(shape.events - len(pairs))
        drawn = distinct(users * shape.items + draw_items(random, users, shape.items))
        places = np.searchsorted(pairs, drawn)
        new = pairs[np.minimum(places, len(pairs) - 1)] != drawn
        pairs = np.insert(pairs, places[new], drawn[new])
    return pairs


def text_ids(random: np.random.Generator, prefix: str, count: int) -> pa.Array:
    """Ids in random order, so that they give away neither popularity nor group."""
    numbers = pa.array(random.permutation(count)).cast(pa.string())
    return pc.binary_join_element_wise(prefix, numbers, "")


def write(shape: Shape, path: Path) -> None:
    random = np.random.default_rng(SEED)
    pairs = draw_pairs(random, shape)
    random.shuffle(pairs)
    user_ids, item_ids = text_ids(random, "u", shape.users), text_ids(random, "i", shape.items)
    options = csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as file:
        file.write(b"user_id,item_id\n")
        for start in range(0, len(pairs), ROWS_A_WRITE):
            users, items = np.divmod(pairs[start : start + ROWS_A_WRITE], shape.items)
            rows = pa.table({"user_id": user_ids.take(users), "item_id": item_ids.take(items)})
            csv.write_csv(rows, file, options)


def cached(shape: Shape, folder: Path) -> Path:
    """The log as a CSV file, written unless this version of the generator already has."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:8]
    path = folder / f"log-{shape.events}-{shape.users}-{shape.items}-{version}.csv"
    if not path.exists():
        partial = path.with_suffix(".partial")
        write(shape, partial)
        partial.rename(path)
    return path


def share_of_users(log: Path, share: float, folder: Path) -> Path:
    path = folder / f"{log.parent.name}-{share:g}.csv"
    with duckdb.connect() as connection:
        connection.sql(
            """
            select *
            from read_csv($log, header = true, all_varchar = true)
            where hash(user_id) % 1000000 < $share * 1000000
            """,
            params={"log": str(log), "share": share},
        ).write_csv(str(path))
    return path
