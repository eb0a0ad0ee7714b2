"""Every command once, in the order of a working day, as its arguments and as its method's.

Usage: python -m benchmarks.tour INPUTS FOLDER
Runs the methods in one process, and prints each one's time as JSON.
"""

import json
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import sqlrec

#: Method, the one argument that has no name, and the others.
Call = tuple[str, Any, dict[str, Any]]
FLAGS = {"as_": "--as"}


def tour(inputs: Path, folder: Path) -> dict[str, Call]:
    user, item = {"user": "u1"}, {"item": "i1"}
    return {
        "load": ("load", inputs / "events.csv", {}),
        "load items": ("load", inputs / "items.csv", {"as_": "items"}),
        "build": ("build", None, {}),
        "build again": ("build", None, {}),
        "build item-knn": ("build", None, {"model": "item-knn"}),
        "recommend": ("recommend", None, user),
        "recommend a cart": ("recommend", None, item),
        "similar": ("similar", None, item),
        "explain": ("explain", None, user | item),
        "predict": ("predict", None, user | item | {"model": "item-knn"}),
        "predict pairs": ("predict", None, {"pairs": inputs / "pairs.csv", "model": "item-knn"}),
        "itemsets": ("itemsets", None, {"min_support": 0.0002}),
        "rules": ("rules", None, {"min_support": 0.0002}),
        "evaluate": ("evaluate", None, {"model": "item-knn"}),
        "tune": ("tune", None, {"trials": 2}),
        "status": ("status", None, {}),
        "query": ("query", "select count(distinct item_id) from recommendations", {}),
        "export": ("export", "recommendations", {"to": folder / "lists.csv"}),
        "compile": ("compile", None, {"dialect": "postgres", "model": "item-knn"}),
        "load a day": ("load", inputs / "day.csv", {}),
        "forget": ("forget", None, user),
        "rollback": ("rollback", None, {}),
    }


def arguments(call: Call) -> list[Any]:
    command, first, named = call
    options = [(FLAGS.get(name, "--" + name.replace("_", "-")), value) for name, value in named.items()]
    return [command, *([first] if first else []), *(word for option in options for word in option)]


def main(inputs: Path, folder: Path) -> None:
    seconds = {}
    with sqlrec.connect(folder / "python.duckdb") as rec:
        rec.query("select 1")  # This imports pandas.
        for name, (method, first, named) in tour(inputs, folder).items():
            start = perf_counter()
            getattr(rec, method)(*([first] if first else []), **named)
            seconds[name] = perf_counter() - start
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
