"""The compiled plan of the top-k product: fetch both sides from DuckDB, run the kernel, put the ranks back."""

import itertools
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import kernel, matrices
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.kernel import Array, Columns, Matrix
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.execution.threads import in_order

TERMS_PER_TASK = 100_000_000
RESULTS_PER_TASK = 500_000
DENSE_TOTALS_PER_TASK = 2_000_000


def memory_needed(engine: DuckDB, product: Product, left_entries: int, right_entries: int) -> int:
    """Bytes: both sides and the excluded pairs as matrices, and the larger side again while it is fetched."""
    left = left_entries * (12 if product.left.weight else 4)
    right = right_entries * (12 if product.right.weight else 4)
    at_once = right + 4 * right_entries
    if matrices.stored_in_order(engine, product.right.relation, product.right.inner_key):
        at_once = 4 * at_once // matrices.MOST_RANGES
    return left + right + 4 * left_entries + 2 * max(left + 4 * left_entries, at_once)


def warm_up() -> None:
    kernel.count_rows(np.empty(0, np.uint32), np.zeros(1, np.int64))


def run_compiled(
    engine: DuckDB,
    memory: int,
    name: str,
    product: Product,
    top_k: TopK,
    progress: Progress,
    kept: dict[SparseMatrix, Matrix] | None = None,
    parts: int = 1,
) -> Sql:
    """`kept` carries a matrix from one product to the next, whose left side is often this one's right."""
    result = engine.create_scratch(name, engine.render("duckdb/no_ranks", product=product, top_k=top_k))
    with engine.memory_set_aside(memory), _one_blas_thread() if product.dense else nullcontext():
        for part in range(parts):
            job = _Job(engine, *_share(engine, product, top_k, part, parts), {} if kept is None else kept)
            tasks = job.tasks(engine.threads())
            for done, ranks in enumerate(in_order(job.run, tasks, engine.threads()), 1):
                engine.append_arrays(result, ranks)
                progress.update(part * len(tasks) + done, parts * len(tasks))
            del job
    return result


def _one_blas_thread() -> Any:
    from threadpoolctl import threadpool_limits

    # The tasks already use every core.
    return threadpool_limits(1, "blas")


def _share(engine: DuckDB, product: Product, top_k: TopK, part: int, parts: int) -> tuple[Product, TopK]:
    """The same product, for one of `parts` shares of its rows."""
    if parts == 1:
        return product, top_k

    def of(relation: Sql, key: str) -> Sql:
        return engine.render("operators/share", relation=relation, key=key, part=part, parts=parts).subquery()

    left = replace(product.left, relation=of(product.left.relation, product.left.key))
    excluded, only = (pairs and of(pairs, top_k.row) for pairs in (top_k.excluded, top_k.only))
    return replace(product, left=left), replace(top_k, excluded=excluded, only=only)


