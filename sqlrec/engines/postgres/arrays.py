"""Move columns of numbers between PostgreSQL and numpy as bytes, which is many times as quick as rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlrec.dialects import Sql
from sqlrec.engines.postgres.connection import POSTGRES, Connection
from sqlrec.relations import Subquery
from sqlrec.templates import render

Arrays = Mapping[str, NDArray[Any]]
#: For each type, what it is sent as, and how numpy reads that.
SENT_AS = {
    "boolean": ("bool", "?"),
    "integer": ("int4", ">i4"),
    "bigint": ("int8", ">i8"),
    "double precision": ("float8", ">f8"),
}
TYPES = {"b": "boolean", "i": "bigint", "u": "bigint", "f": "double precision"}
# The start and the end of COPY's binary format.
HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


def download(connection: Connection, select: str) -> dict[str, NDArray[Any]] | None:
    """None unless every column is a number."""
    columns = connection.columns(Subquery(select))
    types = {name: "double precision" if kind == "numeric" else kind for name, kind in columns.items()}
    if not all(kind in SENT_AS for kind in types.values()):
        return None
    sent = {name: Sql(SENT_AS[kind][0]) for name, kind in types.items()}
    packed = render(POSTGRES, "postgres/as_bytes", relation=Subquery(select), types=sent)
    with connection.hashing(packed):
        (row,) = connection.execute(packed, binary=True)
    found = (
        np.frombuffer(data or b"", SENT_AS[kind][1]) for data, kind in zip(row, types.values(), strict=True)
    )
    return {name: each.astype(each.dtype.newbyteorder("=")) for name, each in zip(types, found, strict=True)}


def types_of(arrays: Arrays) -> dict[str, str]:
    return {name: TYPES.get(values.dtype.kind, "text") for name, values in arrays.items()}


def as_copy(arrays: Arrays) -> Iterator[bytes]:
    """Columns of numbers in COPY's binary format: for each row its width, then each value after its size."""
    fields = [np.dtype([("size", ">i4"), ("value", SENT_AS[kind][1])]) for kind in types_of(arrays).values()]
    layout = np.dtype([(" width", ">i2"), *zip(arrays, fields, strict=True)])
    rows = np.empty(len(next(iter(arrays.values()))), layout)
    rows[" width"] = len(arrays)
    for name, values in arrays.items():
        rows[name]["size"], rows[name]["value"] = layout[name]["value"].itemsize, values
    yield from (HEADER, rows.tobytes(), TRAILER)
