"""PostgreSQL's plans. Each works on one row of a sparse matrix at a time, so its totals fit in the cache."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.engines.postgres.engine import Postgres
from sqlrec.engines.postgres.workers import Workers, workers_for
from sqlrec.execution.planner import Planner
from sqlrec.execution.product import SHARED, Credits, Product, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.relations import Relation, Statement

# Below this, more connections to PostgreSQL cost more than they save.
ENTRIES_FOR_WORKERS = 20_000


class PostgresWithPlans(Postgres):
    def planner(self, sql_only: bool, sweep: bool = False) -> Planner:
        return PostgresPlanner(self)


class PostgresPlanner(Planner):
    def __init__(self, engine: Postgres) -> None:
        super().__init__(self._top_k)
        self.engine = engine

    def _top_k(self, name: str, product: Product, top_k: TopK, progress: Progress) -> Relation:
        if top_k.per_category:
            return self.engine.run_whole(name, product, top_k)
        with _row_by_row(self.engine, name, product.left) as job:

            def pairs(role: str, relation: Relation | None) -> Relation | None:
                return relation and job.packed(role, SparseMatrix(relation, top_k.row, top_k.col))

            return job.run(
                "postgres/top_k",
                product=replace(product, scale=job.copied("scale", product.scale)),
                top_k=replace(
                    top_k,
                    divisors=job.copied("sizes", top_k.divisors),
                    allowed=job.copied("items", top_k.allowed),
                ),
                left_rows=job.packed("left", product.left),
                right_rows=job.packed("right", product.right.transposed()),
                excluded_rows=pairs("out", top_k.excluded),
                wanted_rows=pairs("only", top_k.only),
            )

    def finds_causes(self) -> bool:
        return True

    def largest_causes(self, name: str, credits: Credits, pairs: Relation) -> Relation:
        with _row_by_row(self.engine, name, credits.left) as job:
            return job.run(
                "postgres/largest_causes",
                credits=credits,
                shared=SHARED,
                listed_rows=job.packed("listed", SparseMatrix(pairs, "user_key", "item_key")),
                left_rows=job.packed("left", credits.left, "kind_key", "cause_key"),
                right_rows=job.packed("right", credits.right.transposed()),
                own_rows=credits.own and job.packed("own", credits.own),
                offered_rows=credits.offered and job.packed("offered", credits.offered),
            )


@dataclass(frozen=True)
class _Job:
    """One step, and the tables that it needs while it runs. Workers, if there are any, can read them."""

    engine: Postgres
    name: str
    workers: Workers | None
    cleanup: ExitStack

    def packed(self, role: str, matrix: SparseMatrix, *more: str) -> Relation:
        """The matrix with each row's entries in arrays, and with them `more` of its columns."""
        select = self.engine.render("postgres/packed", matrix=matrix, more=list(map(Sql, more)))
        return self._table(role, select, packed=True)

    def copied(self, role: str, relation: Relation | None) -> Relation | None:
        return relation and self._table(role, self.engine.all_rows(relation))

    def _table(self, role: str, select: Statement, packed: bool = False) -> Relation:
        if self.workers:
            return self.workers.share(role, select, packed=packed)
        relation = self.engine.create_scratch(f"{self.name}__{role}", select, packed)
        self.cleanup.callback(self.engine.drop_scratch, relation)
        return relation

    def run(self, template: str, /, **params: Any) -> Relation:
        engine, render = self.engine, partial(self.engine.render, template, **params)
        if not self.workers:
            return engine.create_scratch(self.name, render(parts=1))
        tables = self.workers.run(lambda part, parts: render(part=part, parts=parts))
        return engine.create_scratch(
            self.name, engine.render("results/union", parts=list(map(engine.all_rows, tables)))
        )


@contextmanager
def _row_by_row(engine: Postgres, name: str, left: SparseMatrix) -> Iterator[_Job]:
    with ExitStack() as stack:
        is_heavy = engine.count(left.relation) >= ENTRIES_FOR_WORKERS
        yield _Job(engine, name, stack.enter_context(workers_for(engine)) if is_heavy else None, stack)
