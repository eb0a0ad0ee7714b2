"""Keep the whole process within --memory-limit, which DuckDB applies only to its own buffers."""

import gc
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import duckdb

from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import EngineError
from sqlrec.execution.allocator import return_free_memory
from sqlrec.relations import Relation

if TYPE_CHECKING:
    from numpy.typing import NDArray

# DuckDB takes more memory than it counts, so it is told only this share of the limit.
COUNTED_SHARE = 0.8
# Arrays with an entry for each item are not counted either, so up to this much more is held back.
# A log that fits in the small limit has too few items to need it.
CATALOGUE_BYTES, LIMIT_WITHOUT_CATALOGUE = 60_000_000, 200_000_000
# Each thread has buffers of its own that cannot spill, so a small memory limit allows only a few.
BYTES_PER_THREAD = 95_000_000
# About the most that `auto` gives a library to work on, and what DuckDB needs meanwhile to read a table.
LIBRARY_BYTES = 800_000_000
BYTES_TO_SCAN = 24_000_000
# Python's objects grow by more than this only on an import, or when numba compiles.
BLOCKS_WORTH_COLLECTING = 50_000


class LimitedDuckDB(DuckDB):
    #: The bytes that the user allows, if they have said.
    given_limit: int | None = None
    _blocks_in_use = 0

    def _configure(self, threads: int | None, memory_limit: str | None) -> None:
        super()._configure(threads, memory_limit)
        if memory_limit is not None:
            self.given_limit = self.memory_limit()
            self._set("memory_limit", self._own_limit())
            for setting in ("allocator_flush_threshold", "allocator_bulk_deallocation_flush_threshold"):
                self._set(setting, "8MB")
            self._set("threads", max(1, min(self.threads(), self.given_limit // BYTES_PER_THREAD)))

    @property
    def is_limited(self) -> bool:
        """Whether the user gave a memory limit."""
        return self.given_limit is not None

    def memory_limit(self) -> int:
        """In bytes."""
        amount, unit = self.rows("select current_setting('memory_limit')").values[0][0].split()
        return int(float(amount) * 1024 ** "bKMGTPE".index(unit[0]))

    def memory_used(self) -> int:
        """The bytes of DuckDB's tables and buffers, with those that have spilled to disk."""
        select = "select sum(memory_usage_bytes + temporary_storage_bytes) from duckdb_memory()"
        return int(self.rows(select).values[0][0])

    @contextmanager
    def memory_set_aside(self, size: int) -> Iterator[None]:
        """Count memory that is used outside DuckDB against the limit that the user gave."""
        if not self.is_limited:
            yield
            return
        self.execute(f"set memory_limit = '{self._own_limit(size)}'")
        self._free_memory()
        try:
            yield
        finally:
            self._free_memory()
            self.execute(f"set memory_limit = '{self._own_limit()}'")

    def _free_memory(self) -> None:
        # Compiling leaves 30 MB of garbage. Looking for it every time would slow a build by a seventh.
        if sys.getallocatedblocks() > self._blocks_in_use + BLOCKS_WORTH_COLLECTING:
            gc.collect()
            self._blocks_in_use = sys.getallocatedblocks()
        return_free_memory()

    def _own_limit(self, set_aside: int = 0) -> str:
        limit = self.given_limit or 0
        for_catalogue = min(CATALOGUE_BYTES, max(0, limit - LIMIT_WITHOUT_CATALOGUE) // 4)
        return f"{int(COUNTED_SHARE * limit) - for_catalogue - set_aside}B"

    def create_scratch(self, name: str, select: str) -> Relation:
        try:
            return super().create_scratch(name, select)
        except EngineError as error:
            if not isinstance(error.__cause__, duckdb.OutOfMemoryException):
                raise
            # One thread needs far fewer buffers, and takes little that is not counted, so it gets the margin too.
            margin = int((1 - COUNTED_SHARE) * (self.given_limit or 0))
            with self.setting("threads", 1), self.memory_set_aside(-margin):
                return super().create_scratch(name, select)

    def upload(self, name: str, arrays: Mapping[str, "NDArray[Any]"]) -> Relation:
        if self.is_limited:
            self._free_memory()
        return super().upload(name, arrays)

    def library_input(self, select: str) -> dict[str, "NDArray[Any]"]:
        if not self.is_limited:
            return self.arrays(select)
        table = self.create_scratch("library_input", select)
        # What DuckDB writes to disk now stays there until its next step.
        with self.memory_set_aside(min(LIBRARY_BYTES, max(0, self.memory_limit() - BYTES_TO_SCAN))):
            found: dict[str, NDArray[Any]] = {}
            for name in map(self.dialect.identifier, self.columns(table)):
                found |= self.arrays(self.render("operators/columns", relation=table, columns=[(name, name)]))
        self.drop_scratch(table)
        return found

    def shares_for(self, size: Callable[[], float]) -> int:
        return max(1, math.ceil(2 * size() / self.memory_limit())) if self.is_limited else 1
