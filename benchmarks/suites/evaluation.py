"""Every metric for one model's lists, beside building that model."""

import json
from collections.abc import Iterator

from benchmarks import logs
from benchmarks.harness import Bench, BenchmarkError, Row, sqlrec, summarise
from benchmarks.knn import BUILD, DATABASE, SETTINGS
from benchmarks.report import Comparison, Measurement, Within

TEST = "tasks/gowalla/test.csv.gz"


def gowalla(bench: Bench) -> Iterator[Comparison]:
    test = bench.public(TEST)
    if bench.scale < 1:
        folder = bench.work / "test"
        folder.mkdir(exist_ok=True)
        test = logs.share_of_users(test, bench.scale, folder)
    bench.race(bench.public_log(logs.GOWALLA), BUILD)
    options = [*SETTINGS, "-n", "20", "--db", bench.output(BUILD) / DATABASE, "--format", "json"]

    def reported(name: str, column: str, *command: str) -> Measurement:
        """Both commands time their own steps, which leaves out starting, loading and publishing."""
        process = bench.run(name, sqlrec(*command, *options))
        row = next(row for row in json.loads(bench.last_stdout) if row["model"] == "item-knn")
        if "ndcg" in row and not (row["ndcg"] > 0 and row["surprise"] > 0):
            raise BenchmarkError("evaluate computed no metrics")
        return Measurement(name, row[column], process.peak_bytes)

    metrics, builds = [], []
    for _ in range(bench.repeat):
        metrics.append(reported("all metrics", "metrics_seconds", "evaluate", "--test", str(test)))
        builds.append(reported("build's steps", "seconds", "build"))
    yield Comparison(summarise(metrics), summarise(builds), Within(1))


ROWS: dict[str, Row] = {"gowalla": gowalla}
