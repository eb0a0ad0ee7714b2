"""The plan of `Steps.distinct` on DuckDB: numpy sorts pairs several times as fast as DuckDB hashes them."""

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb.limited import LimitedDuckDB
from sqlrec.relations import Relation

# DuckDB's result, the array, and the distinct ones.
BYTES_PER_PAIR = 20


def run_sorted(
    engine: LimitedDuckDB, memory: int, name: str, pairs: Relation, first: str, second: str
) -> Relation:
    """The rows come out in order, which also makes them quick to group and small to store."""
    import numpy as np

    keys = {"first": Sql(first), "second": Sql(second)}
    with engine.memory_set_aside(memory):
        numbers = engine.arrays(engine.render("duckdb/as_one_number", pairs=pairs, **keys))["pair"]
        numbers.sort()
        is_new = np.ones(len(numbers), bool)
        np.not_equal(numbers[1:], numbers[:-1], out=is_new[1:])
        with engine.registered({"pair": numbers if is_new.all() else numbers[is_new]}) as distinct:
            return engine.create_scratch(name, engine.render("duckdb/as_two_keys", pairs=distinct, **keys))
