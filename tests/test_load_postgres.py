"""Copying a table from PostgreSQL."""

from datetime import datetime
from pathlib import Path

import pytest

import sqlrec
from tests.load_helpers import check_a_table_is_read_as_a_file_is, stored
from tests.servers import postgres  # noqa: F401

pytestmark = pytest.mark.postgres


def test_a_table_is_copied_once_and_the_password_is_neither_shown_nor_stored(cli, postgres):  # noqa: F811
    postgres.sql(
        "create table orders (customer_id bigint, sku text, created_at timestamptz, qty numeric(6, 3));"
        "insert into orders values (42, '007', '2026-03-01 23:30:00-05', 1.234), (43, 'NA', null, null)"
    )
    url = postgres.url + "?sslpassword=hunter2"
    first, again = (cli("load", url, "--table", "orders", "--format", "json") for _ in range(2))
    assert (first.rows[0]["loaded"], again.rows[0]["already_there"]) == (2, 2)
    with sqlrec.connect() as rec:
        assert stored(rec, "user_id, item_id, timestamp, quantity") == [
            ("42", "007", datetime(2026, 3, 2, 4, 30), 1.234),
            ("43", "NA", None, None),
        ]
    assert "hunter2" not in first.err + cli("load", url, "--table", "absent", ok=False).err
    assert b"hunter2" not in Path("sqlrec.duckdb").read_bytes()


def test_files_are_not_loaded_into_a_warehouse(cli, postgres, sample):  # noqa: F811
    refusal = cli("load", sample / "events.csv", "--db", postgres.url, "--schema", "recs", ok=False).err
    assert "only into DuckDB" in refusal
    assert "--source" in refusal


def test_a_table_has_the_guests_and_whole_orders_of_a_file(postgres):  # noqa: F811
    with sqlrec.connect(postgres.url, schema="guests", source="guest_lines") as rec:
        check_a_table_is_read_as_a_file_is(rec, lambda frame: postgres.put("guest_lines", frame))
