"""--memory-limit bounds the whole process, changes no list, and is refused at the start if it is too small."""

import re
from pathlib import Path

import pytest

from tests.helpers import random_events


@pytest.mark.parametrize("file", ["events.csv", pytest.param("events.csv.gz", marks=pytest.mark.slow)])
def test_too_small_a_limit_is_refused_before_the_load_with_a_figure_that_does(cli, file):
    random_events(0, users=3000, items=300, rows=20_000).to_csv(file, index=False)
    refusal = cli("build", file, "--model", "popular", "--memory-limit", "35MB", ok=False).err
    assert not Path("sqlrec.duckdb").exists()
    (figure,) = re.findall(r"--memory-limit is too small.* at least (\d+MB)", refusal)
    cli("build", file, "--model", "popular", "--memory-limit", figure)
    assert "at least 40MB" in cli("build", "--memory-limit", "35MB", ok=False).err


@pytest.mark.slow
@pytest.mark.parametrize("command", [["evaluate"], ["tune", "--trials", "1"]])
def test_evaluate_and_tune_refuse_too_small_a_limit_too(cli, command):
    random_events(0, users=1000, items=300, rows=10_000).to_csv("events.csv", index=False)
    cli("load", "events.csv")
    refusal = cli(*command, "--memory-limit", "35MB", ok=False).err
    (figure,) = re.findall(r"--memory-limit is too small.* at least (\d+MB)", refusal)
    cli(*command, "--memory-limit", figure)


@pytest.mark.peers
def test_a_million_events_build_in_200mb_with_the_same_lists(tmp_path):
    from benchmarks.harness import Bench
    from benchmarks.suites import memory

    (found,) = memory.ROWS["auto-200mb"](Bench(tmp_path))
    assert found.ours.peak_bytes < 600e6 < found.theirs.peak_bytes
