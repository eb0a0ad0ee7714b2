"""The plans of the top-k product on PostgreSQL and on Spark."""

import math
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from sqlrec.dialects import Sql
from sqlrec.engines.base import Engine
from sqlrec.steps.product import Cut, Product, Side
from sqlrec.steps.progress import Progress

# Below this, more connections to PostgreSQL cost more than they save.
ENTRIES_FOR_WORKERS = 20_000
# What one Spark task joins and sums. Its totals then fit in about a gigabyte.
TERMS_PER_TASK = 10_000_000
MOST_TASKS = 20_000


def run_in_warehouse(engine: Engine, name: str, product: Product, cut: Cut, progress: Progress) -> Sql:
    if engine.dialect.name == "spark":
        return _run_spread(engine, name, product, cut)
    if cut.k and not (cut.only or cut.per_category):
        return _run_row_by_row(engine, name, product, cut)
    return _run_whole(engine, name, product, cut)


def _run_whole(engine: Engine, name: str, product: Product, cut: Cut) -> Sql:
    totals = engine.render("operators/product", product=product, cut=cut)
    select = engine.render("operators/cut", candidates=Sql(f"(\n{totals}\n)"), cut=cut, keep=[])
    return engine.create_scratch(name, select)


def _run_row_by_row(engine: Engine, name: str, product: Product, cut: Cut) -> Sql:
    """One row's totals fit in the cache, and its best k need a heap and not a sort."""
    from sqlrec.engines.postgres import Postgres
    from sqlrec.engines.postgres_workers import workers_for

    assert isinstance(engine, Postgres)
    with ExitStack() as stack:
        is_heavy = engine.count(Sql(f"{product.left.relation} as entries")) >= ENTRIES_FOR_WORKERS
        workers = stack.enter_context(workers_for(engine)) if is_heavy else None

        def helper(role: str, select: Sql) -> Sql:
            if workers:
                return workers.share(role, select)
            relation = engine.create_scratch(f"{name}__{role}", select)
            stack.callback(engine.drop_scratch, relation)
            return relation

        def packed(role: str, relation: Sql, row: str, col: str, weight: str | None = None) -> Sql:
            return helper(
                role, engine.render("postgres/packed", relation=relation, row=row, col=col, weight=weight)
            )

        def copied(role: str, relation: Sql | None) -> Sql | None:
            return relation and helper(role, engine.all_rows(Sql(f"{relation} as copied")))

        left, right = product.left, product.right
        right_rows = packed("right", right.relation, right.via, right.key, right.weight)
        engine.fetch("postgres/index_rows", relation=right_rows)
        render = partial(
            engine.render,
            "postgres/top_k",
            product=replace(product, scale=copied("scale", product.scale)),
            cut=replace(cut, divisors=copied("sizes", cut.divisors), allowed=copied("items", cut.allowed)),
            left_rows=packed("left", left.relation, left.key, left.via, left.weight),
            right_rows=right_rows,
            excluded_rows=cut.excluded and packed("out", cut.excluded, cut.row, cut.col),
        )
        if not workers:
            return engine.create_scratch(name, render(parts=1))
        tables = workers.run(lambda part, parts: render(part=part, parts=parts))
        return engine.create_scratch(
            name, engine.render("results/union", parts=list(map(engine.all_rows, tables)))
        )


def _run_spread(engine: Engine, name: str, product: Product, cut: Cut) -> Sql:
    """Spark sizes its tasks by what they read, but a heavy user or item makes far more rows than it reads."""
    left, right = product.left, product.right
    terms = engine.fetch("operators/work", left=left, right=right).values[0][0]
    tasks = math.ceil(terms / TERMS_PER_TASK)
    if tasks <= 1:
        return _run_whole(engine, name, product, cut)
    work = engine.render("operators/work", left=left, right=right, by_via=True)
    # A piece is a quarter of a task, so that the tasks come out even.
    heavy = engine.render("spark/pieces", work=work, size=TERMS_PER_TASK // 4)
    pieces = engine.create_scratch(f"{name}__pieces", heavy)

    def split(side: Side, copied: bool) -> Side:
        select = engine.render(
            "spark/split", side=side, pieces=pieces, copied=copied, tasks=min(tasks, MOST_TASKS)
        )
        return replace(side, relation=Sql(f"(\n{select}\n)"), via="piece_key")

    result = _run_whole(
        engine, name, replace(product, left=split(left, False), right=split(right, True)), cut
    )
    engine.drop_scratch(pieces)
    return result
