"""Database files, as other programs see them."""

import json
import subprocess
import sys
from contextlib import contextmanager

import duckdb

DASHBOARD = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
for line in sys.stdin:
    print(json.dumps(connection.execute(line).fetchall()), flush=True)
"""


@contextmanager
def held_open(path, read_only=True):
    """Another process that keeps the file open. Yields a function that has it run a query."""
    arguments = [sys.executable, "-c", DASHBOARD, str(path), str(read_only)]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(select):
            print(select, file=process.stdin, flush=True)
            return [tuple(row) for row in json.loads(process.stdout.readline())]

        ask("select 1")
        yield ask


def read(path, select):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.execute(select).fetchall()
