"""Try each limit in docs/limits.md, at it and just past it, under a cap on memory and CPU time.

    python -m benchmarks.limits [WORD]

With WORD, only the trials whose names hold it. The caps need Linux.
"""

import random
import re
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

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

#: A name, the text of in.csv, a command, and words that it must print. "Error" means that it must fail.
Trial = tuple[str, str, str, str]


def one_basket_each(users: int, items: int) -> str:
    return "user,item\n" + "".join(f"u{user},i{item}\n" for user in range(users) for item in range(items))


def long_tail(items: int) -> str:
    return "user,item\n" + "".join(
        f"u{(item + step) // 5},i{item}\n" for item in range(items) for step in (0, 2)
    )


def trials() -> Iterator[Trial]:
    load, build = "load in.csv", "build in.csv --sql-only --model"
    yield "line, at", f"user,item\nu,{'x' * 1_999_000}\n", load, "loaded"
    yield "line, past", f"user,item\nu,a\nu,{'x' * 50_000_000}\n", load, "Error.*2,000,000"
    yield "title lines, at", "Report\n" * 29 + LOG, load, "loaded"
    yield "title lines, past", "Report\n" * 30 + LOG, load, "Error"
    yield "year, at", "user,item,timestamp\nu,a,1000-01-01\nu,b,9999-12-31\n", load, "loaded"
    yield "year, past", "user,item,timestamp\nu,a,2025-01-01\nu,b,0999-12-31\n", load, "Error.*line 3"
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
    members = ",".join(f"m{number}" for number in range(21))
    yield "members, past", LOG, f"{build} ensemble --set members={members}", "Error.*20 at most"
    sweep = ",".join(map(str, range(1, 502)))
    yield "variants, past", LOG, f"evaluate --model item-knn --set k={sweep}", "Error.*500"
    yield "folds, past", LOG, "evaluate --split kfold --folds 101", "Error.*100"
    yield "trials, past", LOG, "tune --trials 1001", "Error.*1,000"


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def attempt(text: str, command: str, words: str) -> tuple[bool, str]:
    """Whether the command did as expected, and the end of what it printed."""
    with TemporaryDirectory() as folder:
        Path(folder, "in.csv").write_text(text)
        for each in [command] if "in.csv" in command else ["load in.csv", command]:
            arguments = [sys.executable, "-m", "sqlrec", *each.split(), "--memory-limit=2GB", "--threads=2"]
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
