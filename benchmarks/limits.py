"""Try each limit in docs/limits.md, at it and just past it, under a cap on memory and CPU time.

    python -m benchmarks.limits [WORD]

With WORD, only the trials whose names hold it. The caps need Linux.
"""

import random
import re
import resource
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from sqlrec.models.ease import EaseSettings

MEMORY_CAP = 3 * 2**30
SECONDS_CAP = 120

LOG = "user,item,timestamp,rating\n" + "".join(
    f"u{row % 40},i{random.Random(row).randrange(30)},2025-01-{row % 28 + 1:02},{row % 5 + 1}\n"
    for row in range(400)
)
# The largest value of each setting that decides how much work a model does.
SETTINGS = [
    ("item-knn", "k", 1_000_000),
    ("user-knn", "k", 1_000_000),
    ("bigrams", "k", 1_000_000),
    ("sequence", "k", 1_000_000),
    ("sequence", "window", 50),
    ("rules", "max_length", 30),
    ("ease", "k", 20_000),
    ("svd", "factors", 500),
    ("nmf", "factors", 500),
    ("nmf", "iterations", 10_000),
    ("ensemble", "depth", 100_000),
]

#: A name, the text of in.csv or files by name, commands, and words that the last one must print.
#: "Error" means that it must fail.
Files = str | dict[str, bytes]
Trial = tuple[str, Files, str, str]


def one_basket_each(users: int, items: int) -> str:
    return "user,item\n" + "".join(f"u{user},i{item}\n" for user in range(users) for item in range(items))


def long_tail(items: int) -> str:
    return "user,item\n" + "".join(
        f"u{(item + step) // 5},i{item}\n" for item in range(items) for step in (0, 2)
    )


def float_id(value: int, sql_type: str) -> Files:
    with TemporaryDirectory() as folder:
        path = Path(folder, "in.parquet")
        duckdb.sql(f"select cast({value} as {sql_type}) as user_id, 'a' as item_id").write_parquet(str(path))
        return {path.name: path.read_bytes()}


def named_model(name: str) -> Files:
    return {"in.csv": LOG.encode(), "sqlrec.toml": f'[models.{name}]\nmodel = "item-knn"\n'.encode()}


def trimming_trials() -> Iterator[Trial]:
    """Each is just past its limit, and counts what is left."""
    with_weights = "build in.csv --model ease; query 'select count(distinct item_id) from similar_items'"
    pairs = "user,item\n" + "".join(f"u{item // 2},i{item}\n" for item in range(60_010))
    yield "trimmed: ease items", pairs, with_weights, r"\b60000\b"
    # Every other user is sampled, so only one of these two pairs joins the ten items.
    sampled = one_basket_each(600_000, 10) + "x,a\nx,b\ny,c\ny,d\n"
    yield "trimmed: ease interactions", sampled, with_weights, r"\b12\b"
    titles = "".join(f"i{item},{'common' if item < 10_010 else f'word{item}'}\n" for item in range(21_000))
    yield (
        "trimmed: content term",
        {"in.csv": b"user,item\nu,i0\n", "items.csv": f"item,title\n{titles}".encode()},
        "load items.csv --as items; build in.csv --model content --repeats -n 20000; "
        "query 'select count(*) from recommendations where score > 0'",
        r"\b10000\b",
    )


