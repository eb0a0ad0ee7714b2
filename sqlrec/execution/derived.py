"""A relation that is quicker to work out from a few tables than to store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlrec.dialects import Dialect, Sql
from sqlrec.relations import Relation, Statement, Subquery
from sqlrec.templates import render


@dataclass(frozen=True)
class Derivation:
    """It is read as a subquery, and published as a view beside its tables."""

    dialect: Dialect
    template: str
    #: By the template's names for them. The first gives the rows, and the others are looked up.
    tables: Mapping[str, Relation]
    #: The column that the first table is stored in the order of.
    key: Sql
    params: Mapping[str, Any]

    @property
    def rows(self) -> Relation:
        return next(iter(self.tables.values()))

    def select(self) -> Statement:
        return render(self.dialect, self.template, key=self.key, **self.tables, **self.params)


@dataclass(frozen=True)
class Derived(Subquery):
    derivation: Derivation = field(compare=False)


def derivation_of(relation: Relation) -> Derivation | None:
    """How a `Steps.derived` step is worked out, unless it has been stored."""
    return relation.derivation if isinstance(relation, Derived) else None
