"""Read one source into sqlrec's columns.

How values are written is decided from the first rows, and checked on every row while it is read. Only if a
row disagrees is the whole source surveyed, and only then are reasons and line numbers worked out.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import duckdb

from sqlrec.dialects import Sql
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.ingest import cells
from sqlrec.ingest.cells import Ambiguous, Cell
from sqlrec.ingest.delimited import Delimited
from sqlrec.ingest.headers import NAMES, REQUIRED, chosen_columns, listed, mapping_notice, match_positions
from sqlrec.ingest.id_rules import IdRules
from sqlrec.ingest.memory import Memory
from sqlrec.ingest.options import ReadOptions
from sqlrec.ingest.table import Workspace

log = logging.getLogger("sqlrec")

T = TypeVar("T")

SAMPLE_ROWS = 2048
_SHORT_ID = 12
_WEIGHT = re.compile(r"-?\d{1,4}([.,]\d+)?")
_ADVICE = {
    "id": "has lost digits to a spreadsheet or a floating-point column, so different ids may now be one. "
    "Export the ids again as text",
    "number": "is not a number. Correct it, give --decimal-mark",
    "time": "is not a time that sqlrec can read. Correct it, give --date-order or --time-format",
    "flag": "is not true or false, yes or no, or a number. Correct it",
    "text": "is not known to start or end a link. Name it under `cancels` in the [events] of sqlrec.toml",
}


@dataclass
class Staged:
    """A source's usable rows. They are in its order, which `position` gives."""

    rows: Sql
    count: int
    reasons: Counter[str]
    label: str