class _Job:
    def __init__(
        self, engine: DuckDB, product: Product, top_k: TopK, kept: dict[SparseMatrix, Matrix]
    ) -> None:
        self.engine, self.top_k = engine, top_k
        left, right = product.left, product.right
        by_inner_key = replace(right, key=right.inner_key, inner_key=right.key)
        known = kept.get(left)
        kept.clear()
        if left == right:
            keys, inner_keys, weights = matrices.entries(engine, left)
            self.left, self.right = (
                matrices.grouped(keys, inner_keys, weights),
                matrices.grouped(inner_keys, keys, weights),
            )
            kept[by_inner_key] = self.right
        else:
            self.left = known or matrices.fetch(engine, left)
            self.right = matrices.fetch(engine, by_inner_key)
        self.right = matrices.padded(self.right, matrices.beyond(self.left[1]))
        self.height = len(self.left[0]) - 1
        excluded, only = self._pairs(top_k.excluded, left), self._pairs(top_k.only, left)
        self.pairs = (excluded, only, top_k.not_self)
        self.width = max(
            matrices.beyond(self.right[1]), matrices.beyond(excluded[1]), matrices.beyond(only[1]), 1
        )
        self.k = min(top_k.number or self.width, self.width)
        largest = engine.rows(engine.all_rows(product.scale)).values[0][0] if product.scale else 1.0
        self.reduction = (product.reduce == "max", 65536 * float(largest), product.min_count)
        self.columns = self._columns()
        # A rank score has the digits to give such a count back.
        is_small_count = not (left.weight or right.weight) and len(self.right[0]) < 1 << 24
        self.keeps_totals = bool(top_k.divisors) and not is_small_count
        self.terms = np.zeros(self.height, np.int64)
        kernel.count_terms(self.left, np.diff(self.right[0]).astype(np.int32), self.terms)
        self.dense = (
            matrices.dense(self.right, 0, len(self.right[0]) - 1, self.width) if product.dense else None
        )

    def _pairs(self, relation: Sql | None, left: SparseMatrix) -> Matrix:
        if relation is None:
            return np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0)
        if (relation, self.top_k.row, self.top_k.col) == (left.relation, left.key, left.inner_key):
            return self.left
        return matrices.padded(
            matrices.fetch(self.engine, SparseMatrix(relation, self.top_k.row, self.top_k.col)), self.height
        )

    def _columns(self) -> Columns:
        top_k = self.top_k
        as_row = as_col = boosts = np.empty(0)
        categories = np.empty(0, np.int64)
        if top_k.divisors:
            found = matrices.columns(
                self.engine, top_k.divisors, node_key="node_key", as_row="as_row", as_col="as_col"
            )
            as_row = matrices.by_key(found["node_key"], found["as_row"], self.height, np.inf)
            as_col = matrices.by_key(found["node_key"], found["as_col"], self.width, np.inf)
        if top_k.allowed:
            found = matrices.columns(
                self.engine,
                top_k.allowed,
                item_key="item_key",
                boost="boost",
                category="coalesce(category, 0)",
            )
            boosts = matrices.by_key(
                found["item_key"], found["boost"] if top_k.boosted else 1.0, self.width, 0.0
            )
            categories = matrices.by_key(found["item_key"], found["category"], self.width, 0)
        return as_row, matrices.paged(as_col), boosts, categories

    def _most_results(self, first: int, last: int) -> Array:
        only_starts = self.pairs[1][0]
        most = np.minimum(self.terms[first:last], self.k)
        return np.minimum(most, np.diff(only_starts[first : last + 1])) if len(only_starts) else most

    def tasks(self, threads: int) -> list[tuple[int, int]]:
        """Ranges of rows, each of bounded time and memory, and enough of them to keep every thread busy."""
        if self.dense is not None:
            cost = np.full(self.height, self.width / DENSE_TOTALS_PER_TASK)
        else:
            terms_per_task = min(TERMS_PER_TASK, self.terms.sum() / (4 * threads) + 1)
            cost = np.maximum(
                self.terms / terms_per_task, self._most_results(0, self.height) / RESULTS_PER_TASK
            )
        edges = np.flatnonzero(np.diff(np.cumsum(cost).astype(np.int64))) + 1
        return list(itertools.pairwise([0, *edges.tolist(), self.height]))

    def run(self, task: tuple[int, int]) -> dict[str, Array]:
        first, last = task
        most, width = int(self._most_results(first, last).sum()), self.width
        out: tuple[Array, Array, Array, Array] = (
            np.empty(most, np.int32),
            np.empty(most, np.int32),
            np.empty(most, np.int32),
            np.empty(most),
        )
        work = (
            np.zeros(width),
            np.zeros(width, np.int32),
            np.empty(width + 1, np.int64),
            np.empty(width + 1),
            np.empty(width, np.int64),
            np.empty(width if self.keeps_totals else 0),
            np.zeros(matrices.beyond(self.columns[3]), np.int64),
            np.empty(1, np.uint32),
        )
        given = np.empty((0, 0))
        if self.dense is not None:
            busy = self.terms[first:last] > 0
            given = matrices.dense(self.left, first, last, len(self.dense))[busy] @ self.dense
        limits = (self.k, self.top_k.per_category or 0)
        terms = self.terms[first:last]
        found = kernel.top_k(
            first,
            terms,
            self.left,
            self.right,
            given,
            self.reduction,
            self.pairs,
            self.columns,
            limits,
            work,
            out,
        )
        return {
            name: column[:found] for name, column in zip(("row", "col", "rank", "score"), out, strict=True)
        }
