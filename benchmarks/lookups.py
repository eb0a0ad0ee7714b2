"""Time one user's list in a running process, through sqlrec and straight from the table.

Usage: python -m benchmarks.lookups DATABASE USER...
Prints the two median times in seconds.
"""

import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import duckdb

import sqlrec

STORED_ROWS = "select * from recommendations where user_id = ? order by rank"


def measure(look_up: Callable[[str], Any], users: list[str]) -> tuple[float, list[list[str]]]:
    look_up(users[-1])  # The first call imports pandas.
    seconds, lists = [], []
    for user in users:
        start = perf_counter()
        frame = look_up(user)
        seconds.append(perf_counter() - start)
        lists.append(frame["item_id"].tolist())
    return median(seconds), lists


def main(database: str, users: list[str]) -> None:
    with duckdb.connect(database, read_only=True) as connection:
        bare, stored = measure(lambda user: connection.execute(STORED_ROWS, [user]).df(), users)
    recommender = sqlrec.connect(database, read_only=True)
    ours, served = measure(lambda user: recommender.recommend(user=user), users)
    if served != stored or not any(stored):
        sys.exit("recommend() does not return the stored lists.")
    print(ours, bare)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