class Reading:
    def __init__(
        self, workspace: Workspace, source: Any, options: ReadOptions, kind: str, rules: IdRules
    ) -> None:
        self.workspace, self.kind, self._rules = workspace, kind, rules
        self.memory = Memory(rules.state, source, options, kind)
        self.table = self.memory.open(workspace)
        self.options = self.memory.options
        self.positions = self.table.roles or self._match()
        self._unstyled = [
            cells.make_cell(self.table, role, self.positions.get(role, []), self.options)
            for role in NAMES[kind]
        ]
        self.cells = self._unstyled
        used = {position for positions in self.positions.values() for position in positions}
        #: The columns that have no role. A catalogue keeps them.
        self.others = [position for position in range(len(self.table.names)) if position not in used]
        if isinstance(self.table, Delimited):
            id_roles = [role for role in self.positions if cells.ROLES[role][1] == "id"]
            self.table.id_positions = tuple(self.positions[role][0] for role in id_roles)
        while isinstance(self.table, Delimited) and self.table.totals and not self.table.mended:
            self.table = self.table.next_attempt(workspace, self.options.skip_bad_rows)
        self._surveyed_all = self.has_short_ids = False
        self._until_regular(self._survey_first_rows)

    def _match(self) -> dict[str, list[int]]:
        table, options = self.table, self.options
        chosen = chosen_columns(options, self.kind).values()
        if isinstance(table, Delimited):
            if not table.has_header and table.names[0] == "column1":
                options = self._by_position(table)
            elif table.starts_with_data and all(map(str.isdecimal, chosen)):
                raise SqlrecError(
                    f"{table.label} starts with data, not a header: {listed(table.names)}. "
                    "Add --no-header and give columns by position, as in --user-column 1 --item-column 2; "
                    "or add --layout baskets for one basket a line."
                )
        return match_positions(table.names, options, self.kind, table.label)

    def _by_position(self, table: Delimited) -> ReadOptions:
        chosen = chosen_columns(self.options, self.kind)
        needed = ["user", "item"] if self.kind == "events" else REQUIRED[self.kind]
        if chosen.keys() & {*needed, "basket"}:
            return self.options
        if self.kind in ("items", "users", "follows") or len(table.names) - len(chosen) == 2:
            free = [str(n) for n in range(1, len(table.names) + 1) if str(n) not in chosen.values()]
            first: dict[str, Any] = {f"{role}_column": n for role, n in zip(needed, free, strict=False)}
            # An edge list's third column is its weight, unless it is long enough to be a time.
            if self.kind == "follows" and len(free) == 3 and "weight" not in chosen:
                is_weight = _WEIGHT.fullmatch(table.first_row[int(free[2]) - 1])
                first["weight_column"] = free[2] if is_weight else None
            return replace(self.options, **first)
        example = "--user-column 1 --item-column 2 --rating-column 3"
        raise SqlrecError(
            f"With no header, say what the columns of {table.label} are ({listed(table.first_row)}), "
            f"as in {'--item-column 2 --tag-column 3' if self.kind == 'tags' else example}."
        )

    def select(self, *, strict: bool, **params: Any) -> Sql:
        """The parsed rows. If `strict`, any problem is an error; otherwise each row names its own."""
        table = self.table
        text = table if isinstance(table, Delimited) else None
        return self.workspace.engine.render(
            "ingest/parsed",
            source=table.relation,
            width=len(table.names) if table.types is None else 0,
            kind=self.kind,
            cells=self.cells,
            rules=cells.text_rules(table),
            time_units=cells.TIME_UNITS,
            others=self.others if self.kind in ("items", "users") else [],
            has_header=bool(text and text.has_header),
            watch_quotes=bool(text and not text.mended and text.layout.quoting != "none"),
            strict=strict,
            forgotten=self._rules.state.forgotten,
            **params,
        )

    def in_one_pass(self, write: Callable[[Sql], T]) -> T | None:
        """What `write` makes of the parsed rows, or None if one needs a reason or a second look."""
        if self.table.dropped:
            return None
        try:
            return write(self.select(strict=True))
        except EngineError as error:
            if not _is_about_input(error):
                raise
            return None

    def stage(self, **params: Any) -> Staged:
        """Read into a scratch table, and account for each row that is left out."""
        workspace, engine = self.workspace, self.workspace.engine

        def parse() -> tuple[Sql, list[dict[str, Any]]]:
            parsed = workspace.materialize(self.select(strict=False, **params))
            if self.kind == "events" and "basket" in self.positions and self._rules.state.forgotten:
                engine.fetch("ingest/forgotten_baskets", parsed=parsed)
            return parsed, engine.fetch("ingest/problems", parsed=parsed).records()

        parsed, problems = self._until_regular(parse)
        if not self._surveyed_all and any(problem["problem"].startswith("bad ") for problem in problems):
            before = self.cells
            self._survey(self.table.relation, is_all=True)
            if self.cells != before:
                engine.drop_scratch(parsed)
                parsed, problems = parse()
        reasons = Counter(self.table.dropped)
        for problem in problems:
            if problem["problem"].startswith("bad "):
                self._report_bad_value(problem)
            if problem["problem"] != "empty":
                reasons[problem["problem"]] += problem["total"]
        count = engine.count(parsed) - sum(problem["total"] for problem in problems)
        rows = workspace.subquery("ingest/usable", parsed=parsed)
        self._rules.add_table(rows, self.kind)
        self.conclude()
        return Staged(rows, count, reasons, self.table.label)

    def conclude(self) -> None:
        """Every row has been read, so what was decided stands: print it and remember it."""
        present = [cell for cell in self.cells if cell.columns]
        self._rules.adopt(present)
        marks = [cell.decimal_mark for cell in present if cell.holds == "number" and cell.decimal_mark]
        orders = [cell.date_order for cell in present if cell.holds == "time"]
        self.memory.keep(decimal_mark=next(iter(marks), None), date_order=next(iter(orders), None))
        unused = [name for position in self.others if (name := self.table.names[position])]
        mapping = mapping_notice(self.table.label, self.kind, map(cells.describe, present), unused)
        log.info("%s", " ".join([mapping, *self.table.notes]))

    def _report_bad_value(self, problem: dict[str, Any]) -> None:
        cell = next(cell for cell in self.cells if problem["problem"] == f"bad {cell.role}")
        where = f"{self.table.label}, {self.table.locate(problem['first_row'])}"
        if self.options.skip_bad_rows:
            log.warning('Skipped %s, the first with a %s: "%s".', where, problem["problem"], problem["value"])
            return
        more = f" ({problem['total']:,} in all)" if problem["total"] > 1 else ""
        raise SqlrecError(
            f'{where}: "{problem["value"]}" in "{cell.header}" {_ADVICE[cell.holds]}, '
            f"or leave such rows{more} out with --skip-bad-rows. Nothing was loaded."
        )

    def _until_regular(self, read: Callable[[], T]) -> T:
        """Call `read`, and again on a mended file for as long as DuckDB refuses the text."""
        while True:
            try:
                return read()
            except EngineError as error:
                if not _is_about_input(error):
                    raise
                if not isinstance(self.table, Delimited) or self.table.mended:
                    raise SqlrecError(
                        f"Cannot read {self.table.label}: {str(error).splitlines()[0]}"
                    ) from None
            self.table = self.table.next_attempt(self.workspace, self.options.skip_bad_rows)

    def _survey_first_rows(self) -> None:
        sample = self.workspace.table("ingest/first_rows", source=self.table.relation, limit=SAMPLE_ROWS)
        is_all = self.workspace.engine.count(sample) < SAMPLE_ROWS
        try:
            self._survey(sample, is_all)
        except Ambiguous:
            self._survey(self.table.relation, is_all=True)
        self.workspace.engine.drop_scratch(sample)

    def _survey(self, rows: Sql, is_all: bool) -> None:
        rules = cells.text_rules(self.table)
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
            if cell.role == "price":
                return replace(cell, decimal_mark=cells.clear_mark([seen]) or mark or "point")
            if cell.holds == "number":
                return replace(cell, decimal_mark=cells.decimal_mark(seen, self.table, cell.header, mark))
            return cells.with_time_style(cell, seen, self.table, order)

        self.cells = [styled(cell, seen[cell.role]) if cell.role in seen else cell for cell in self._unstyled]
        self._surveyed_all = is_all
        self.has_short_ids = all(
            (seen.get(role, {}).get("length") or 0) <= _SHORT_ID for role in ("user", "item")
        )


def _is_about_input(error: EngineError) -> bool:
    """Whether the source is at fault, and not memory or the disk."""
    is_invalid = isinstance(error.__cause__, duckdb.InvalidInputException | duckdb.ConversionException)
    return is_invalid or "GZIP" in str(error)
