"""The plan of the top-k product on Spark."""

import math
from dataclasses import replace

from sqlrec.execution.engine import Engine
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.relations import Relation, Subquery

# What one Spark task joins and sums. Its totals then fit in about a gigabyte.
TERMS_PER_TASK = 10_000_000
MOST_TASKS = 20_000


def run_top_k(engine: Engine, name: str, product: Product, top_k: TopK, progress: Progress) -> Relation:
    """Spark sizes its tasks by what they read, but a heavy user or item makes far more rows than it reads."""
    left, right = product.left, product.right
    tasks = math.ceil(engine.terms(product) / TERMS_PER_TASK)
    if tasks <= 1:
        return engine.run_whole(name, product, top_k)
    work = engine.render("operators/work", left=left, right=right, by_inner_key=True)
    # A piece is a quarter of a task, so that the tasks come out even.
    heavy = engine.render("spark/pieces", work=work, size=TERMS_PER_TASK // 4)
    pieces = engine.create_scratch(f"{name}__pieces", heavy)

    def split(matrix: SparseMatrix, copied: bool) -> SparseMatrix:
        select = engine.render(
            "spark/split", matrix=matrix, pieces=pieces, copied=copied, tasks=min(tasks, MOST_TASKS)
        )
        return replace(matrix, relation=Subquery(select), inner_key="piece_key")

    result = engine.run_whole(
        name, replace(product, left=split(left, False), right=split(right, True)), top_k
    )
    engine.drop_scratch(pieces)
    return result
