"""More connections for one heavy step, which PostgreSQL would run on a single core.

They cannot see temporary tables, so what they share is in unlogged tables in sqlrec's schema.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager, suppress

import psycopg

from sqlrec.engines.postgres.connection import Connection
from sqlrec.engines.postgres.engine import Postgres
from sqlrec.errors import SqlrecError
from sqlrec.relations import Relation, Statement


class Workers:
    def __init__(self, engine: Postgres, connections: list[Connection]) -> None:
        self.engine, self.connections = engine, connections
        self._prefix = f"sqlrec_work_{engine.connection.process}"

    def share(self, name: str, select: str, on: Connection | None = None, packed: bool = False) -> Relation:
        relation = self.engine.published(f"{self._prefix}_{name}")
        (on or self.engine.connection).create(relation, select, shared=True, packed=packed)
        return relation

    def run(self, select: Callable[[int, int], Statement]) -> list[Relation]:
        """A table from each connection. `select` takes the number of a part, and how many there are."""
        with ThreadPoolExecutor(parts := len(self.connections)) as pool:
            jobs = [
                pool.submit(self.share, f"part_{part}", select(part, parts), worker)
                for part, worker in enumerate(self.connections)
            ]
            try:
                for job in as_completed(jobs):
                    job.result()
            except BaseException:
                for worker in self.connections:
                    with suppress(psycopg.Error):
                        worker.driver.cancel_safe()
                raise
        return [job.result() for job in jobs]


@contextmanager
def workers_for(engine: Postgres) -> Iterator[Workers | None]:
    """As many as the server allows one query, or None where there is no right or room for them."""
    with ExitStack() as stack:
        connections: list[Connection] = []
        # Inside a transaction, as always through a pooler, other connections would see no new table.
        may_share = engine.connection.is_idle and not engine.connection.read_only
        if may_share and (wanted := engine.connection.fetch("workers")[0][0]) > 1:
            # A full server, or a role with a connection limit, is no reason to fail.
            with suppress(SqlrecError):
                engine.make_schema()
                while len(connections) < wanted:
                    connections.append(stack.enter_context(closing(engine.connect())))
        if len(connections) < 2:
            yield None
            return
        try:
            yield Workers(engine, connections)
        finally:
            # Whichever connection is still alive can do it.
            for connection in (engine.connection, *connections):
                with suppress(SqlrecError):
                    engine.drop_shared(connection)
