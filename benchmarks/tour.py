"""Every command once, in the order of a working day, as its arguments and as its method's.

Usage: python -m benchmarks.tour INPUTS FOLDER
Runs the methods in one process, and prints each one's time as JSON.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import sqlrec

#: Method, the one argument that has no name, and the others.
Call = tuple[str, Any, dict[str, Any]]
FLAGS = {"as_": "--as"}
PAGES = """
[placements.home]
where = "price < 20 or users.tier = 'gold'"
pinned = ["i2"]
new_slots = [3]

[placements.dearer]
where = "price > viewed.price"

[experiment]
name = "tour"
arms = { auto = 1, item-knn = 1 }
"""


def tour(inputs: Path, folder: Path) -> Iterator[tuple[str, Call]]:
    """Run each call before asking for the next, with the settings in the folder's sqlrec.toml."""
    user, item, knn = {"user": "u1"}, {"item": "i1"}, {"model": "item-knn"}
    many = {"item": [f"i{number}" for number in range(1, 101)]}
    yield from {
        "load": ("load", inputs / "events.csv", {}),
        "load items": ("load", inputs / "items.csv", {"as_": "items"}),
        "load users": ("load", inputs / "users.csv", {"as_": "users"}),
        "build": ("build", None, {}),
        "build again": ("build", None, {}),
        "rollback": ("rollback", None, {}),
        "build item-knn": ("build", None, knn),
        "recommend": ("recommend", None, user),
        "recommend a cart": ("recommend", None, item),
        "recommend a session": ("recommend", None, user | item),
        "recommend 100 users": ("recommend", None, {"user": [f"u{number}" for number in range(1, 101)]}),
        "recommend histories": ("recommend", None, {"histories": inputs / "day.csv"}),
        "rank 100 items": ("rank", None, user | many),
        "audience": ("audience", None, item),
        "similar": ("similar", None, item),
        "similar together": ("similar", None, item | {"together": True}),
        "recommend_user in SQL": ("query", "from recommend_user('u1')", {}),
        "recommend_cart in SQL": ("query", "from recommend_cart(['i1', 'i2'])", {}),
        "explain": ("explain", None, user | item),
        "predict": ("predict", None, user | item | knn),
        "predict pairs": ("predict", None, {"pairs": inputs / "pairs.csv", "model": "item-knn"}),
        "itemsets": ("itemsets", None, {"min_support": 0.0002, "max_length": 3}),
        "rules": ("rules", None, {"min_support": 0.0002, "max_length": 3}),
        "evaluate": ("evaluate", None, knn),
        "evaluate carts": ("evaluate", None, knn | {"task": "cart"}),
        "evaluate rolling folds": ("evaluate", None, knn | {"horizon": "7d", "folds": 2}),
        "tune": ("tune", None, {"trials": 2}),
        "status": ("status", None, {}),
        "query": ("query", "select count(distinct item_id) from recommendations", {}),
        "export": ("export", "recommendations", {"to": folder / "lists.csv"}),
        "compile": ("compile", None, {"dialect": "postgres", "model": "item-knn"}),
        "load a day": ("load", inputs / "day.csv", {}),
        "unload": ("unload", 4, {}),
        "load with select": ("load", inputs / "day.csv", {"select": "from day where rating > 1"}),
    }.items()
    (folder / "sqlrec.toml").write_text(PAGES)
    yield from {
        "build placements and publish": ("build", None, {"publish": folder / "copy.duckdb"}),
        "recommend a placement": ("recommend", None, user | {"placement": "home"}),
        "similar in a placement": ("similar", None, item | {"placement": "dearer"}),
        "experiment": ("experiment", None, {"since": "2025-12-01"}),
        "forget": ("forget", None, user),
    }.items()


def arguments(call: Call) -> list[Any]:
    command, first, named = call
    words = [command, *([first] if first else [])]
    for name, given in named.items():
        flag = FLAGS.get(name, "--" + name.replace("_", "-"))
        for value in given if isinstance(given, list) else [given]:
            words += [flag] if value is True else [flag, value]
    return words


def main(inputs: Path, folder: Path) -> None:
    seconds = {}
    with sqlrec.connect(folder / "sqlrec.duckdb", config=folder / "sqlrec.toml") as rec:
        rec.query("select 1")  # This imports pandas.
        for name, (method, first, named) in tour(inputs, folder):
            start = perf_counter()
            getattr(rec, method)(*([first] if first else []), **named)
            seconds[name] = perf_counter() - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
