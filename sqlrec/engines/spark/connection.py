"""Connect to Spark, and turn its errors into sqlrec's. No message shows a token."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pyspark.errors import PySparkException

from sqlrec.errors import EngineError, SqlrecError


@contextmanager
def translated_errors() -> Iterator[None]:
    from py4j.protocol import Py4JError

    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = re.split(r"\n+(?:JVM stacktrace|== SQL|\tat |['+])| SQLSTATE", str(error))
        raise EngineError(lines[0].strip()) from error


def stop(session: Any) -> None:
    with suppress(PySparkException):
        session.stop()


def label_of(url: str) -> str:
    # What follows the address may hold a token.
    address = re.fullmatch(r"(sc://[\w.\[\]:-]+)(/(;.*)?)?", url, re.DOTALL)
    if not address:
        raise SqlrecError(
            "The URL is not of the form sc://host:port, or sc://host:port/;token=...;use_ssl=true."
        )
    return address[1]


def connect(url: str, label: str) -> Any:
    # sqlrec uses pandas only to hand results over, and has its own message for a lost server.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    warnings.filterwarnings("ignore", r"\[RETRIES_EXCEEDED")
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession

    session = None
    try:
        session = SparkSession(url)
        # The usual policy would retry a wrong address for ten minutes.
        usual = session.client.get_retry_policies()
        session.client.set_retry_policies([DefaultPolicy(max_retries=3)])
        session.conf.set("spark.sql.session.timeZone", "UTC")
        session.client.set_retry_policies(usual)
    except (PySparkException, ValueError):
        if session:
            session.client.close()
        # Spark's own message may repeat the URL.
        raise SqlrecError(
            f"Cannot connect to {label}. Check the address and the token, and that Spark Connect runs there."
        ) from None
    return session
