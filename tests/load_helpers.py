"""Write small files and read back what was loaded."""

from pathlib import Path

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
