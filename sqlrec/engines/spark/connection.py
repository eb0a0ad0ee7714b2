"""Connect to Spark, and turn its errors into sqlrec's. No message shows a token."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pyspark.errors import PySparkException

from sqlrec.errors import EngineError, SqlrecError

SECONDS_TO_CONNECT = 30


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
    from pyspark.sql.connect.session import SparkSession

    # Spark's own message may repeat the URL.
    with suppress(PySparkException, ValueError):
        if _answers(url):
            session = SparkSession(url)
            session.conf.set("spark.sql.session.timeZone", "UTC")
            return session
    raise SqlrecError(
        f"Cannot connect to {label}. Check the address and the token, and that Spark Connect runs there."
    )


def _answers(url: str) -> bool:
    """A session would retry a wrong address for ten minutes, so try gRPC's health check first. Any reply will do."""
    import grpc
    from pyspark.sql.connect.client import DefaultChannelBuilder

    builder = DefaultChannelBuilder(url)
    with builder.toChannel() as channel:
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        code = check.future(b"", timeout=SECONDS_TO_CONNECT, metadata=builder.metadata()).code()
    return code not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
