"""Write small files and read back what was loaded."""

from pathlib import Path

import pandas as pd

from sqlrec.ingest.reading import SAMPLE_ROWS

#: More rows than loading looks at before it starts.
MANY = SAMPLE_ROWS + 100


def write(text, name="events.csv", encoding="utf-8"):
    """A file in which ` / ` ends a line."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text.replace(" / ", "\n") + "\n").encode(encoding))
    return path


def load(rec, text, **options):
    return counts(rec.load(write(text), **options))


def counts(report):
    """Loaded, already there and skipped."""
    (row,) = report.to_dict("records")
    assert row["read"] == row["loaded"] + row["already_there"] + row["skipped"]
    return row["loaded"], row["already_there"], row["skipped"]


def stored(rec, columns="user_id, item_id", table="events"):
    """The rows in their stored order; of one column, its values."""
    rows = rec.engine.rows(f"select {columns} from {table}").values
    return [row[0] if len(row) == 1 else row for row in rows]


def check_a_table_is_read_as_a_file_is(rec, put):
    """`put` stores a frame as the table that `rec` has for its source."""
    days = pd.to_datetime(["2026-01-05", None, "2026-02-09", *["2026-02-10"] * 5])
    lines = {
        "customer_id": ["ann", None, "", "0", "0", "0", "(not set)", "bob"],
        "order_id": [1, 1, 2, 3, 4, 5, 6, 7],
        "sku": ["tea", "mug", "jam", "dog food", "lipstick", "lipstick", "lipstick", "(not set)"],
    }
    put(pd.DataFrame(lines).assign(order_date=days))
    rec.build(model="popular", n=3)
    lists = rec.query("select user_id, item_id from recommendations order by rank").values.tolist()
    assert [user for user, _ in lists] == ["ann"] * 3
    assert lists[0][1] == "lipstick"
    assert sorted(rec.recommend("ann", n=9).item_id) == ["dog food", "jam", "lipstick"]
    assert len(rec.recommend("0", n=9)) == 5
    rec.build(model="popular", null_values="guest")
    rec.build(model="popular")
    assert sorted(rec.recommend("0", n=9).item_id) == ["jam", "mug", "tea"]
