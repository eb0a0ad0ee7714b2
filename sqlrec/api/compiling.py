"""Compiling, in the Python API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sqlrec import settings as parsing
from sqlrec.api.arguments import read_options
from sqlrec.session import Session


class Compiling(Session):
    def compile(
        self,
        dialect: str | None = None,
        *,
        dbt: str | Path | None = None,
        model: str | None = None,
        settings: Mapping[str, Any] | None = None,
        n: int | None = None,
        repeats: bool | None = None,
        catalog_columns: str | None = None,
        **options: Any,
    ) -> str | list[Path]:
        """The script, or with `dbt` the files written. `options` name columns, or what to mine."""
        from sqlrec.compiling.command import compile_dbt, compile_script
        from sqlrec.compiling.program import Request
        from sqlrec.mining.settings import RuleFilters, Search

        def taken(kind: type) -> Any:
            given = {name: options.pop(name) for name in parsing.names(kind) if name in options}
            return parsing.parse(kind, given, "compile")

        search, filters, store = taken(Search), taken(RuleFilters), self.store()
        look = bool(
            store.table("events") or store.state.get("source") or (self.source and self.db != ":memory:")
        )
        dialect, columns = dialect or self.engine.dialect.name, read_options(options)
        request = Request(
            dialect, model, settings, n, repeats, columns, catalog_columns, search, filters, look
        )
        return compile_script(self, request) if dbt is None else compile_dbt(self, request, dbt)
