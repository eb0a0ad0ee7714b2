"""Decide whether ids lose a final `.0`, and have their accents composed, so that each is spelled one way."""

from typing import Any

from sqlrec.dialects import Sql
from sqlrec.ingest.cells import ROLES, Cell
from sqlrec.ingest.known import NAMES
from sqlrec.ingest.table import Workspace
from sqlrec.relations import Relation
from sqlrec.storage.ids import WHOLE_NUMBER
from sqlrec.storage.state import State


def _owner(role: str) -> str:
    return "user" if role == "followed" else role


class IdRules:
    def __init__(self, workspace: Workspace, state: State) -> None:
        self._workspace = workspace
        #: The load's own copy of the store's state.
        self.state = state
        self._columns = workspace.known_ids

    def add_table(self, relation: Relation, kind: str) -> None:
        """New ids have to agree with those in this table."""
        id_roles = [role for role in NAMES[kind] if ROLES[role][1] == "id"]
        self._columns += [(_owner(role), relation, Sql(ROLES[role][0])) for role in id_roles]

    def forget_unused(self) -> None:
        """A rule goes when all the ids that it shaped are replaced. A forgotten user's hash is never replaced."""
        held = {role for role, _, _ in self._columns} | ({"user"} if self.state.forgotten else set())
        self.state.whole_number_ids = [role for role in self.state.whole_number_ids if role in held]

    def compose_accents(self) -> None:
        """From now on, unless the ids in an older database or in the user's own tables would then go unmatched."""
        if not self.state.composed_ids and not self.state.source:
            self.state.composed_ids = not self._any_stored(None)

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
        return self._any_stored(role)

    def _any_stored(self, role: str | None) -> bool:
        """Whether a stored id of that role ends in `.0`; with no role, whether any has a combining accent."""
        wanted = {"pattern": WHOLE_NUMBER} if role else {}
        return any(
            self._workspace.record("ingest/has_match", relation=relation, column=column, **wanted)["found"]
            for owner, relation, column in self._columns
            if role in (owner, None)
        )
