"""The truncated SVD of the filled utility matrix (Sarwar et al. 2000; Cremonesi, Koren and Turrin 2010)."""

from dataclasses import dataclass
from typing import Literal

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.models.shared import biased_factors, factors
from sqlrec.models.shared.baseline import Baseline, Center, current, known_ratings
from sqlrec.pipeline.interactions import Data, UserBatch
from sqlrec.pipeline.model import Fitted
from sqlrec.relations import Relation
from sqlrec.settings import setting

MOST_BY_DEFAULT = 128
# An imputed matrix is mostly its fill, and few directions rise above that.
MOST_WHEN_FILLED = 10
FILLS: dict[str, Center] = {"item-mean": "item", "user-mean": "user", "baseline": "baseline"}


@dataclass(frozen=True)
class SvdSettings(biased_factors.BiasedSettings):
    fill: Literal["auto", "zero", "item-mean", "user-mean", "baseline", "known-only"] = setting(
        "auto", "What stands in the gaps. auto is zero for lists, and known-only for predicting ratings."
    )


class Svd(factors.FactorModel):
    Settings = SvdSettings
    settings: SvdSettings

    def fit(self, steps: Steps, data: Data) -> Fitted:
        self.check_engine(steps)
        fill, has_ratings = self.settings.fill, data.encoding.shape.rating
        if fill not in ("auto", "zero") and not has_ratings:
            raise SqlrecError(
                f"fill = {fill} needs ratings, and the events have none. Use fill = zero, or --rating-column."
            )
        if fill == "known-only":
            return biased_factors.fit(steps, data, self.settings)
        own = self._fit_filled(steps, data) if fill in FILLS else self._fit_zero(steps, data)
        if fill == "auto" and has_ratings:
            return biased_factors.beside(own, steps, data, self.settings)
        return own

    def _fit_zero(self, steps: Steps, data: Data) -> Fitted:
        import numpy as np

        from sqlrec.models.shared import solvers

        matrix = factors.fetch_matrix(steps, factors.utilities(steps, data.interactions))
        values, items = solvers.truncated_svd(
            matrix, factors.factor_count(self.settings.factors, MOST_BY_DEFAULT, matrix)
        )
        tables = {
            "items": factors.store_items(steps, items, factors.used_items(matrix)),
            "strengths": steps.upload(
                "strengths", {"factor": np.arange(len(values)) + 1, "strength": values}
            ),
        }
        return Fitted(tables, {"factors": len(values)})

    def _fit_filled(self, steps: Steps, data: Data) -> Fitted:
        import numpy as np

        from sqlrec.models.shared import solvers

        ratings = known_ratings(steps, data.opinions)
        baseline = Baseline.fit(steps, ratings, FILLS[self.settings.fill])
        parts = steps.table("item_parts", "models/svd/item_parts", ratings=ratings, baseline=baseline)
        residuals = _residuals(steps, ratings, baseline, parts)
        entries, listed = (steps.arrays("store/all_rows", relation=each) for each in (residuals, parts))
        matrix = solvers.matrix_of(entries)
        user_parts, (item_parts, known) = np.zeros(matrix.shape[0]), np.zeros((2, matrix.shape[1]))
        user_parts[entries["user_key"]] = entries["user_part"]
        item_parts[listed["item_key"]], known[listed["item_key"]] = listed["part"], 1
        rank = factors.factor_count(self.settings.factors, MOST_WHEN_FILLED, matrix)
        vectors = solvers.filled_svd(matrix, user_parts, item_parts, known, rank)
        sums = {
            "factor": np.arange(vectors.shape[1]) + 1,
            "of_ones": known @ vectors,
            "of_parts": item_parts @ vectors,
        }
        items = factors.store_items(steps, vectors, factors.used_items(matrix))
        tables = {"items": items, "parts": parts, "sums": steps.upload("sums", sums)}
        return Fitted(tables | baseline.tables(), {"factors": vectors.shape[1]})

    def _pulls(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        if self.settings.fill in FILLS:
            baseline = Baseline.of(steps, fitted.tables, FILLS[self.settings.fill])
            return _residuals(steps, known_ratings(steps, current(steps, batch)), baseline, fitted["parts"])
        if self.settings.fill == "known-only":
            return biased_factors.pulls(steps, fitted, batch)
        return factors.utilities(steps, batch.history)

    def user_factors(self, steps: Steps, fitted: Fitted, batch: UserBatch) -> Relation:
        if self.settings.fill == "known-only":
            return biased_factors.user_factors(steps, fitted, batch)
        entries, sums = self._pulls(steps, fitted, batch), fitted.tables.get("sums")
        return steps.table(
            "user_factors",
            "models/svd/projected",
            entries=entries,
            items=fitted["items"],
            sums=sums,
            count=fitted.notes["factors"],
        )

    def contributions(
        self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation, top_k: TopK
    ) -> Relation:
        pulls = self._pulls(steps, fitted, batch)
        if self.settings.fill in ("auto", "zero"):
            return self.explained(steps, fitted, batch, pairs, pulls)
        return self.explained(
            steps, fitted, batch, pairs, pulls, rest="its usual rating", ridges=fitted.notes.get("ridges")
        )

    def predict(self, steps: Steps, fitted: Fitted, batch: UserBatch, pairs: Relation) -> Relation:
        if self.settings.fill in (*FILLS, "known-only"):
            users = self.user_factors(steps, fitted, batch)
        elif "members" in fitted.notes:
            fitted = fitted.member("ratings")
            users = biased_factors.user_factors(steps, fitted, batch)
        else:
            raise SqlrecError(
                f"{self.name} predicts ratings only from events that have them, and not with fill = zero."
            )
        return factors.predictions(steps, pairs, users, fitted["items"])


def _residuals(steps: Steps, ratings: Relation, baseline: Baseline, parts: Relation) -> Relation:
    expected = baseline.expected(steps, ratings, ratings)
    return steps.table("residuals", "models/svd/residuals", expected=expected, parts=parts)


MODEL = Svd
