"""Taking a question apart for Spark does not change its answer. DuckDB stands in, so this needs no cluster."""

import duckdb

from sqlrec.dialects import DIALECTS
from sqlrec.engines.spark.inline import with_shared_steps_kept
from sqlrec.execution.inline import Inline
from sqlrec.relations import Statement


def test_only_steps_that_are_read_twice_are_kept_and_each_once():
    steps, kept = Inline(DIALECTS["spark"]), []

    def add(select, *relations):
        return steps.add_table("numbers", Statement.reading(select.format(*relations), relations))

    once = add("select 1 as n")
    add("select * from {}, {} as again, missing", once, once)
    step = add("select n + 1 as n from {}", once)
    for _ in range(3):
        step = add("select a.n + b.n as n from {} as a, {} as b", step, step)

    def keep(select):
        kept.append(duckdb.sql(select).fetchall()[0][0])
        return Statement(f"select {kept[-1]} as n")

    query = with_shared_steps_kept(steps.dialect, steps.select("store/all_rows", relation=step), keep)
    assert kept == [2, 4, 8]
    assert duckdb.sql(query).fetchall() == [(16,)]
