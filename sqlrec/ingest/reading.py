"""Read one source into sqlrec's columns, and check every row.

How values are written is decided from the first rows, and checked on every row while it is read. Only if a
row disagrees is the whole source surveyed, and only then are reasons and line numbers worked out.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.ingest import cells
from sqlrec.ingest.cells import Ambiguous, Cell
from sqlrec.ingest.delimited import TOTALS, Delimited
from sqlrec.ingest.headers import CATALOGUES, MissingColumn, export_of, mapping_notice, named
from sqlrec.ingest.id_rules import IdRules
from sqlrec.ingest.known import NAMES
from sqlrec.ingest.mapping import find_roles
from sqlrec.ingest.memory import Memory
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.sources import File, open_table, stem
from sqlrec.ingest.table import Workspace, is_about_input
from sqlrec.ingest.text import fingerprint
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

SAMPLE_ROWS = 2048
_SHORT_ID = 12
_ADVICE = {
    "bad id": "has lost digits to a spreadsheet or a floating-point column, so different ids may now be one. "
    "Export the ids again as text",
    "bad thousands mark in id": "was formatted as a number, so it would not match the same id in other files. "
    "Export the ids again as text, take the commas out with --select",
    "bad character in id": "holds a NUL character. Remove it",
    "bad character in text": "holds a NUL character. Remove it",
    "bad object as id": "is an object or a list, and no id. Name a field of it, or take it apart with --select",
    "bad number": "is not a number, or is over the limit of 1e15. Correct it, give --decimal-mark",
    "bad time": "is not a time that sqlrec can read. Correct it, give --date-order or --time-format",
    "bad flag": "is not true or false, yes or no, or a number. Correct it",
    "bad text": "is not known to start or end a link. Name it under `cancels` in the [events] of sqlrec.toml",
}


class SecondLook(Exception):
    """The rows that one pass has written cannot stand as they are."""


@dataclass
class Staged:
    """A source's usable rows. They are in its order, which `position` gives."""

    rows: Relation
    count: int
    reasons: Counter[str]


def readings(
    workspace: Workspace, sources: list[Any], options: ReadOptions, kind: str, rules: IdRules
) -> Iterator["Reading"]:
    """One at a time, so that each can use what the one before it showed."""
    for source in sources:
        try:
            reading = Reading(workspace, source, options, kind, rules)
        except MissingColumn as error:
            names = open_table(workspace, source, options, kind).names
            if (
                kind != "events"
                or not isinstance(source, File)
                or not (keys := named(names, NAMES[kind]["basket"]))
            ):
                raise
            other = next((stem(each) for each in sources if each is not source), "OTHER_FILE")
            left, right, key = map(workspace.engine.dialect.identifier, (stem(source), other, names[keys[0]]))
            raise SqlrecError(
                f"{str(error).partition(' If those')[0]} If the items are in another file, give both files and "
                f"join them: --select 'select * from {right} join {left} using ({key})'"
            ) from None
        yield reading


