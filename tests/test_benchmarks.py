"""The benchmark harness measures what it says, and its agreement check catches wrong answers.

benchmarks/ needs the peers' libraries, so it is imported inside the tests.
"""

import sys

import duckdb
import pytest

pytestmark = pytest.mark.peers


@pytest.fixture
def bench(tmp_path):
    from benchmarks.harness import Bench

    return Bench(tmp_path)


def test_a_log_has_its_shape_and_the_same_bytes_every_time(tmp_path):
    from benchmarks import logs

    for name in ("a.csv", "b.csv"):
        logs.write(logs.Shape(events=5000, users=400, items=900), tmp_path / name)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    pairs = [tuple(line.split(",")) for line in (tmp_path / "a.csv").read_text().splitlines()[1:]]
    assert len(pairs) == len(set(pairs)) == 5000
    assert [len(set(ids)) for ids in zip(*pairs, strict=True)] == [400, 900]


def test_peak_memory_is_the_childs_own(bench):
    assert bench.run("idle", [sys.executable, "-c", "pass"]).peak_bytes < 40e6
    assert bench.run("large", [sys.executable, "-c", "b'x' * 100_000_000"]).peak_bytes > 100e6


@pytest.mark.parametrize(
    ("found", "agrees"),
    [
        ({"a": 3, "b": 1}, True),
        ({"a": 3, "c": 1}, True),
        ({"a": 3}, False),
        ({"a": 1, "b": 3}, False),
        ({"z": 3, "b": 1}, False),
        ({"a": 3, "b": 1.01}, False),
    ],
)
def test_lists_may_differ_only_in_ties_at_the_cut(found, agrees):
    from benchmarks.agreement import difference

    assert (difference(found, {"a": 3, "b": 1}, length=2) is None) == agrees


def test_the_peers_agree_until_a_table_is_spoiled(bench):
    from benchmarks import agreement, knn, logs
    from benchmarks.harness import BenchmarkError

    log = bench.log(logs.TINY)
    for peer in (knn.SIMILARIPY, knn.IMPLICIT, knn.SELF_JOIN):
        bench.run_afresh(peer, log)
    agreement.check(bench, log, knn.SELF_JOIN, knn.SIMILARIPY, lists=False)
    agreement.check(bench, log, knn.SIMILARIPY, knn.IMPLICIT)

    for table, message in (("recommendations", "Lists"), ("similar_items", "Neighbours")):
        path = str(bench.output(knn.IMPLICIT) / f"{table}.parquet")
        frame = duckdb.read_parquet(path).df()
        frame.assign(score=frame["score"] * 1.01).to_parquet(path)
        with pytest.raises(BenchmarkError, match=f"{message} of implicit"):
            agreement.check(bench, log, knn.SIMILARIPY, knn.IMPLICIT)
