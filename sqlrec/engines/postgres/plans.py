"""The plans of the top-k product on PostgreSQL."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from sqlrec.dialects import Sql
from sqlrec.engines.postgres.engine import Postgres
from sqlrec.engines.postgres.workers import workers_for
from sqlrec.execution.planner import Planner
from sqlrec.execution.product import Product, TopK
from sqlrec.execution.progress import Progress

# Below this, more connections to PostgreSQL cost more than they save.
ENTRIES_FOR_WORKERS = 20_000


class PostgresWithPlans(Postgres):
    def planner(self, sql_only: bool, sweep: bool = False) -> Planner:
        return Planner(partial(run_top_k, self))


def run_top_k(engine: Postgres, name: str, product: Product, top_k: TopK, progress: Progress) -> Sql:
    if top_k.per_category:
        return engine.run_whole(name, product, top_k)
    return _run_row_by_row(engine, name, product, top_k)


def _run_row_by_row(engine: Postgres, name: str, product: Product, top_k: TopK) -> Sql:
    """One row's totals fit in the cache, and its best k need a heap and not a sort."""
    with ExitStack() as stack:
        is_heavy = engine.count(Sql(f"{product.left.relation} as entries")) >= ENTRIES_FOR_WORKERS
        workers = stack.enter_context(workers_for(engine)) if is_heavy else None

        def helper(role: str, select: Sql, packed: bool = False) -> Sql:
            if workers:
                return workers.share(role, select, packed=packed)
            relation = engine.create_scratch(f"{name}__{role}", select, packed)
            stack.callback(engine.drop_scratch, relation)
            return relation

        def packed(role: str, relation: Sql, row: str, col: str, weight: str | None = None) -> Sql:
            select = engine.render("postgres/packed", relation=relation, row=row, col=col, weight=weight)
            return helper(role, select, packed=True)

        def copied(role: str, relation: Sql | None) -> Sql | None:
            return relation and helper(role, engine.all_rows(Sql(f"{relation} as copied")))

        left, right = product.left, product.right
        render = partial(
            engine.render,
            "postgres/top_k",
            product=replace(product, scale=copied("scale", product.scale)),
            top_k=replace(
                top_k, divisors=copied("sizes", top_k.divisors), allowed=copied("items", top_k.allowed)
            ),
            left_rows=packed("left", left.relation, left.key, left.inner_key, left.weight),
            right_rows=packed("right", right.relation, right.inner_key, right.key, right.weight),
            excluded_rows=top_k.excluded and packed("out", top_k.excluded, top_k.row, top_k.col),
            wanted_rows=top_k.only and packed("only", top_k.only, top_k.row, top_k.col),
        )
        if not workers:
            return engine.create_scratch(name, render(parts=1))
        tables = workers.run(lambda part, parts: render(part=part, parts=parts))
        return engine.create_scratch(
            name, engine.render("results/union", parts=list(map(engine.all_rows, tables)))
        )
