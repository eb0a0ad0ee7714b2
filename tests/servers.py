"""PostgreSQL and Spark on loopback, each started once for a test run. Import the fixtures that you need."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest

import sqlrec
from benchmarks.postgres_server import free_port, program, running_postgres

_numbers = itertools.count()


@cache
def _postgres(config):
    # Each module that imports a fixture gets its own copy of it, and they must share the server.
    server = running_postgres("fsync=off", "wal_level=logical")
    url = server.__enter__()
    config.add_cleanup(lambda: server.__exit__(None, None, None))
    return url


class Database:
    def __init__(self, url):
        import psycopg

        self.url = url
        self.connection = psycopg.connect(url, autocommit=True)

    def sql(self, statement):
        result = self.connection.execute(statement)
        return result.fetchall() if result.description else None

    def connect(self, **options):
        return sqlrec.connect(self.url, **options)

    def put(self, table, frame):
        kinds = {"i": "bigint", "f": "double precision", "M": "timestamp", "b": "boolean"}
        quoted = {name: '"' + name.replace('"', '""') + '"' for name in frame}
        columns = ", ".join(f"{quoted[name]} {kinds.get(frame[name].dtype.kind, 'text')}" for name in frame)
        self.sql(f"create table {table} ({columns})")
        with self.connection.cursor().copy(f"copy {table} from stdin (format csv)") as copy:
            copy.write(frame.to_csv(index=False, header=False))


@pytest.fixture
def postgres(pytestconfig):
    """An empty database. Its collation is not byte order, as on most servers."""
    import psycopg

    url, name = _postgres(pytestconfig), f"test_{next(_numbers)}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"create database {name} template template0 locale_provider icu icu_locale 'en'")
    database = Database(f"{url.rpartition('/')[0]}/{name}")
    yield database
    database.connection.close()


PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = {mode}
default_pool_size = {size}
query_wait_timeout = 20
; As many hosts have it: nothing clears what a client left.
server_reset_query =
"""


@contextmanager
def pgbouncer(database, mode, size):
    """The URL of `database` through a pooler with `size` server connections."""
    info, port, user = database.connection.info, free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "users").write_text(f'"{info.user}" "{info.password}"\n')
        Path(folder, "ini").write_text(
            PGBOUNCER.format(server_port=info.port, port=port, mode=mode, size=size)
        )
        pooler = subprocess.Popen([program("pgbouncer"), "-q", "ini"], cwd=folder, user=user)
        try:
            while pooler.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield database.url.replace(f":{info.port}/", f":{port}/")
        finally:
            pooler.kill()
            pooler.wait()


class Cluster:
    def __init__(self, session, url):
        self.session, self.url = session, url

    def sql(self, statement):
        return [tuple(row) for row in self.session.sql(statement).collect()]

    def connect(self, **options):
        """For a few thousand rows, which never repay generating code or planning again."""
        rec = sqlrec.connect(self.url, **options)
        for name, value in {
            "codegen.wholeStage": "false",
            "codegen.factoryMode": "NO_CODEGEN",
            "adaptive.enabled": "false",
            "shuffle.partitions": "1",
        }.items():
            rec.engine.session.conf.set(f"spark.sql.{name}", value)
        return rec

    def shuffled_bytes(self):
        executors = self.session.sparkContext._jsc.sc().statusStore().executorList(False)
        return sum(executors.apply(i).totalShuffleWrite() for i in range(executors.size()))

    def put(self, table, frame):
        import pyarrow as pa

        self.session.createDataFrame(pa.Table.from_pandas(frame)).write.saveAsTable(table, mode="overwrite")


@cache
def _spark(config):
    from pyspark.sql import SparkSession

    folder, port = tempfile.TemporaryDirectory(), free_port()
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    # Short jobs never repay the optimising compiler.
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
    settings = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
        "spark.sql.warehouse.dir": folder.name,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
    }
    master = os.environ.get("SQLREC_SPARK_MASTER", "local-cluster[2,1,1024]")
    session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(session.stop)
    return Cluster(session, f"sc://127.0.0.1:{port}")


@pytest.fixture
def spark(pytestconfig):
    """A cluster of two executors, as a SparkSession and as a Spark Connect URL."""
    return _spark(pytestconfig)
