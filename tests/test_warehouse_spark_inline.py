"""Taking a question apart for Spark does not change its answer. DuckDB stands in, so this needs no cluster."""

import duckdb

from sqlrec.dialects import DIALECTS, Sql
from sqlrec.engines.spark.inline import with_shared_steps_kept
from sqlrec.execution.inline import Inline


def test_only_steps_that_are_read_twice_are_kept_and_each_once():
    steps, kept = Inline(DIALECTS["spark"]), []
    once = steps.add_table("once", Sql("select 1 as n"))
    steps.add_table("unread", Sql(f"select * from {once}, {once} as again, missing"))
    step = steps.add_table("first", Sql(f"select n + 1 as n from {once}"))
    for _ in range(3):
        step = steps.add_table("doubled", Sql(f"select a.n + b.n as n from {step} as a, {step} as b"))

    def keep(select):
        kept.append(duckdb.sql(select).fetchall()[0][0])
        return f"select {kept[-1]} as n"

    context = with_shared_steps_kept(steps.select("store/all_rows", relation=step), keep)
    assert kept == [2, 4, 8]
    assert duckdb.sql(context).fetchall() == [(16,)]
