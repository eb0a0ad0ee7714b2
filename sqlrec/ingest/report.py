"""What became of the rows that a load read."""

from collections import Counter
from dataclasses import dataclass, field

from sqlrec.rows import Rows


@dataclass
class LoadReport:
    loaded: int = 0
    already_there: int = 0
    #: How many rows were left out, by reason.
    reasons: Counter[str] = field(default_factory=Counter)

    @property
    def skipped(self) -> int:
        return self.reasons.total()

    @property
    def read(self) -> int:
        return self.loaded + self.already_there + self.skipped

    def add(self, other: "LoadReport") -> None:
        self.loaded += other.loaded
        self.already_there += other.already_there
        self.reasons += other.reasons

    def explanation(self) -> str:
        return "; ".join(f"{reason}: {count:,}" for reason, count in self.reasons.most_common())

    def rows(self) -> Rows:
        return Rows(
            ["read", "loaded", "already_there", "skipped", "reasons"],
            [(self.read, self.loaded, self.already_there, self.skipped, self.explanation())],
        )

    def __str__(self) -> str:
        return (
            f"Read {self.read:,} rows: {self.loaded:,} loaded, {self.already_there:,} already there, "
            f"{self.skipped:,} skipped" + (f" ({self.explanation()})." if self.skipped else ".")
        )
