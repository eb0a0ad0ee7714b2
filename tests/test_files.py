"""Temporary files never outlive their use, and outputs keep their links and permissions."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import sqlrec
from sqlrec import files
from sqlrec.errors import SqlrecError
from tests.helpers import random_events

WRITER = """
import sys, time
from pathlib import Path
from sqlrec import files
with files.temporary_folder() as folder, files.writing(Path("out/lists.csv")) as draft:
    (folder / "copy").write_text("ann")
    draft.write_text("ann")
    print(flush=True)
    time.sleep(60)
"""


def mode(path):
    return Path(path).stat().st_mode & 0o777


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_drafts_go_on_sigterm_and_with_the_next_run_after_sigkill(how, tmp_path, monkeypatch):
    def left():
        return sorted(path.name for path in tmp_path.rglob("*") if path.is_file())

    for name in ("out", "temp", "temp/.sqlrec-notes"):
        Path(name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        files.sweep()
        while_alive = left()
        writer.send_signal(how)
    assert while_alive == ["copy", "draft"]
    assert writer.returncode == -how
    assert left() == ([] if how == signal.SIGTERM else while_alive)
    sqlrec.connect(":memory:").close()
    assert [path.name for path in tmp_path.glob("*/.*")] == [".sqlrec-notes"]


def test_outputs_are_no_more_open_than_their_database_or_the_file_that_they_replace():
    with sqlrec.connect(threads=1) as rec:
        rec.build(random_events(0), model="popular")
        Path("real.csv").touch(0o600)
        Path("link.csv").symlink_to("real.csv")
        rec.export("events", "link.csv")
        assert Path("link.csv").is_symlink()
        assert (mode("real.csv"), Path("real.csv").read_text().count("\n")) == (0o600, 301)
        Path("sqlrec.duckdb").chmod(0o600)
        rec.export("events", "new.csv")
        rec.build(publish="copy.duckdb")
        rec.evaluate("popular", report="report.html")
    assert {mode(name) for name in ("new.csv", "copy.duckdb", "report.html")} == {0o600}


def test_what_duckdb_writes_beside_a_private_database_is_private(cli):
    with sqlrec.connect() as rec:
        rec.load(random_events(0))
    Path("sqlrec.duckdb").chmod(0o600)
    cli("query", "copy events to 'by_duckdb.csv'")
    assert mode("by_duckdb.csv") == 0o600


def test_a_pipe_is_not_replaced_by_a_file():
    os.mkfifo("pipe.csv")
    with pytest.raises(SqlrecError, match="not an ordinary file"), files.writing(Path("pipe.csv")):
        pass
    assert Path("pipe.csv").is_fifo()


@pytest.mark.parametrize("rows", [1, 50_000])
def test_printing_to_a_full_disk_is_one_message(rows):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "sqlrec", "query", f"from range({rows})", "--db", ":memory:"]
        outcome = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (outcome.returncode, outcome.stderr) == (1, f"Error: {files.DISK_IS_FULL}\n")
