"""Content, factor and hybrid models, from files to stored tables, beside scikit-learn and implicit."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from benchmarks import logs
from benchmarks.harness import Bench, BenchmarkError, Contender, Row, python
from benchmarks.report import Comparison, Measurement, Speed

SIZES = {"small": logs.Shape(100_000, 2_000, 5_000), "large": logs.Shape(2_000_000, 100_000, 30_000)}
# The least share of the peer's listed pairs that sqlrec must also list. scikit-learn's SVD is a randomised
# approximation, and NMF starts from it, so those differ more.
AGREEMENT = {"content": 0.9, "svd": 0.5, "nmf": 0.5, "ensemble": 0.6, "switch": 0.8}
TITLE_WORDS = 8
VOCABULARY = 50_000


def with_titles(log: Path) -> Path:
    """Write LOG.items.csv: each item's title is a few words whose frequencies follow Zipf's law."""
    path = Path(f"{log}.items.csv")
    if not path.exists():
        with duckdb.connect() as connection:
            ids = connection.execute(
                "select distinct item_id from read_csv(?) order by 1", [str(log)]
            ).fetchall()
        words = (
            20 * (VOCABULARY / 20) ** np.random.default_rng(logs.SEED).random((len(ids), TITLE_WORDS))
        ).astype(int)
        lines = [
            f"{item}," + " ".join(f"w{word}" for word in title)
            for (item,), title in zip(ids, words, strict=True)
        ]
        path.write_text("\n".join(["item_id,title", *lines, ""]))
    return log


def shared_pairs(ours: Path, theirs: Path) -> float:
    with duckdb.connect(ours / "sqlrec.duckdb", read_only=True) as connection:
        select = "select count(rank) / count(*) from read_parquet(?) left join recommendations using (user_id, item_id)"
        return connection.execute(select, [str(theirs / "recommendations.parquet")]).fetchall()[0][0]


def row(model: str, shape: logs.Shape, bench: Bench) -> Iterator[Comparison]:
    peer = "scikit-learn" + (" and implicit" if model in ("ensemble", "switch") else "")
    ours = Contender(model, partial(python, "benchmarks.build_described", model), logs.TINY_BUT_HEAVY)
    theirs = Contender(peer, partial(python, "benchmarks.peers.sklearn_models", model))
    for contender in (ours, theirs):
        with_titles(logs.cached(contender.warm_up, bench.work))
    measured = bench.race(with_titles(bench.log(shape)), ours, theirs)
    if (share := shared_pairs(bench.output(ours), bench.output(theirs))) < AGREEMENT[model]:
        raise BenchmarkError(f"{model} lists only {share:.0%} of what {peer} does")
    yield Comparison(*measured, Speed(1))


def ratings(bench: Bench) -> Iterator[Comparison]:
    from benchmarks import rating_folds

    rows = rating_folds.read(bench.public(rating_folds.FILES["movielens-small"]))
    rows = rows.head(max(1000, round(len(rows) * bench.scale)))
    (error, seconds), (their_error, their_seconds) = (
        rating_folds.measure(rows, rating_folds.METHODS[name]) for name in ("svd", "SVD")
    )
    ours = Measurement(f"svd, RMSE {error:.4f}", seconds)
    yield Comparison(ours, Measurement(f"Surprise's SVD, RMSE {their_error:.4f}", their_seconds), Speed(1))


ROWS: dict[str, Row] = {
    f"{model}-{size}": partial(row, model, shape) for model in AGREEMENT for size, shape in SIZES.items()
} | {"svd-ratings": ratings}