class Reading:
    def __init__(
        self, workspace: Workspace, source: Any, options: ReadOptions, kind: str, rules: IdRules
    ) -> None:
        self.workspace, self.source, self.kind, self._rules = workspace, source, kind, rules
        self.memory = Memory(rules.state, source, options, kind)
        self.table, self.options = self.memory.open(workspace), self.memory.options
        self.positions = self.table.roles or find_roles(workspace, self.table, self.options, kind)
        self.table.focus(self.positions)
        self.export = export_of(self.table.names, kind)
        self.cells = self._unstyled = [
            cells.make_cell(self.table, role, self.positions.get(role, []), self.options)
            for role in NAMES[kind]
        ]
        for cell in self.cells if self.export and self.export.zero_is_no_id else []:
            if cell.role == "item" or (cell.role == "user" and self.options.null_values is None):
                cell.nulls.append("0")
        if self.export and len(shared := named(self.table.names, self.export.shared)) > 1:
            self.table.relation = workspace.subquery(
                "ingest/shared", rows=workspace.whole(self.table), positions=shared
            )
        used = {position for positions in self.positions.values() for position in positions}
        #: The columns that have no role. A catalogue keeps them.
        self.others = [position for position in range(len(self.table.names)) if position not in used]
        self._settled = self.has_short_ids = False
        try:
            self.table.read(self._survey_first_rows)
        except Ambiguous:
            self._settle()

    @cached_property
    def fingerprint(self) -> str | None:
        """The same for the same file, sheet and columns of ids, whatever the other options."""
        part = repr([self.options.sheet, self.positions.get("user"), self.positions["item"]])
        return fingerprint(self.source.path, part) if isinstance(self.source, File) else None

    def select(self, *, strict: bool, **changes: Any) -> Relation:
        """The parsed rows. If `strict`, any problem is an error; otherwise each row names its own."""
        table = self.table
        text = table if isinstance(table, Delimited) else None
        params = {
            "source": table.relation,
            "kind": self.kind,
            "cells": self.cells,
            "rules": cells.text_rules(table),
            "others": self.others if self.kind in CATALOGUES else [],
            "parts": named(table.names, self.export.part_of) if self.export else [],
            "width": len(table.names) if text else 0,
            "has_header": bool(text and text.has_header),
            "watch_quotes": bool(text and text.escape and not text.mended),
            "labelled": self._labelled() if text and not self._settled else [],
            "composed": self._rules.state.composed_ids,
            "forgotten": self._rules.state.forgotten,
        }
        return self.workspace.subquery("ingest/parsed", strict=strict, **params | changes)

    def titles(self) -> tuple[Relation, Sql]:
        """(item_id, title) of a source with no problems, and the column that counts each pair's lines."""
        width, used = len(self.table.names), {*self.positions["item"], *self.positions["title"]}
        # Counting comes first, since reading each line's values again would double the time of a load.
        rows = self.workspace.subquery(
            "ingest/counted", rows=self.table.relation, positions=used, width=width
        )
        both = [cell for cell in self.cells if cell.role in ("item", "title")]
        titles = self.select(
            strict=True, source=rows, kind="items", cells=both, others=[width], parts=[], labelled=[]
        )
        return titles, Sql(f"c{width}")

    def in_one_pass(self, write: Callable[[Relation], object]) -> bool:
        """Whether `write` could store the parsed rows, with none that needs a reason or a second look.

        It calls `accept` with what it has stored, while that can still be undone.
        """
        if self.table.dropped:
            return False
        try:
            write(self.select(strict=True))
        except SecondLook:
            return False
        except EngineError as error:
            if not is_about_input(error):
                raise
            return False
        return True

    def accept(self, rows: Relation) -> None:
        if not self.workspace.engine.count(rows) or self._finds_guests(rows) or self._has_gaps(rows):
            raise SecondLook
        self._conclude()

    def stage(self, **params: Any) -> Staged:
        """Read into a scratch table, and account for each row that is left out."""
        workspace, engine = self.workspace, self.workspace.engine
        parsed = self.table.read(
            lambda: workspace.table("store/all_rows", relation=self.select(strict=False, **params))
        )
        problems = self._problems(parsed)
        is_in_doubt = any(each["problem"].startswith(("bad ", TOTALS)) for each in problems)
        if (is_in_doubt and not self._settled) or self._finds_guests(parsed):
            engine.drop_scratch(parsed)
            if not self._settled:
                self._settle()
            return self.stage(**params)
        is_bare = (
            any(each["problem"] == "no user or basket" for each in problems) and "basket" in self.positions
        )
        if is_bare or self._has_gaps(parsed):
            engine.fetch("ingest/carry_down", parsed=parsed, has_times="time" in self.positions)
        if self.kind == "events" and "basket" in self.positions and self._rules.state.forgotten:
            engine.fetch("ingest/forgotten_baskets", parsed=parsed, forgotten=self._rules.state.forgotten)
        reasons = Counter(self.table.dropped)
        for problem in self._problems(parsed):
            if problem["problem"].startswith(("bad ", "unread ")):
                self._report_bad_value(problem)
            if problem["problem"] not in ("empty", "unread price"):
                reasons[problem["problem"]] += problem["total"]
        rows = workspace.subquery("ingest/usable", parsed=parsed)
        self._rules.add_table(rows, self.kind)
        self._conclude()
        return Staged(rows, engine.count(rows), reasons)

    def _labelled(self) -> list[int]:
        """The columns where a report may write Total."""
        return sorted(
            {0, *(self.positions[cell.role][0] for cell in self.cells if cell.columns and cell.holds == "id")}
        )

    def _problems(self, parsed: Relation) -> list[dict[str, Any]]:
        return self.workspace.engine.fetch("ingest/problems", parsed=parsed).records()

    def _finds_guests(self, rows: Relation) -> bool:
        """Whether these rows show that the user 0 stands for all guests. If so, it is no user from now on."""

        def has(relation: Relation, user: str) -> bool:
            return bool(
                self.workspace.record(
                    "ingest/has_match", relation=relation, column=Sql("user_id"), value=user
                )["found"]
            )

        if self.kind != "events" or self.options.null_values is not None or not has(rows, "0"):
            return False
        stored = [table for role, table, _ in self.workspace.known_ids if role == "user"][:1]
        # A small file says little about someone whom the stored events, or a model of them, know as a person.
        is_person = (
            has(stored[0], "0") and has(stored[0], "1")
            if stored
            else self._rules.state.events_version and not self.options.replace
        )
        if not self.memory.hint("guest") and (
            is_person or not self.workspace.engine.fetch("ingest/zero_is_guest", rows=rows).values
        ):
            return False
        self.cells[0].nulls.extend(["0", "0.0"])
        self.memory.keep(guest="0")
        return True

    def _has_gaps(self, rows: Relation) -> bool:
        """Whether a basket has a user or a time on some of its lines only."""
        columns = [Sql(cells.ROLES[role][0]) for role in ("user", "time") if role in self.positions]
        return "basket" in self.positions and any(
            self.workspace.engine.fetch("ingest/has_gaps", rows=rows, column=column).values
            for column in columns
        )

    def _conclude(self) -> None:
        """Every row has been read, so what was decided stands: print it and remember it."""
        present = [cell for cell in self.cells if cell.columns]
        self._rules.adopt(present)
        self.memory.keep(
            decimal_mark=next(filter(None, (cell.decimal_mark for cell in present)), None),
            date_order=next((cell.date_order for cell in present if cell.holds == "time"), None),
        )
        unused = [name for position in self.others if (name := self.table.names[position])]
        label = self.table.label + (f" ({self.export.name})" if self.export else "")
        log.info(
            "%s",
            " ".join(
                [mapping_notice(label, self.kind, map(cells.describe, present), unused), *self.table.notes]
            ),
        )

    def _report_bad_value(self, problem: dict[str, Any]) -> None:
        fault, _, role = problem["problem"].rpartition(" ")
        cell = next(cell for cell in self.cells if cell.role == role)
        where, value = f"{self.table.label}, {self.table.locate(problem['first_row'])}", problem["value"]
        more = f" ({problem['total']:,} in all)" if problem["total"] > 1 else ""
        if fault == "unread":
            log.warning(
                '%s: the price "%s" is not a number, so such rows%s have no price.', where, value, more
            )
        elif self.options.skip_bad_rows:
            log.warning('Skipped %s, the first with a %s: "%s".', where, problem["problem"], value)
        else:
            raise SqlrecError(
                f'{where}: "{value}" in "{cell.header}" {_ADVICE[f"{fault} {cell.holds}"]}, '
                f"or leave such rows{more} out with --skip-bad-rows. Nothing was loaded."
            )

    def _survey_first_rows(self) -> None:
        self._survey(self.workspace.table("ingest/first_rows", source=self.table.relation, limit=SAMPLE_ROWS))

    def _settle(self) -> None:
        """Take out the rows of totals, and decide from all the others how values are written."""
        table, workspace = self.table, self.workspace
        if isinstance(table, Delimited):
            params = {
                "width": len(table.names),
                "roles": self.positions,
                "rules": cells.text_rules(table),
                "labelled": self._labelled(),
            }
            if table.read(lambda: workspace.record("ingest/has_totals", rows=table.relation, **params))[
                "found"
            ]:
                table.relation = workspace.whole(table)
                table.dropped += Counter(
                    {TOTALS: workspace.record("ingest/totals", rows=table.relation, **params)["Count"]}
                )
        self._settled = True
        table.read(lambda: self._survey(table.relation))

    def _survey(self, rows: Relation) -> None:
        rules, is_all = cells.text_rules(self.table), self._settled
        seen = {
            cell.role: self.workspace.record(template, source=rows, cell=cell, rules=rules)
            for cell in self._unstyled
            if (template := cell.survey())
        }
        numbers = [seen[cell.role] for cell in self._unstyled if cell.role in seen and cell.holds == "number"]
        mark = cells.clear_mark(numbers) or (self.memory.hint("decimal_mark") if is_all else None)
        order = self.memory.hint("date_order") if is_all else None

        def styled(cell: Cell, seen: dict[str, Any]) -> Cell:
            if cell.holds == "id":
                return replace(cell, zero=self._rules.zero(cell, seen, is_all))
            if cell.holds == "time":
                return cells.with_time_style(cell, seen, self.table, order)
            try:
                return replace(cell, decimal_mark=cells.decimal_mark(seen, self.table, cell.header, mark))
            except Ambiguous as error:
                # Lists need no prices, so an unclear one stops no load.
                if cell.role != "price" or not is_all:
                    raise
                log.warning("%s Until then such prices are left out.", error)
                return cell

        self.cells = [styled(cell, seen[cell.role]) if cell.role in seen else cell for cell in self._unstyled]
        self.has_short_ids = all(
            (seen.get(role, {}).get("length") or 0) <= _SHORT_ID for role in ("user", "item")
        )
