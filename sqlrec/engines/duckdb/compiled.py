"""The compiled plan of the top-k product: fetch both sides from DuckDB, run the kernel, put the ranks back."""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import kernel, matrices
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.kernel import Array, Columns, Matrix
from sqlrec.engines.duckdb.matrices import Matrices
from sqlrec.engines.duckdb.pieces import Pieces, share, share_of_keys, stored
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.execution.threads import in_order
from sqlrec.relations import Relation, Statement, Subquery

TERMS_PER_TASK = 100_000_000
RESULTS_PER_TASK = 500_000
DENSE_TOTALS_PER_TASK = 2_000_000


def warm_up() -> None:
    kernel.count_rows(np.empty(0, np.uint32), np.zeros(1, np.int64))


def run_compiled(
    fetched: Matrices, pieces: Pieces, name: str, product: Product, top_k: TopK, progress: Progress
) -> Relation:
    engine = fetched.engine
    no_ranks = engine.render("duckdb/no_ranks", product=product, top_k=top_k)
    found = engine.create_scratch(name if pieces.cols == 1 else f"{name}__pieces", no_ranks)
    left, right, excluded, only = product.left, product.right, top_k.excluded, top_k.only
    pairs = [SparseMatrix(each, top_k.row, top_k.col) for each in (excluded, only) if each]
    with stored(engine, pieces, name, left, right, *pairs) as tables:
        left, right = (replace(side, relation=tables[side.relation]) for side in (left, right))
        own = replace(top_k, excluded=excluded and tables[excluded], only=only and tables[only])
        _fill(found, fetched, pieces, replace(product, left=left, right=right), own, progress)
    return found if pieces.cols == 1 else _merged(engine, name, no_ranks, found, top_k)


def _fill(
    found: Relation, fetched: Matrices, pieces: Pieces, product: Product, top_k: TopK, progress: Progress
) -> None:
    engine, threads = fetched.engine, fetched.engine.threads()
    wanted = (product.left, product.right.transposed())
    with fetched.holding(pieces, *wanted), _one_blas_thread() if product.dense else nullcontext():
        for col in range(pieces.cols):
            right = fetched.of(share_of_keys(engine, product.right, col, pieces.cols).transposed())
            for row in range(pieces.rows):
                job = _Job(fetched, right, *_some_rows(engine, product, top_k, row, pieces.rows))
                tasks = job.tasks(threads, min(RESULTS_PER_TASK, (pieces.at_once or math.inf) / threads))
                shown = progress.through(tasks, col * pieces.rows + row, pieces.cols * pieces.rows)
                matrices.append(engine, found, in_order(job.run, shown, threads))
                del job
            del right


def _merged(engine: DuckDB, name: str, no_ranks: Statement, found: Relation, top_k: TopK) -> Relation:
    """The best of each share's best columns, in the order of the rows."""
    result = engine.create_scratch(name, no_ranks)
    again = replace(top_k, excluded=None, only=None, boosted=False)
    best = Subquery(engine.render("operators/top_k", candidates=found, top_k=again))
    columns = [(each, each) for each in (top_k.row, top_k.col, Sql("rank"), Sql("score"))]
    engine.append_scratch(
        result, engine.render("operators/columns", relation=best, columns=columns, order_by=top_k.row)
    )
    engine.drop_scratch(found)
    return result


def _one_blas_thread() -> Any:
    from threadpoolctl import threadpool_limits

    # The tasks already use every core.
    return threadpool_limits(1, "blas")


def _some_rows(engine: DuckDB, product: Product, top_k: TopK, part: int, parts: int) -> tuple[Product, TopK]:
    """The same product, for one of `parts` shares of its rows."""
    excluded, only = (
        pairs and share(engine, pairs, top_k.row, part, parts) for pairs in (top_k.excluded, top_k.only)
    )
    left = share_of_keys(engine, product.left, part, parts)
    return replace(product, left=left), replace(top_k, excluded=excluded, only=only)


class _Job:
    def __init__(self, fetched: Matrices, right: Matrix, product: Product, top_k: TopK) -> None:
        self.engine, self.top_k = fetched.engine, top_k
        self.left = fetched.of(left := product.left)
        self.right = matrices.padded(right, matrices.beyond(self.left[1]))
        self.height = len(self.left[0]) - 1
        excluded, only = (self._pairs(fetched, pairs, left) for pairs in (top_k.excluded, top_k.only))
        self.pairs = (excluded, only, top_k.not_self)
        self.width = max(
            matrices.beyond(self.right[1]), matrices.beyond(excluded[1]), matrices.beyond(only[1]), 1
        )
        self.k = min(top_k.number or self.width, self.width)
        largest = self.engine.rows(self.engine.all_rows(product.scale)).values[0][0] if product.scale else 1.0
        self.reduction = (product.reduce == "max", 65536 * float(largest), product.min_count)
        self.columns = self._columns()
        # A rank score has the digits to give such a count back.
        is_small_count = not (left.weight or product.right.weight) and len(self.right[0]) < 1 << 24
        self.keeps_totals = bool(top_k.divisors) and not is_small_count
        self.terms = np.zeros(self.height, np.int64)
        kernel.count_terms(self.left, np.diff(self.right[0]).astype(np.int32), self.terms)
        self.dense = (
            matrices.dense(self.right, 0, len(self.right[0]) - 1, self.width) if product.dense else None
        )

    def _pairs(self, fetched: Matrices, relation: Relation | None, left: SparseMatrix) -> Matrix:
        if relation is None:
            return np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0)
        if (relation, self.top_k.row, self.top_k.col) == (left.relation, left.key, left.inner_key):
            return self.left
        return matrices.padded(
            fetched.of(SparseMatrix(relation, self.top_k.row, self.top_k.col)), self.height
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

    def tasks(self, threads: int, most_results: float) -> list[tuple[int, int]]:
        """Ranges of rows, each of bounded time and memory, and enough of them to keep every thread busy."""
        if self.dense is not None:
            cost = np.full(self.height, self.width / DENSE_TOTALS_PER_TASK)
        else:
            terms_per_task = min(TERMS_PER_TASK, self.terms.sum() / (4 * threads) + 1)
            cost = np.maximum(self.terms / terms_per_task, self._most_results(0, self.height) / most_results)
        return matrices.ranges(cost)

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
