"""One row of `status`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

COLUMNS = ["name", "model", "value", "level", "detail", "fix"]


@dataclass(frozen=True)
class Finding:
    name: str
    value: float | None
    detail: str | None = None
    #: Only a warning has one.
    fix: str | None = None
    model: str | None = None

    def row(self) -> tuple[Any, ...]:
        return self.name, self.model, self.value, "warning" if self.fix else "ok", self.detail, self.fix


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))
