"""Cut a product into pieces whose arrays fit in memory. Each is a share of the rows, for a share of the columns."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.execution.product import Product, SparseMatrix
from sqlrec.relations import Relation, Subquery

# While it is fetched, an entry is in DuckDB's result, in numpy's copy of that, and in its row.
BYTES_TO_FETCH = 40


@dataclass(frozen=True)
class Pieces:
    #: How many shares of the rows, and of the columns.
    rows: int = 1
    cols: int = 1
    #: How many entries may be fetched at a time, if not all.
    at_once: int | None = None
    #: The bytes that the arrays of one piece take.
    memory: int = 0

    @classmethod
    def within(cls, room: int, product: Product, left_entries: int, right_entries: int) -> "Pieces":
        # Beside the left side there are about as many pairs to leave out.
        left = left_entries * (16 if product.left.weight else 8)
        right = right_entries * (12 if product.right.weight else 4)
        # Views are worked out as they are fetched, so DuckDB needs more of the memory.
        if (whole := left + right + BYTES_TO_FETCH * max(left_entries, right_entries)) < room / 2:
            return cls(memory=whole)
        fetching = room // 4
        # Each share of the columns goes through the whole left side, so the right side gets more room.
        cols = math.ceil(right / (room / 2)) or 1
        rows = math.ceil(left / (room - fetching - right / cols)) or 1
        return cls(rows, cols, fetching // BYTES_TO_FETCH, left // rows + right // cols + fetching)


@contextmanager
def stored(
    engine: DuckDB, pieces: Pieces, name: str, *sides: SparseMatrix | None
) -> Iterator[dict[Relation, Relation]]:
    """A table for the relation of each side, where that is read in shares.

    A view would be worked out for every share, and in the little memory that the arrays leave.
    """
    columns: dict[Relation, set[str | None]] = {}
    for side in filter(None, sides):
        columns.setdefault(side.relation, set()).update((side.key, side.inner_key, side.weight))
    if not pieces.at_once:
        yield {relation: relation for relation in columns}
        return
    tables: dict[Relation, Relation] = {}
    for relation, names in columns.items():
        pairs = [(each, each) for each in sorted(filter(None, names))]
        select = engine.render("operators/columns", relation=relation, columns=pairs)
        tables[relation] = engine.create_scratch(f"{name}__side_{len(tables)}", select)
    yield tables
    for table in tables.values():
        engine.drop_scratch(table)


def share(engine: DuckDB, relation: Relation, key: str, part: int, parts: int) -> Relation:
    if parts == 1:
        return relation
    return Subquery(engine.render("operators/share", relation=relation, key=Sql(key), part=part, parts=parts))


def share_of_keys(engine: DuckDB, side: SparseMatrix, part: int, parts: int) -> SparseMatrix:
    return replace(side, relation=share(engine, side.relation, side.key, part, parts))
