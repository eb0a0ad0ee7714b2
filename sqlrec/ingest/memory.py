"""Remember the options that a file was read with, for later files with the same header."""

import hashlib
import json
from dataclasses import fields, replace
from typing import Any

from sqlrec.ingest.delimited import Delimited, pattern
from sqlrec.ingest.headers import plain
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.sources import File, open_table
from sqlrec.ingest.table import Table, Workspace
from sqlrec.ingest.text import TextFile
from sqlrec.storage.state import State

# These are needed before the header can be read, so they are filed under the source's first bytes.
_OPENING = ["encoding", "separator", "sheet", "no_header"]
_READING = [field.name for field in fields(ReadOptions) if field.name.endswith("_column")]
_READING += ["date_order", "time_format", "decimal_mark", "null_values", "no_header"]


class Memory:
    """What is remembered about one source. It writes into `state`, which the caller may publish."""

    def __init__(self, state: State, source: Any, options: ReadOptions, kind: str) -> None:
        self._entries = state.read_options
        self._source, self._kind, self._given = source, kind, options
        #: The given options, and the remembered ones.
        self.options = options
        self._keys: dict[str, list[str]] = {}

    def open(self, workspace: Workspace) -> Table:
        if isinstance(self._source, File):
            self._recall(self._source.beginning.hex(), _OPENING)
        table = open_table(workspace, self._source, self.options, self._kind)
        no_header = self.options.no_header
        self._header = self._recall(self._header_of(table), _READING)
        if self.options.no_header != no_header:
            table = open_table(workspace, self._source, self.options, self._kind)
        recalled = {
            name: value for name, value in vars(self.options).items() if value != vars(self._given)[name]
        }
        if recalled:
            written = " ".join(_as_typed(name, value) for name, value in recalled.items())
            table.notes.append(f"As for the last such file: {written}.")
        return table

    def hint(self, name: str) -> str | None:
        """What the values of an earlier file showed, for use where this file's do not."""
        return self._entries.get(self._header, {}).get(f"seen_{name}")

    def keep(self, **seen: str | None) -> None:
        for key, names in self._keys.items():
            values = {name: vars(self.options)[name] for name in names}
            if key == self._header:
                values |= {f"seen_{name}": value for name, value in seen.items()}
            if values := {name: value for name, value in values.items() if value not in (None, False)}:
                self._entries[key] = self._entries.get(key, {}) | values

    def _recall(self, identity: Any, names: list[str]) -> str:
        # Hashed, since the first line of a file with no header is someone's data.
        text = json.dumps([self._kind, self._given.layout, identity])
        key = hashlib.sha256(text.encode()).hexdigest()[:16]
        self._keys[key] = names
        entry = self._entries.get(key, {})
        recalled = {n: entry[n] for n in names if n in entry and vars(self.options)[n] in (None, False)}
        if "encoding" in recalled and TextFile(self._source.path, "").decodes():
            # Read as cp1252, UTF-8 would give other ids and no error.
            del recalled["encoding"]
        if self._given.date_order:
            recalled.pop("time_format", None)
        self.options = replace(self.options, **recalled)
        return key

    def _header_of(self, table: Table) -> list[str | None]:
        if isinstance(table, Delimited) and (not table.has_header or table.starts_with_data):
            return [table.separator, *pattern(table.first_row)]
        return [*map(plain, table.names), *filter(None, [self._given.table])]


def _as_typed(name: str, value: Any) -> str:
    return "--" + name.replace("_", "-") + ("" if value is True else f" {value}")
