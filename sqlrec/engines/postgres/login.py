"""Connect to PostgreSQL without ever showing a password."""

import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader

from sqlrec.errors import SqlrecError

_BAD_URL = (
    "The URL is not of the form postgresql://user:password@host:port/database. "
    "In a password, write @ as %40, / as %2F, % as %25 and a space as %20, or set PGPASSWORD instead."
)


class _Number(Loader):
    """A `numeric` as the int or float that the other engines give for a sum or a mean."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


def log_in(url: str) -> tuple[psycopg.Connection[Any], str]:
    """A connection that commits each statement, and the URL as messages may show it."""
    rest = url.partition("://")[2]
    # libpq would take the end of such a password for the host or the database, and name it in its error.
    if re.search("[@/]", rest.rpartition("@")[0]):
        raise SqlrecError(_BAD_URL)
    try:
        given: dict[str, Any] = conninfo_to_dict(f"postgresql://{rest}")
    except (psycopg.Error, UnicodeError):
        raise SqlrecError(_BAD_URL) from None
    if not re.fullmatch(r"[\d,]*", given.get("port", "")):
        raise SqlrecError(_BAD_URL)
    port = f":{given['port']}" if "port" in given else ""
    label = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"
    options: dict[str, Any] = {
        "connect_timeout": 20,
        "application_name": "sqlrec",
        **given,
        "client_encoding": "utf8",
    }
    try:
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
    except psycopg.Error as error:
        cause = str(error).strip().splitlines()[0].rpartition("failed: ")[2]
        raise SqlrecError(f"Cannot connect to {label}: {' '.join(cause.split())}. Check the URL.") from None
    connection.adapters.register_loader("numeric", _Number)
    connection.adapters.register_loader("uuid", TextLoader)
    return connection, label