def trials() -> Iterator[Trial]:
    load, build = "load in.csv", "build in.csv --sql-only --model"
    yield "line, at", f"user,item\nu,{'x' * 1_999_000}\n", load, "loaded"
    yield "line, past", f"user,item\nu,a\nu,{'x' * 50_000_000}\n", load, "Error.*2,000,000"
    yield "title lines, at", "Report\n" * 29 + LOG, load, "loaded"
    yield "title lines, past", "Report\n" * 30 + LOG, load, "Error"
    yield "year, at", "user,item,timestamp\nu,a,1000-01-01\nu,b,9999-12-31\n", load, "loaded"
    yield "year, past", "user,item,timestamp\nu,a,2025-01-01\nu,b,0999-12-31\n", load, "Error.*line 3"
    for sql_type, limit in (("double", 2**53), ("float", 2**24)):
        stored = "load in.parquet; query 'select user_id from events'"
        yield f"{sql_type} id, at", float_id(limit - 1, sql_type), stored, str(limit - 1)
        yield f"{sql_type} id, past", float_id(limit, sql_type), "load in.parquet", "Error.*lost digits"
    yield "name, at", named_model("m" * 40), f"{build} {'m' * 40}", "m" * 40
    yield "name, past", named_model("m" * 41), f"{build} {'m' * 41}", "Error.*up to 40"
    for side, items, words in (("at", 10_000, "item-knn"), ("past", 200_000, "Not learning from 1 user")):
        crawler = "".join(f"crawler,i{item},2025-01-01,5\n" for item in range(items))
        yield f"history, {side}", LOG + crawler, "build in.csv --model item-knn", words
    yield "list length, at", LOG, f"{build} item-knn -n 100000", "n=100000"
    yield "list length, past", LOG, f"{build} item-knn -n 100001", "Error.*100,000"
    yield "itemsets, at", one_basket_each(3, 23), "itemsets in.csv --min-count 2", "8,388,607 itemsets"
    yield "itemsets, past", one_basket_each(3, 200), "itemsets in.csv --min-count 2", "Error.*--max-itemsets"
    yield "rules, at", one_basket_each(3, 14), "rules in.csv --min-count 2", "rules in at least"
    yield "rules, past", one_basket_each(3, 20), "rules in.csv --min-count 2", "Error.*--max-rules"
    most = EaseSettings.__dataclass_fields__["block_size"].metadata["high"]
    yield "dense solve, at", long_tail(2 * most), f"{build} ease --set block_size={most}", "ease"
    yield "dense solve, past", LOG, f"{build} ease --set block_size={most + 1}", "Error.*block_size"
    for model, name, most in SETTINGS:
        yield f"{model} {name}, at", LOG, f"{build} {model} --set {name}={most}", model
        yield f"{model} {name}, past", LOG, f"{build} {model} --set {name}={most + 1}", f"Error.*{name}"
    yield "content k, past", LOG, f"{build} content --set k=100001", "Error.*100,?000"
    yield "trimmed: svd neighbours", long_tail(21_000), "build in.csv --model svd --set factors=8", "svd"
    yield "trimmed: audited users", one_basket_each(21_000, 2) + "u0,rare\n", f"{build} popular", "21000"
    yield from trimming_trials()
    members = ",".join(f"m{number}" for number in range(21))
    yield "members, past", LOG, f"{build} ensemble --set members={members}", "Error.*20 at most"
    sweep = ",".join(map(str, range(1, 502)))
    yield "variants, past", LOG, f"evaluate --model item-knn --set k={sweep}", "Error.*500"
    yield "folds, past", LOG, "evaluate --split kfold --folds 101", "Error.*100"
    yield "trials, past", LOG, "tune --trials 1001", "Error.*1,000"


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def attempt(files: Files, commands: str, words: str) -> tuple[bool, str]:
    """Whether the command did as expected, and the end of what it printed."""
    with TemporaryDirectory() as folder:
        for name, content in ({"in.csv": files.encode()} if isinstance(files, str) else files).items():
            Path(folder, name).write_bytes(content)
        for each in (commands if " in." in commands else f"load in.csv; {commands}").split(";"):
            arguments = [
                sys.executable,
                "-m",
                "sqlrec",
                *shlex.split(each),
                "--memory-limit=2GB",
                "--threads=2",
            ]
            done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, preexec_fn=cap)
    printed = done.stdout + done.stderr
    is_right = done.returncode == int(words.startswith("Error")) and bool(re.search(words, printed))
    return is_right and "Traceback" not in printed, f"exit {done.returncode}: {printed[-300:]}"


def main() -> None:
    failures = 0
    for name, *trial in trials():
        if "".join(sys.argv[1:]) in name:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            is_right, printed = attempt(*trial)
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{name:28} {seconds:6.1f} CPU s  {'ok' if is_right else 'FAILED, ' + printed}", flush=True)
            failures += not is_right
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
