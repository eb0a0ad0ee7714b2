"""One self-contained HTML page about an evaluation."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from sqlrec.commands.evaluate import charts, results, wording
from sqlrec.commands.evaluate.candidates import Candidate
from sqlrec.commands.evaluate.ranking import Fit
from sqlrec.commands.evaluate.samples import Samples
from sqlrec.commands.evaluate.scores import Scores
from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.files import writing
from sqlrec.pipeline.trial import HEAD_SHARE, SURPRISE_USERS, Trial
from sqlrec.relations import Relation

#: The table has every model. The rest shows the best few and the baseline, in colours that stay apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BASELINE_COLOUR = "#6b7280"
SAMPLE_MODELS = 2
BAND_STARTS = (0, 1, 3, 6, 11, 21, 51, 101)

Records = list[dict[str, Any]]


class Report:
    def __init__(self, path: str | Path, database: Path | None) -> None:
        """A path that cannot work is refused now, and not after the models have run."""
        self.path, self._database = Path(path).expanduser(), database
        if self.path.suffix.lower() not in (".html", ".htm") or self.path.is_dir():
            raise SqlrecError(f'--report needs a file name that ends in .html, not "{path}".')
        if not self.path.parent.is_dir():
            raise SqlrecError(f"Cannot write {path}: there is no folder {self.path.parent}. Create it first.")
        self._curve: Records = []
        self._samples = Samples()
        self._by_history: dict[str, Records] = {}

    def observe(
        self, steps: Steps, trial: Trial, candidate: Candidate, lists: Relation, fit: Fit | None
    ) -> None:
        """Take what the page shows of one candidate."""
        if not self._curve:
            self._curve = steps.rows(
                "evaluation/report/curve", items=trial.data.items, catalog=trial.catalog
            ).records()
        self._samples.add(steps, trial, candidate, lists, fit)

    def measure(self, steps: Steps, scores: Mapping[Candidate, Scores], metric: str) -> None:
        for candidate, own in scores.items():
            found = steps.rows(
                "evaluation/report/by_history", scores=own.relation(steps), metric=metric, starts=BAND_STARTS
            )
            self._by_history[candidate.label] = found.records()

    def write(self, records: Records) -> None:
        """`records` are the run's rows of `evaluations`, best first."""
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        template = environment.from_string(
            files(__package__).joinpath("report.html").read_text(encoding="utf-8")
        )
        page = template.render(self._content(records))
        try:
            with writing(self.path, self._database) as draft:
                draft.write_text(page, encoding="utf-8")
        except SqlrecError as error:
            raise SqlrecError(f"{error} The results are in `evaluations`.") from None

    def _content(self, records: Records) -> dict[str, Any]:
        baseline = records[0]["baseline"]
        models: Records = [record | {"label": results.label(record)} for record in records]
        rivals = [model for model in models if model["label"] != baseline]
        colours = dict(zip((model["label"] for model in rivals), COLOURS, strict=False)) | {
            baseline: BASELINE_COLOUR
        }
        drawn = [model for model in models if model["label"] in colours]
        metric = records[0]["metric"]
        counts = self._by_history[baseline]
        ends = [0, *(model[end] or 0 for model in models for end in ("gain", "gain_low", "gain_high"))]
        values = [row["value"] for model in drawn for row in self._by_history[model["label"]]]
        content = {
            "run": records[0],
            "metric": metric,
            "models": models,
            "drawn": drawn,
            "colours": colours,
            "baseline": baseline,
            "headline": wording.headline(records),
            "setup": wording.setup(records),
            "verdict": wording.verdict(records),
            "caution": wording.caution(records),
            "unit": wording.unit(records[0]),
            "box": charts,
            "gain_axis": charts.Axis("", [], min(ends), max(ends) or 1e-9, 6, 114),
            "by_history": self._by_history,
            "band_axis": charts.bands("Items in the history", [_band(row["band"]) for row in counts]),
            "band_value_axis": charts.linear(metric, values, "g"),
        }
        if records[0]["task"] == "rating":
            return content
        return content | {
            "coverage_axis": charts.linear(
                "Catalogue coverage", [model["coverage"] for model in drawn], ".0%", across=True
            ),
            "metric_axis": charts.linear(metric, [model[metric] * 1.05 for model in drawn], "g"),
            "curve": self._curve,
            "place_axis": charts.linear(
                "Items, from the most used", [row["place"] for row in self._curve], ",g", across=True
            ),
            "users_axis": charts.logarithmic(
                "Users (log scale)", max((row["users"] for row in self._curve), default=1)
            ),
            "head_share": HEAD_SHARE,
            "surprise_users": SURPRISE_USERS,
            # Numbered, since a report is passed around and `forget` cannot reach it.
            "users": list(self._samples.users.values()),
            "pages": list(self._samples.pages.values()),
            "carts": list(self._samples.carts.values()),
            "listed": [*(model["label"] for model in rivals[:SAMPLE_MODELS]), baseline],
        }


def _band(start: int) -> str:
    end = next((later - 1 for later in BAND_STARTS if later > start), None)
    return "new" if not start else f"{start}-{end}" if end else f"{start}+"
