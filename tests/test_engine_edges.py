"""Places that sqlrec cannot work in, and other systems' ways of saying so."""

from pathlib import Path

import duckdb
import pytest


@pytest.mark.parametrize(
    "db", ["md:", "md:shop", "motherduck:shop?token=hunter2", "sqlite:shop.db", "s3://b/k"]
)
def test_an_unsupported_url_is_refused_and_makes_no_file(cli, sample, db):
    said = cli("load", sample / "events.csv", "--db", db, ok=False).err
    assert "must be a DuckDB file" in said
    assert "hunter2" not in said
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    "cause",
    [
        "The process cannot access the file because it is being used by another process.",
        "另一个程序正在使用此文件。\n\nFile is already open in \nC:\\dbeaver.exe (PID 3528)",
    ],
)
def test_a_file_that_windows_has_locked_is_said_to_be_in_use(cli, monkeypatch, cause):
    duckdb.connect("shop.duckdb").close()

    def refuse(*_, **__):
        raise duckdb.IOException(f'IO Error: Cannot open file "shop.duckdb": {cause}')

    monkeypatch.setattr(duckdb, "connect", refuse)
    assert "in use by another process. Try again" in cli("status", "--db", "shop.duckdb", ok=False).err
