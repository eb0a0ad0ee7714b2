"""In a sweep, count the projected graph once, where that is quicker than counting it for every variant.

That is a modest graph in DuckDB's SQL. The compiled plan, and PostgreSQL's row-by-row one, count a graph
again more quickly than a stored one can be read and cut, and a large graph need not fit in memory.
"""

from functools import partial

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.blocks import run_in_blocks
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.engines.duckdb.plans import DuckDBPlanner
from sqlrec.execution.planner import Plan
from sqlrec.execution.product import Product, TopK
from sqlrec.execution.progress import Progress

#: A graph has at most a row for each term, and a row takes 16 bytes.
MOST_TERMS = 6_000_000


class SharingPlanner(DuckDBPlanner):
    def __init__(self, engine: DuckDB, sql_only: bool) -> None:
        super().__init__(engine, sql_only)
        self._graphs: dict[Sql, Sql] = {}

    def choose(self, product: Product) -> Plan | None:
        plan = super().choose(product)
        in_duckdb_sql = plan is None or (isinstance(plan, partial) and plan.func is run_in_blocks)
        if product.left != product.right or not in_duckdb_sql:
            return plan
        terms = self.engine.fetch("operators/work", left=product.left, right=product.right).values[0][0]
        return self._from_graph if terms <= MOST_TERMS else plan

    def _from_graph(self, name: str, product: Product, top_k: TopK, progress: Progress) -> Sql:
        engine = self.engine
        select = engine.render("operators/product", product=product, top_k=top_k)
        # Only similarities have divisors, and only the latest graph is kept.
        if top_k.divisors and select not in self._graphs:
            for stale in self._graphs.values():
                engine.drop_scratch(stale)
            self._graphs = {select: engine.create_scratch(f"{name}_graph", select)}
        totals = self._graphs.get(select, Sql(f"(\n{select}\n)"))
        return engine.create_scratch(
            name, engine.render("operators/top_k", candidates=totals, top_k=top_k, keep=[])
        )
