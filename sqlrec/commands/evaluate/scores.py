"""What a model earned over all the folds, and whether that is more than another did."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from sqlrec.execution.runner import Runner
from sqlrec.execution.steps import Steps
from sqlrec.relations import Relation, Statement

CONFIDENCE = 0.95


@dataclass
class Scores:
    #: For each fold, a table with user_id and a column for each metric.
    tables: list[Relation] = field(default_factory=list)
    #: Figures of which each fold has one.
    figures: dict[str, list[float | None]] = field(default_factory=lambda: defaultdict(list))
    #: What the model ran with, in the last fold.
    settings: dict[str, Any] = field(default_factory=dict)

    def keep(self, steps: Runner, select: Statement) -> None:
        """Add a fold's table. It outlives the `temporary` blocks that free the model and the fold."""
        with steps.step("scores"):
            self.tables.append(steps.engine.create_scratch(steps.unique_name("scores"), select))

    def note(self, **figures: float | None) -> None:
        for name, value in figures.items():
            self.figures[name].append(value)

    @contextmanager
    def timing(self, name: str, already: float = 0) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.note(**{name: already + time.perf_counter() - started})

    def relation(self, steps: Steps) -> Relation:
        return steps.view("all_folds", "store/stacked", relations=self.tables)

    def means(self) -> dict[str, float | None]:
        known = {
            name: [value for value in values if value is not None] for name, values in self.figures.items()
        }
        return {name: fmean(values) if values else None for name, values in known.items()}


def gain(
    steps: Steps, first: Scores, second: Scores, value: str, scale: float = 1
) -> dict[str, float | None]:
    """The mean of `value` in `first` less that in `second`, with Student's paired interval."""
    from scipy.special import stdtrit

    found = steps.rows(
        "evaluation/gain", first=first.relation(steps), second=second.relation(steps), value=value
    )
    users, mean, standard_error = found.values[0]
    if standard_error is None:
        return {"gain": mean * scale, "gain_low": None, "gain_high": None}
    margin = float(stdtrit(users - 1, (1 + CONFIDENCE) / 2)) * standard_error
    return {"gain": mean * scale, "gain_low": (mean - margin) * scale, "gain_high": (mean + margin) * scale}
