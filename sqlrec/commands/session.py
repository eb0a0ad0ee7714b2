"""One user's connection to one database: what every command starts from."""

import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from sqlrec import files
from sqlrec.config import DEFAULT_CONFIG, Config, Guards, Rules, read_config
from sqlrec.engines import open_engine
from sqlrec.errors import SqlrecError
from sqlrec.execution.engine import Engine
from sqlrec.execution.inline import Inline
from sqlrec.pipeline.forgotten import is_forgotten
from sqlrec.relations import Relation, Statement
from sqlrec.rows import Rows
from sqlrec.storage.ids import stored_id
from sqlrec.storage.journal import open_journal, path_beside
from sqlrec.storage.models import find_built
from sqlrec.storage.store import Store

if TYPE_CHECKING:
    from sqlrec.storage.journal.base import Journal

T = TypeVar("T")

DEFAULT_DB = "sqlrec.duckdb"


@dataclass(repr=False, eq=False)
class Session:
    db: Any = None
    schema: str | None = None
    source: str | None = None
    #: The settings file, or its contents.
    given_config: str | Path | Mapping[str, Any] | None = None
    threads: int | None = None
    memory_limit: str | None = None
    read_only: bool = False
    #: Whether long work draws a bar, when standard error is a terminal.
    progress: bool = True
    items_source: str | None = None
    follows_source: str | None = None
    users_source: str | None = None
    #: Where `db` is a server's private copy, the database itself.
    copied_from: Path | None = None
    #: Whether an edit of the settings file counts from the next command. A server tries the new settings out first.
    rereads_settings: bool = True

    def __post_init__(self) -> None:
        if self.db is None:
            self.db = os.environ.get("SQLREC_DB") or DEFAULT_DB
        given = self.given_config
        #: The settings file, which need not exist. None where a dict stands in for it.
        self.config_path = None if isinstance(given, Mapping) else Path(given or DEFAULT_CONFIG).absolute()
        self._settings_read, self._database_id = self.settings_stamp(), ""

    def __repr__(self) -> str:
        # The default would show a URL's password.
        return f"<sqlrec on {self.engine.label}>"

    @cached_property
    def config(self) -> Config:
        return read_config(self.given_config)

    def settings_stamp(self) -> Hashable:
        return self.config_path and files.stamp(self.config_path)

    @cached_property
    def engine(self) -> Engine:
        files.sweep()
        return open_engine(
            self.db,
            schema=self.schema,
            has_source=self.source is not None,
            read_only=self.read_only,
            threads=self.threads,
            memory_limit=self.memory_limit,
        )

    def store(self, *, copy_will_do: bool = False) -> Store:
        """The database as it stands now. A command calls this once."""
        if self.rereads_settings and (stamp := self.settings_stamp()) != self._settings_read:
            self._settings_read = stamp
            vars(self).pop("config", None)
        store = Store(self.engine)
        self._database_id = store.state.database_id
        if store.is_copy and not copy_will_do:
            raise SqlrecError(
                f"{self.engine.label} is a published copy, which holds only finished lists. "
                "Name the database that published it with --db."
            )
        return store

    @cached_property
    def file(self) -> Path | None:
        return self.copied_from or self.engine.file()

    @property
    def journal_file(self) -> Path | None:
        """Where the servers of a DuckDB file write. It need not exist."""
        if self.file and not self._database_id:
            self._database_id = Store(self.engine).state.database_id
        return (
            path_beside(self.file, self._database_id, self.engine)
            if self.file and self._database_id
            else None
        )

    def journal(self) -> "Journal | None":
        """What servers have written for this database, if one has ever run on it."""
        journal: Journal | None = vars(self).get("_journal") or open_journal(self.engine, self.journal_file)
        vars(self)["_journal"] = journal
        return journal

    # A session that answers from memory has these in its own way.

    def followed(self) -> Mapping[str, Relation] | None:
        """The journal's tables that answers from memory read, by kind."""
        return None

    def steps(self) -> Inline:
        return Inline(self.engine.dialect)

    def leave_memory(self) -> None:
        """Call it before work that memory has no plan for."""

    def keep(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, which stays the same until the database changes."""
        return make()

    def ask(self, key: Hashable, describe: Callable[..., Statement], ids: Mapping[str, Any]) -> Rows:
        """The rows of the SELECT that `describe` makes from `ids`. Questions of one `key` differ only in those."""
        return self.engine.rows(describe(**ids))

    def current_events(self, store: Store) -> dict[str, Any]:
        """[events] in sqlrec.toml. Without that file, as the default model was built."""
        if self.config.found or not store.state.models:
            return self.config.events
        return find_built(store).events

    def current_rules(self, store: Store) -> Rules:
        """The rules in sqlrec.toml. Without that file, those of the last build, so that none lapses by accident."""
        rules = self.config.rules if self.config.found else store.state.rules

        def ids(role: str, written: list[str]) -> list[str]:
            return [stored_id(store.state, role, each) for each in written]

        return replace(
            rules,
            # A build stores the rules, and must not store the id of someone who was forgotten.
            exclude_users=[
                each
                for each in ids("user", rules.exclude_users)
                if not is_forgotten(store.state.forgotten, each)
            ],
            exclude_items=ids("item", rules.exclude_items),
            placements={
                name: replace(placement, pinned=ids("item", placement.pinned))
                for name, placement in rules.placements.items()
            },
        )

    def current_guards(self, store: Store) -> Guards:
        """[guards] in sqlrec.toml. Without that file, those of the last build."""
        return self.config.guards if self.config.found else store.state.guards

    def close(self) -> None:
        vars(self).pop("file", None)
        self._database_id = ""
        if journal := vars(self).pop("_journal", None):
            journal.close()
        if "engine" in vars(self):
            vars(self).pop("engine").close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()
