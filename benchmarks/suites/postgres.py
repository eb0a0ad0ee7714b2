"""A build inside PostgreSQL, beside the self-joins and windows that anyone would write there."""

import subprocess
from collections.abc import Iterator

import duckdb

from benchmarks.harness import HERE, Bench, BenchmarkError, Row, sqlrec, summarise
from benchmarks.knn import SETTINGS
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


def lastfm(bench: Bench) -> Iterator[Comparison]:
    plays = duckdb.execute(
        "select userID, artistID from read_csv($path) where hash(userID) % 1000 < $share * 1000",
        {"path": str(bench.public("lastfm/user_artists.dat")), "share": bench.scale},
    ).df()
    with running_postgres() as url:
        psql = [program("psql"), url, "-qXAt", "-v", "ON_ERROR_STOP=1"]

        def ask(script: str) -> str:
            return subprocess.run(psql, input=script, text=True, capture_output=True, check=True).stdout

        ask(EVENTS + plays.to_csv(index=False, header=False) + "\\.\n")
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


ROWS: dict[str, Row] = {"lastfm": lastfm}
