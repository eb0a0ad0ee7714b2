"""What a SELECT can read from: a table, or another SELECT. Each knows which tables it reads."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sqlrec.dialects import Sql


class Placeholder(Sql):
    """Stands in a statement for a value that each question brings."""


class Relation(ABC):
    @abstractmethod
    def __str__(self) -> str:
        """What stands after `from`."""

    @property
    @abstractmethod
    def reads(self) -> "Reads": ...


@dataclass(frozen=True)
class Table(Relation):
    """A table, view or CTE, or a call of a function that gives a table."""

    #: As a statement spells it, with any schema and quotes.
    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def reads(self) -> "Reads":
        return (self,)


Reads = tuple[Table | Placeholder, ...]
#: In the place of a relation that no step may read, since it does not exist.
ABSENT = Table("")


class Statement(Sql):
    """The text of a whole statement, as a driver takes it."""

    #: What it names, once for each time that it does.
    reads: Reads = ()

    @classmethod
    def reading(cls, text: str, reads: Iterable[Table | Placeholder]) -> Self:
        made = cls(text)
        made.reads = tuple(reads)
        return made


@dataclass(frozen=True)
class Subquery(Relation):
    """A SELECT that is worked out wherever it is read. Give it an alias there."""

    select: str

    def __str__(self) -> str:
        return f"(\n{self.select}\n)"

    @property
    def reads(self) -> Reads:
        return reads_of(self.select)


def reads_of(part: object) -> Reads:
    """What a part of a statement names. Plain text, such as a user's own, is taken to name nothing."""
    if isinstance(part, Placeholder):
        return (part,)
    return part.reads if isinstance(part, Relation | Statement) else ()
