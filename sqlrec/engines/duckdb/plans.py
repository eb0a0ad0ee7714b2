"""Choose how to run a top-k product. Every plan gives the same ranks."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from sqlrec.engines.duckdb import sorting
from sqlrec.engines.duckdb.blocks import BLOCK_TERMS, run_in_blocks
from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.engines.duckdb.pieces import Pieces
from sqlrec.execution.derived import derivation_of
from sqlrec.execution.planner import Plan, Planner
from sqlrec.execution.product import Credits, Product, RightSide, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.relations import Relation, Statement, Subquery

if TYPE_CHECKING:
    from sqlrec.engines.duckdb.matrices import Matrices

# SQL gets through about this many terms in the time that numba takes to start.
TERMS_TO_START_NUMBA = 6_000_000
TERMS_ONCE_STARTED = 100_000
# With this many entries, counting the terms would cost more than a wrong choice.
ENTRIES_THAT_SETTLE_IT = 1_000_000
ENTRIES_ONCE_STARTED = 20_000
#: So many nearly always give enough work for the compiled plan.
EVENTS_THAT_NEED_NUMBA = 50_000
PAIRS_WORTH_SORTING = 300_000
# A kept graph has at most a row for each term, and a row takes 16 bytes.
MOST_TERMS_TO_KEEP = 6_000_000
# Arrays may take this much of --memory-limit. DuckDB gets the rest meanwhile.
SHARE_OF_MEMORY = 0.6
# While they are fetched, arrays take at most this many times the room of the tables that they come from.
ARRAYS_PER_TABLE = 8

_numba_wanted = threading.Event()


def start_numba() -> None:
    """Get the compiled plan ready on another thread, while DuckDB does what comes before it."""

    def start() -> None:
        from sqlrec.engines.duckdb import compiled

        compiled.warm_up()

    if not _numba_wanted.is_set():
        _numba_wanted.set()
        threading.Thread(target=start).start()


class DuckDBPlanner(Planner):
    def __init__(self, engine: LimitedDuckDB, sql_only: bool) -> None:
        super().__init__()
        self.engine = engine
        self.sql_only = sql_only

    @cached_property
    def _fetched(self) -> "Matrices":
        # This brings in numba.
        from sqlrec.engines.duckdb.matrices import Matrices

        _numba_wanted.set()
        return Matrices(self.engine)

    def choose(self, product: Product) -> Plan | None:
        """A plan, or None where the operator's template is best run as one statement."""
        engine, is_ready = self.engine, self.finds_causes()
        if "compiled" in self.used and self._is_roomy():
            # Counting a view's entries would take half as long as fetching them.
            return self._compiled(Pieces())
        left, right = self._entries(product.left), self._entries(product.right)
        if left >= (ENTRIES_ONCE_STARTED if is_ready else ENTRIES_THAT_SETTLE_IT):
            terms = float("inf")
        else:
            terms = engine.terms(product)
        if terms >= (TERMS_ONCE_STARTED if is_ready else TERMS_TO_START_NUMBA) and not self.sql_only:
            return self._compiled(Pieces.within(self._room(), product, left, right))
        self.used.add("sql")
        return partial(run_in_blocks, engine, right) if terms > BLOCK_TERMS / 10 else None

    def _compiled(self, pieces: Pieces) -> Plan:
        from sqlrec.engines.duckdb import compiled

        self.used.add("compiled")
        return partial(compiled.run_compiled, self._fetched, pieces)

    def _is_roomy(self) -> bool:
        """Whether anything that a view of the tables in hand can give fits in one piece."""
        engine = self.engine
        return not engine.is_limited and ARRAYS_PER_TABLE * engine.memory_used() < self._room()

    def finds_causes(self) -> bool:
        return _numba_wanted.is_set() and not self.sql_only

    def largest_causes(self, name: str, credits: Credits, pairs: Relation) -> Relation:
        from sqlrec.engines.duckdb import causes

        if self._is_roomy():
            return causes.run_compiled(self._fetched, Pieces(), name, credits, pairs)
        # The left side is fetched whole, with its causes, which takes as much as four times its entries would.
        left = 4 * self._entries(credits.left)
        right = self._entries(credits.right) + (self._entries(credits.offered) if credits.offered else 0)
        pieces = Pieces.within(self._room(), Product(credits.left, credits.right), left, right)
        return causes.run_compiled(self._fetched, pieces, name, credits, pairs)

    def choose_distinct(self, most: int | None) -> Callable[[str, Relation, str, str], Relation] | None:
        """A plan for up to `most` pairs, or None for the template."""
        if self.sql_only or not most or most < PAIRS_WORTH_SORTING:
            return None
        memory = most * sorting.BYTES_PER_PAIR
        return partial(sorting.run_sorted, self.engine, memory) if memory < self._room() else None

    def choose_adding(self) -> Callable[[str, Sequence[SparseMatrix]], Relation] | None:
        if "compiled" not in self.used:
            return None
        from sqlrec.engines.duckdb import adding

        return partial(adding.run_compiled, self.engine, None if self._is_roomy() else self._room())

    def choose_totals(self) -> Callable[[Relation, Sequence[RightSide], Relation], dict[str, Any]] | None:
        if "compiled" not in self.used:
            return None
        from sqlrec.engines.duckdb import totals

        return partial(totals.run_compiled, self.engine, None if self._is_roomy() else self._room())

    def _room(self) -> int:
        return int(self.engine.memory_limit() * SHARE_OF_MEMORY)

    def _entries(self, matrix: SparseMatrix) -> int:
        if "_fetched" in vars(self) and (known := self._fetched.entries(matrix)):
            return known
        derivation = derivation_of(matrix.relation)
        return self.engine.count(derivation.rows if derivation else matrix.relation)


class SharingPlanner(DuckDBPlanner):
    """In a sweep, count the projected graph once, where that is quicker than counting it for every variant.

    That is a modest graph in DuckDB's SQL. The compiled plan, and PostgreSQL's row-by-row one, count a graph
    again more quickly than a stored one can be read and cut, and a large graph need not fit in memory.
    """

    def __init__(self, engine: LimitedDuckDB, sql_only: bool) -> None:
        super().__init__(engine, sql_only)
        self._graphs: dict[Statement, Relation] = {}

    def choose(self, product: Product) -> Plan | None:
        plan = super().choose(product)
        in_duckdb_sql = plan is None or (isinstance(plan, partial) and plan.func is run_in_blocks)
        if product.left != product.right or not in_duckdb_sql:
            return plan
        return self._from_graph if self.engine.terms(product) <= MOST_TERMS_TO_KEEP else plan

    def _from_graph(self, name: str, product: Product, top_k: TopK, progress: Progress) -> Relation:
        engine = self.engine
        select = engine.render("duckdb/graph", product=product, top_k=top_k)
        # Only similarities have divisors, and only the latest graph is kept.
        if top_k.divisors and select not in self._graphs:
            for stale in self._graphs.values():
                engine.drop_scratch(stale)
            self._graphs = {select: engine.create_scratch(f"{name}_graph", select)}
        totals = self._graphs.get(select, Subquery(select))
        return engine.create_scratch(name, engine.render("operators/top_k", candidates=totals, top_k=top_k))


class DuckDBWithPlans(LimitedDuckDB):
    def planner(self, sql_only: bool, sweep: bool = False) -> Planner:
        return (SharingPlanner if sweep else DuckDBPlanner)(self, sql_only)
