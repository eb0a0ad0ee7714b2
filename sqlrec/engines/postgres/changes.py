"""What one transaction publishes in PostgreSQL.

A published table keeps its identity and has its rows replaced. That takes no lock that a reader waits for,
and readers' views, grants and indexes stay as they are. What does need such a lock is put off until just
before the commit, and then done all at once.
"""

import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass

from psycopg import errors

from sqlrec.engines.postgres import functions
from sqlrec.engines.postgres.connection import POSTGRES, Connection
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import OWNER_MARK, Definition
from sqlrec.execution.functions import Function
from sqlrec.relations import Relation, Subquery, Table

SECONDS_TO_WAIT_FOR_READERS = 60
LOOKUP_COLUMNS = ("user_id", "item_id", "user_key", "item_key")


@dataclass(frozen=True)
class Object:
    #: "table" or "view"
    kind: str
    comment: str


class Changes:
    def __init__(self, connection: Connection, schema: str, objects: dict[str, Object]) -> None:
        self.connection, self.schema = connection, schema
        self._quoted = POSTGRES.identifier
        #: The schema's tables and views by name, as they are and as they will be.
        self._before, self._after = objects, dict(objects)
        #: What is put off, and the names that it must lock.
        self._statements: list[str] = []
        self._locked: set[str] = set()
        #: For each relation that it will change, the draft table or the subquery that stands for it until then.
        self._stand_ins: dict[Relation, Relation] = {}
        #: What it will rename out of the way, as (kind, relation).
        self._retired: list[tuple[str, Relation]] = []

    def _published(self, name: str) -> Relation:
        return Table(self._quoted(self.schema, name))

    def current(self, relation: Relation) -> Relation:
        """What has the rows that the transaction has published as `relation` so far."""
        return self._stand_ins.get(relation, relation)

    def finish(self) -> None:
        if self._statements:
            self._lock_between_readers()
            self.connection.execute("\n;\n".join(self._statements))
            self._drop_retired()

    def _later(self, name: str, *statements: str) -> None:
        if name in self._before:
            self._locked.add(name)
        self._statements += statements

    def put_table(self, name: str, select: str) -> None:
        target, found = self._published(name), self._after.get(name)
        table = self.current(target)
        columns = self.connection.columns(Subquery(select))
        before = self.connection.columns(table) if found and found.kind == "table" else None
        # A table of an earlier release. Giving it an identity takes a lock, so its rows wait until the end.
        lacks_identity = self.connection.fetch("needs_identity", schema=self.schema, table=table)[0][0]
        if before is not None and list(before.items()) == list(columns.items()) and not lacks_identity:
            # In one statement, `select` still sees the rows that are deleted.
            self.connection.execute(
                f"with old_rows as (delete from {table}) insert into {table} (\n{select}\n)"
            )
            self.connection.execute(f"analyze {table}")
        elif name not in self._before and not found:
            self._create(target, select, columns)
        else:
            draft = self._published(f"sqlrec_draft_{len(self._statements)}")
            self._create(draft, select, columns)
            if before is not None and _extends(before, columns):
                added = [(self._quoted(key), kind) for key, kind in columns.items() if key not in before]
                self._later(name, *(f"alter table {target} add {column} {kind}" for column, kind in added))
                if lacks_identity:
                    self._later(name, f"alter table {target} replica identity full")
                copy = f"delete from {target}; insert into {target} table {draft}; analyze {target}"
                self._later(name, copy, f"drop table {draft}")
            else:
                self._replace(name, f"alter table {draft} rename to {self._quoted(name)}")
            self._stand_ins[target] = draft
        self._after[name] = Object("table", OWNER_MARK)

    def _create(self, table: Relation, select: str, columns: dict[str, str]) -> None:
        self.connection.execute(f"create table {table} as\n{select}\n; {self._marking('table', table)}")
        # A publication of all tables refuses to delete from one that has no key, unless it has this.
        self.connection.execute(f"alter table {table} replica identity full")
        lookups = [column for column in columns if column in LOOKUP_COLUMNS]
        # A ranked list is looked up only by whose list it is.
        for column in lookups[:1] if "rank" in columns else lookups:
            self.connection.execute(f"create index on {table} ({column})")
        self.connection.execute(f"analyze {table}")

    def put_view(self, name: str, definition: Definition) -> None:
        target, select = self._published(name), definition(self._published)
        found, version = self._after.get(name), f", version {_digest(select)}"
        stand_in = Subquery(definition(lambda each: self.current(self._published(each))))
        if found and found.comment.endswith(version) and stand_in.select == select:
            return
        create = f"create or replace view {target} as\n{select}\n; {self._marking('view', target, version)}"
        columns = self.connection.columns
        if found and found.kind == "view" and _extends(columns(self.current(target)), columns(stand_in)):
            self._later(name, create)
        else:
            self._replace(name, create)
        self._stand_ins[target], self._after[name] = stand_in, Object("view", OWNER_MARK + version)

    def put_function(self, name: str, function: Function | None) -> None:
        self._statements += functions.statements(self.connection, self.schema, name, function)

    def drop(self, name: str) -> None:
        # sqlrec's views may read it until they are replaced.
        if found := self._after.pop(name, None):
            aside = f"{name[:40]} (replaced {len(self._retired)})"
            rename = f"alter {found.kind} {self._published(name)} rename to {self._quoted(aside)}"
            self._later(name, rename)
            self._retired.append((found.kind, self._published(aside)))

    def _replace(self, name: str, create: str) -> None:
        """Put what the statement `create` makes in the place of `name`, for the same readers."""
        target = self._published(name)
        granted = self.connection.fetch("grants", schema=self.schema, name=name)
        grants = [
            f"grant {privilege} on {target} to {role}{' with grant option' if may_pass_on else ''}"
            for privilege, role, may_pass_on in granted
        ]
        self.drop(name)
        self._later(name, create, *grants)

    def _drop_retired(self) -> None:
        for kind in ("view", "table"):
            if relations := [str(relation) for each, relation in self._retired if each == kind]:
                try:
                    self.connection.driver.execute(f"drop {kind} {', '.join(relations)}".encode())
                except errors.DependentObjectsStillExist as error:
                    raise SqlrecError(
                        "A table must go or change its columns, and something else reads it: "
                        f"{error.diag.message_detail}. Drop that, and create it again afterwards. "
                        "Nothing was changed."
                    ) from None

    def _lock_between_readers(self) -> None:
        """Take all the locks in one gap, or none. While it waited for one, new readers would queue behind it."""
        # A reader locks a view before its tables. In the other order, each would wait for the other.
        names = sorted(self._locked, key=lambda name: (self._before[name].kind != "view", name))
        deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_READERS
        connection, schema = self.connection.driver, self._quoted(self.schema)
        while True:
            with suppress(errors.LockNotAvailable), connection.transaction():
                connection.execute("set local lock_timeout = 20")
                for name in names:
                    # This only takes the lock. `lock table` would also lock all that a view reads.
                    connection.execute(f"alter table {self._published(name)} set schema {schema}".encode())
                connection.execute("reset lock_timeout")
                return
            if time.monotonic() > deadline:
                raise SqlrecError(
                    f"{self._published(name)} must change its definition, and another transaction keeps it "
                    "open. End that transaction, and run this again. Nothing was changed."
                )
            time.sleep(0.25)

    def _marking(self, kind: str, relation: Relation, version: str = "") -> str:
        return f"comment on {kind} {relation} is {POSTGRES.literal(OWNER_MARK + version)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _extends(before: dict[str, str], after: dict[str, str]) -> bool:
    return list(after.items())[: len(before)] == list(before.items())
