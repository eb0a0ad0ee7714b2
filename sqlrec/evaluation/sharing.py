"""In a sweep, count the projected graph once, where the engine would otherwise count it for every variant."""

from sqlrec.dialects import Sql
from sqlrec.engines.base import Engine
from sqlrec.steps.plans import Plan, Planner
from sqlrec.steps.product import Cut, Product
from sqlrec.steps.progress import Progress


class SharingPlanner(Planner):
    """The compiled and block plans never hold the whole graph, and count it again faster than it can be read."""

    def __init__(self, engine: Engine, sql_only: bool) -> None:
        super().__init__(engine, sql_only)
        self._graphs: dict[Sql, Sql] = {}

    def choose(self, product: Product) -> Plan | None:
        plan = super().choose(product)
        return self._from_graph if plan is None and product.left == product.right else plan

    def _from_graph(self, name: str, product: Product, cut: Cut, progress: Progress) -> Sql:
        select = self.engine.render("operators/product", product=product, cut=cut)
        # Similarities are what has divisors. Only the latest graph is kept, since it can be large.
        if cut.divisors and select not in self._graphs:
            for stale in self._graphs.values():
                self.engine.drop_scratch(stale)
            self._graphs = {select: self.engine.create_scratch(f"{name}_graph", select)}
        totals = self._graphs.get(select, Sql(f"(\n{select}\n)"))
        return self.engine.create_scratch(
            name, self.engine.render("operators/cut", candidates=totals, cut=cut, keep=[])
        )
