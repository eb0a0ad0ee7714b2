"""Decide whether a column's ids lose their final `.0`, so that an id is spelled one way in every table."""

from typing import Any

from sqlrec.dialects import Sql
from sqlrec.ingest.cells import ROLES, Cell
from sqlrec.ingest.headers import NAMES
from sqlrec.ingest.table import Workspace
from sqlrec.storage.ids import WHOLE_NUMBER
from sqlrec.storage.state import State


def _owner(role: str) -> str:
    return "user" if role == "followed" else role


class IdRules:
    def __init__(self, workspace: Workspace, state: State) -> None:
        self._workspace = workspace
        #: The load's own copy of the store's state.
        self.state = state
        self._columns: list[tuple[str, Sql, Sql]] = []

    def add_table(self, relation: Sql, kind: str) -> None:
        """New ids have to agree with those in this table."""
        id_roles = [role for role in NAMES[kind] if ROLES[role][1] == "id"]
        self._columns += [(_owner(role), relation, Sql(ROLES[role][0])) for role in id_roles]

    def forget_unused(self) -> None:
        """A rule goes when all the ids that it shaped are replaced. A forgotten user's hash is never replaced."""
        held = {role for role, _, _ in self._columns} | ({"user"} if self.state.forgotten else set())
        self.state.whole_number_ids = [role for role in self.state.whole_number_ids if role in held]

    def zero(self, cell: Cell, seen: dict[str, Any], is_all: bool) -> str:
        """A value for `Cell.zero`, from a row of sql/ingest/survey_ids.sql."""
        role = _owner(cell.role)
        if role in self.state.whole_number_ids:
            return "drop"
        if not seen["filled"]:
            return "keep" if is_all else "expect none"
        if seen["whole"] < seen["filled"] or self._kept_before(role):
            return "keep"
        return "drop" if is_all else "expect"

    def adopt(self, cells: list[Cell]) -> None:
        dropping = {_owner(cell.role) for cell in cells if cell.zero in ("drop", "expect")}
        self.state.whole_number_ids = sorted(dropping.union(self.state.whole_number_ids))

    def _kept_before(self, role: str) -> bool:
        if role == "user" and self.state.forgotten and self.state.forgotten.kept_zero:
            return True
        return any(
            self._workspace.record(
                "ingest/has_match", relation=relation, column=column, pattern=WHOLE_NUMBER
            )["found"]
            for owner, relation, column in self._columns
            if owner == role
        )
