"""A build inside PostgreSQL, beside the self-joins and windows that anyone would write there."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb
import pandas as pd

from benchmarks.harness import HERE, Bench, BenchmarkError, Contender, Row, sqlrec, summarise
from benchmarks.knn import DATABASE, SETTINGS
from benchmarks.logs import GOWALLA, share_of_users
from benchmarks.postgres_server import program, running_postgres
from benchmarks.report import Comparison, Measurement, Speed

EVENTS = """
create schema analytics;
create table analytics.events (user_id text, item_id text);
copy analytics.events from stdin (format csv);
"""
AFRESH = "drop schema if exists sqlrec, obvious cascade; vacuum analyze analytics.events; checkpoint;"
# Equal scores may be in either order, so each rank's score is compared.
DIFFERENCES = """
select count(*)
from sqlrec.similar_items as ours
full join obvious.similar_items as theirs using (item_id, rank)
where ours.similar_id is distinct from theirs.similar_id;

select count(*)
from (select * from sqlrec.recommendations where source <> 'popular') as ours
full join obvious.recommendations as theirs using (user_id, rank)
where not coalesce(abs(ours.score - theirs.score) < 1e-6 * theirs.score, false);
"""
# Rounding to 26 binary digits makes a few near-ties that the plain query does not have.
MOST_DIFFERENCES = 10


@contextmanager
def server_with(pairs: pd.DataFrame) -> Iterator[tuple[str, list[str], Callable[[str], str]]]:
    """A new server's URL, the command for psql there, and a way to run a script."""
    with running_postgres() as url:
        psql = [program("psql"), url, "-qXAt", "-v", "ON_ERROR_STOP=1"]

        def ask(script: str) -> str:
            return subprocess.run(psql, input=script, text=True, capture_output=True, check=True).stdout

        ask(EVENTS + pairs.to_csv(index=False, header=False) + "\\.\n")
        yield url, psql, ask


def lastfm(bench: Bench) -> Iterator[Comparison]:
    plays = duckdb.execute(
        "select userID, artistID from read_csv($path) where hash(userID) % 1000 < $share * 1000",
        {"path": str(bench.public("lastfm/user_artists.dat")), "share": bench.scale},
    ).df()
    with server_with(plays) as (url, psql, ask):
        commands = {
            "build in PostgreSQL": sqlrec("build", "--db", url, "--source", "analytics.events", *SETTINGS),
            "self-joins and windows": [*psql, "-f", HERE / "peers" / "postgres_self_join.sql"],
        }
        rounds = []
        for _ in range(bench.repeat):
            ask(AFRESH)
            rounds.append([bench.run(name, command) for name, command in commands.items()])
        if max(differences := [int(count) for count in ask(DIFFERENCES).split()]) > MOST_DIFFERENCES:
            raise BenchmarkError(f"Neighbours and lists differ in {differences} rows.")
    # The work is in the server, so a client's peak says nothing.
    ours, theirs = (summarise(runs) for runs in zip(*rounds, strict=True))
    yield Comparison(Measurement(ours.name, ours.seconds), Measurement(theirs.name, theirs.seconds), Speed(2))


def default_model(share: float) -> Row:
    """A first build of `auto` on a share of Gowalla's users, against the same build on a local file."""

    def run(bench: Bench) -> Iterator[Comparison]:
        log = share_of_users(bench.public(GOWALLA), min(share * bench.scale, 1), bench.work)
        pairs = duckdb.execute("select user_id, item_id from read_csv($path)", {"path": str(log)}).df()
        local = Contender(
            "on a DuckDB file", lambda log, folder: sqlrec("build", log, "--db", folder / DATABASE)
        )
        with server_with(pairs) as (url, _, ask):
            command, runs = sqlrec("build", "--db", url, "--source", "analytics.events"), []
            for _ in range(bench.repeat):
                ask(AFRESH)
                runs.append(bench.run("auto in PostgreSQL", command))
        ours = summarise(runs)
        yield Comparison(Measurement(ours.name, ours.seconds), *bench.race(log, local))

    return run


ROWS: dict[str, Row] = {
    "lastfm": lastfm,
    "auto-small": default_model(0.03),
    "auto-large": default_model(1 / 3),
}
