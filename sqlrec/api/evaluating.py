"""Evaluating, in the Python API."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlrec.api.arguments import as_list, read_options
from sqlrec.evaluation.options import Split, Task
from sqlrec.session import Session
from sqlrec.settings import names

if TYPE_CHECKING:
    import pandas as pd


class Evaluating(Session):
    def evaluate(
        self,
        model: str | Sequence[str] = (),
        *,
        settings: Mapping[str, Any] | None = None,
        test: Any = None,
        task: Task = "ranking",
        n: int | None = None,
        repeats: bool | None = None,
        metric: str | None = None,
        report: str | Path | None = None,
        sql_only: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        """Compare models on held-out events. Returns the new rows of `evaluations`, best first.

        `options` are split, test_share, cut, last, folds and seed, and those of `load` for reading `test`.
        A list of values in `settings` is a sweep, unless the setting is itself a list.
        """
        from sqlrec.evaluation import evaluating

        split = Split(**{name: options.pop(name) for name in names(Split) if name in options})
        request = evaluating.Request(
            as_list(model),
            settings or {},
            split,
            as_list(test),
            read_options(options),
            task,
            n,
            repeats,
            metric,
            report,
            sql_only,
        )
        return evaluating.evaluate(self, request).frame()
