"""A model that is a folder of SELECTs, each of which can read the others as {{ name }}.

The files are not run through jinja. They are stored in the database, and opening one must not run Python.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePath
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError, unknown
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.own.links import LinkModel, LinkSettings
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.relations import Relation, Statement, reads_of
from sqlrec.settings import setting

INPUTS = ("interactions", "items", "catalog", "history")
#: The files that sqlrec reads the results of, and their columns.
OUTPUTS = {"neighbors": "item_key, similar_key and score", "scores": "user_key, item_key and score"}
_QUOTED_OR_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_REFERENCE = re.compile(r"\{\{\s*([^{},]*?)\s*\}\}")
_READS_EVENTS = re.compile(r'\b(from|join)\s+("?\w+"?\.)*"?events\b', re.IGNORECASE)


@dataclass(frozen=True)
class FolderSettings(LinkSettings):
    folder: str = setting("", "The folder of SQL files, from where sqlrec.toml is.")
    params: dict[str, float] = setting({}, "Numbers that the files read as {{ name }}.")
    #: The text of each file, by its path. Reading sqlrec.toml fills it.
    files: dict[str, str] = field(default_factory=dict)


class SqlFolder(LinkModel):
    Settings = FolderSettings
    settings: FolderSettings

    @cached_property
    def _selects(self) -> dict[str, str]:
        """Without comments and a last semicolon, so that each can stand inside a larger statement."""
        return {
            PurePath(path).stem: _QUOTED_OR_COMMENT.sub(lambda found: found[1] or " ", text)
            .strip()
            .rstrip(";")
            for path, text in self.settings.files.items()
            # --set may name another folder, whose files have not been read.
            if PurePath(path).parent == PurePath(self.settings.folder)
        }

    @cached_property
    def _reads(self) -> dict[str, list[str]]:
        """The tables that each file reads, with every file after those that it reads."""
        reads = {
            name: sorted(set(_REFERENCE.findall(text)) - set(self.settings.params))
            for name, text in sorted(self._selects.items())
        }
        try:
            return {name: reads[name] for name in TopologicalSorter(reads).static_order() if name in reads}
        except CycleError as error:
            circle = " and ".join(map(self._path, dict.fromkeys(error.args[1])))
            raise SqlrecError(f"A file cannot read its own result, directly or not. See {circle}.") from None

    @cached_property
    def _personal(self) -> list[str]:
        """The files that depend on who is asking. The others run once, at a build."""
        found: list[str] = []
        for name, reads in self._reads.items():
            if {"history", *found} & set(reads):
                found.append(name)
        return found

    def check(self) -> None:
        files, params = self._selects, self.settings.params
        if not self.settings.folder:
            raise SqlrecError(f'[models.{self.name}] needs a line such as folder = "models/{self.name}".')
        if not files.keys() & OUTPUTS:
            raise SqlrecError(
                f"The folder of {self.name} in sqlrec.toml needs a file named neighbors.sql or scores.sql."
            )
        for name, reads in self._reads.items():
            if not re.fullmatch(r"[a-z][a-z0-9_]{0,29}", name) or name in (*INPUTS, *params):
                raise SqlrecError(
                    f"Rename {self._path(name)}. Use up to 30 small letters, digits and _, "
                    f"and none of these names: {', '.join((*INPUTS, *params))}."
                )
            if _READS_EVENTS.search(self._selects[name]):
                raise SqlrecError(
                    f"{self._path(name)} reads the table events, so it would see what `evaluate` holds out "
                    "and what the rules exclude. Read {{ interactions }} instead."
                )
            for table in reads:
                if table not in (*INPUTS, *files):
                    raise unknown(f"name in {self._path(name)}", table, [*INPUTS, *files, *params])
        if "neighbors" in self._personal:
            raise SqlrecError(
                f"{self._path('neighbors')} is the same for all users, so it cannot read history."
            )
        if "scores" in files and "scores" not in self._personal:
            raise SqlrecError(f"{self._path('scores')} must read {{{{ history }}}}: the users to score.")

    def fit(self, steps: Steps, data: Data) -> Fitted:
        tables = {"interactions": data.interactions, "items": data.items}
        if any("catalog" in reads for reads in self._reads.values()):
            if not data.source.catalog:
                raise SqlrecError(f"{self.name} reads the catalogue. Run `sqlrec load FILE --as items`.")
            tables["catalog"] = steps.table(
                "catalog", "models/own/catalog", catalog=data.source.catalog, items=data.items
            )
        tables = self._run(steps, [name for name in self._reads if name not in self._personal], tables)
        needed = {table for name in self._personal for table in self._reads[name]} - {"items"}
        kept = {f"own_{name}": table for name, table in tables.items() if name in needed}
        if "neighbors" in tables:
            with self._blaming("neighbors"):
                kept |= self.nearest(steps, tables["neighbors"], data)
        return Fitted(kept)

    def rank(self, steps: Steps, fitted: Fitted, batch: UserBatch, top_k: TopK) -> Relation:
        if "scores" not in self._reads:
            return super().rank(steps, fitted, batch, top_k)
        return steps.keep_best("ranked", self._scores(steps, fitted, batch), top_k)

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        if "scores" not in self._reads:
            return super().contributions(steps, fitted, batch, pairs, top_k)
        scores = self._scores(steps, fitted, batch)
        return steps.view("causes", "models/own/contributions", pairs=pairs, scores=scores, name=self.name)

    def similar_items(self, steps: Steps, fitted: Fitted, data: Data) -> Relation:
        inherited = LinkModel if "neighbors" in self._reads else Model
        return inherited.similar_items(self, steps, fitted, data)

    def describe(self, fitted: Fitted | None = None) -> dict[str, Any]:
        digest = hashlib.sha256(json.dumps(self._selects, sort_keys=True).encode()).hexdigest()
        return super().describe(fitted) | {"files": digest[:12]}

    def _scores(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        tables = {name.removeprefix("own_"): table for name, table in fitted.tables.items() if "own_" in name}
        tables |= {"history": batch.history, "items": batch.encoding.items}
        scores = self._run(steps, self._personal, tables)["scores"]
        with self._blaming("scores"):
            return steps.table(
                "usable_scores",
                "models/own/scores",
                scores=scores,
                users=batch.users,
                items=batch.encoding.items,
            )

    def _run(self, steps: Steps, names: list[str], tables: dict[str, Relation]) -> dict[str, Relation]:
        """`tables`, and the results of the files `names`."""
        found = dict(tables)
        params = {
            name: Sql(f"({steps.dialect.literal(value)})") for name, value in self.settings.params.items()
        }
        for name in names:
            select = steps.render(
                "models/own/file", select=_filled(steps, self._selects[name], found | params)
            )
            with self._blaming(name):
                # As finished SQL and not a template, so that nothing tries it in another dialect.
                found[name] = steps.add_table(name, select)
        return found

    @contextmanager
    def _blaming(self, name: str) -> Iterator[None]:
        try:
            yield
        except EngineError as error:
            gives = f" It must be one SELECT that gives {OUTPUTS[name]}." if name in OUTPUTS else ""
            raise EngineError(f"{self._path(name)} failed. {error.cause}{gives}") from error

    def _path(self, name: str) -> str:
        return f"{self.settings.folder}/{name}.sql"


def _filled(steps: Steps, select: str, values: Mapping[str, Sql | Relation]) -> Statement:
    """`select` with each {{ name }} replaced."""
    # Splitting on a group alternates between the user's own text and a name.
    parts = [
        values[part] if position % 2 else steps.dialect.verbatim(part)
        for position, part in enumerate(_REFERENCE.split(select))
    ]
    return Statement.reading("".join(map(str, parts)), [read for part in parts for read in reads_of(part)])


MODEL = SqlFolder
