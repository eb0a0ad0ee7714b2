"""What is particular to Spark. The ranks are checked in test_warehouse_models.py."""

import subprocess
import sys

import numpy as np
import pytest

import sqlrec
from benchmarks.postgres_server import free_port
from sqlrec.commands.compile.columns import RESULT_COLUMNS
from sqlrec.commands.compile.program import Request, record
from sqlrec.dialects import DIALECTS
from sqlrec.errors import SqlrecError
from sqlrec.execution.script import Target
from sqlrec.models import KINDS
from sqlrec.pipeline.mining.settings import Search
from sqlrec.relations import Table
from tests.helpers import events, random_events
from tests.servers import spark  # noqa: F401
from tests.warehouse_helpers import REFUSE, assert_same, local_site, ranks, site

pytestmark = [pytest.mark.spark, pytest.mark.xdist_group("spark")]


@pytest.fixture
def cluster(request):
    return request.getfixturevalue("spark")


def test_a_session_builds_with_heavy_users_split_and_a_script_agrees(cluster, rec, monkeypatch):
    log = random_events(1, users=12, items=30, rows=200).replace({"i1": "it's \\ ${x}"})
    rec.build(log, model="item-knn")
    cluster.put("visits", log.rename(columns={"user_id": "The `User`"}))
    assert cluster.session.sparkContext.defaultParallelism == 2
    monkeypatch.setattr("sqlrec.engines.spark.plans.TERMS_PER_TASK", 400)
    monkeypatch.setattr("sqlrec.engines.spark.plans.MOST_TASKS", 3)
    with sqlrec.connect(cluster.session, source="visits", schema="skewed") as remote:
        remote.build(model="item-knn", user_column="The `User`")
        assert (
            remote.similar("it's \\ ${x}").similar_id.tolist()
            == rec.similar("it's \\ ${x}").similar_id.tolist()
        )
        script = remote.compile().replace("`skewed`", "`scripted`").split(";\n")[:-1]
        for statement in script:
            cluster.session.sql(statement)
        for name in ("recommendations", "similar_items"):
            for schema in ("skewed", "scripted"):
                assert_same(ranks(remote.query, f"{schema}.{name}"), ranks(rec.query, name))
    # The same columns, so only the script's check can tell that the table is someone else's.
    cluster.sql("drop view scripted.recommendations")
    cluster.sql("create table scripted.recommendations as select * from skewed.recommendations limit 1")
    cluster.sql("create temporary view sqlrec_new_recommendations as select * from skewed.recommendations")
    *publishing, check = [each for each in script if "sqlrec_script_recommendations" in each]
    for statement in publishing:
        cluster.session.sql(statement)
    with pytest.raises(Exception, match="not made by sqlrec"):
        cluster.session.sql(check)
    assert cluster.sql("select count(*) from scripted.recommendations") == [(1,)]


@pytest.mark.parametrize("model", [*(kind for kind in KINDS if kind not in {*REFUSE, "ease"}), None])
def test_spark_accepts_the_steps_of_every_model_and_of_mining(cluster, model):
    """Each step is checked against the columns of those before it. Nothing runs, so this is quick."""

    def declare(name, columns):
        # Empty, so that a plan does not grow with all the steps before it.
        nulls = ", ".join(f"cast(null as {kind}) as `{column}`" for column, kind in columns)
        cluster.session.sql(f"create or replace temporary view checked_{name} as select {nulls}")

    with local_site() as rec:
        for name in site():
            columns = rec.engine.columns(rec.engine.published(name))
            declare(name, [(column, kind.replace("VARCHAR", "string")) for column, kind in columns.items()])
        search = Search() if model else Search(min_count=2, max_length=3)
        target = Target(
            DIALECTS["spark"], lambda name, _: f"checked_{name}", lambda kind, _: Table(f"checked_{kind}")
        )
        program = record(rec, Request("spark", model, search=search, look=True), target)
    for step in program.steps + program.results:
        result = cluster.session.sql(step.select)
        declare(step.name, result.dtypes)
    assert result.columns == list(RESULT_COLUMNS[step.name])


def test_readers_see_old_rows_until_all_are_written_and_nothing_piles_up(cluster):
    def stored():
        return {row[1] for row in cluster.sql("show tables in live") if not row[2]}

    def publish(number, fail=False):
        store = rec.store()
        with rec.engine.scratch_space(), store.publishing():
            step = rec.engine.create_scratch("step", f"select {number} as number")
            store.put_table("numbers", rec.engine.all_rows(step))
            assert number == 1 or cluster.sql("select * from mine") == [(number - 1,)]
            if fail:
                store.put_table("more", "select * from missing")

    with sqlrec.connect(cluster.url, schema="live") as rec:
        publish(1)
        cluster.sql("create view mine as select * from live.numbers")
        publish(2)
        before = stored()
        with pytest.raises(SqlrecError, match="missing"):
            publish(3, fail=True)
        assert stored() == before
        publish(3)
        assert cluster.sql("select * from mine") == [(3,)]
        assert len(stored()) == len(before)


def test_someone_elses_table_is_never_replaced(cluster):
    cluster.sql("create schema taken")
    cluster.put("taken.recommendations", events("u1:a"))
    with (
        sqlrec.connect(cluster.url, source="taken.recommendations", schema="taken") as rec,
        pytest.raises(SqlrecError, match="did not make"),
    ):
        rec.build(model="popular")


def test_a_program_that_never_closes_still_ends_and_prints_nothing(cluster):
    program = "import sqlrec, sys; rec = sqlrec.connect(sys.argv[1]); rec.query('select 1')"
    done = subprocess.run([sys.executable, "-c", program, cluster.url], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_wrong_address_is_one_message_with_no_token(cli):
    failed = cli("status", "--db", f"sc://127.0.0.1:{free_port()}/;token=hunter2", ok=False)
    assert "Cannot connect" in failed.err
    assert "hunter2" not in failed.err


@pytest.mark.parametrize("rows", [0, 2])
def test_a_library_result_keeps_its_types_even_with_no_rows(cluster, rows):
    arrays = {"item_key": np.arange(rows, dtype=np.int32), "weight": np.full(rows, 0.5)}
    with sqlrec.connect(cluster.session, schema="uploads") as remote, remote.engine.scratch_space():
        table = remote.engine.upload("result", arrays)
        assert remote.engine.columns(table) == {"item_key": "int", "weight": "double"}
        assert sorted(remote.engine.rows(remote.engine.all_rows(table)).values) == [(0, 0.5), (1, 0.5)][:rows]
