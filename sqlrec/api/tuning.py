"""Tuning, in the Python API."""

from typing import TYPE_CHECKING

from sqlrec.session import Session

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_TRIALS = 10


class Tuning(Session):
    def tune(
        self, *, model: str = "auto", trials: int = DEFAULT_TRIALS, seed: int = 0, write: bool = False
    ) -> "pd.DataFrame":
        """Search for the settings of `auto` and build with the winner. Returns the trials, from the best."""
        from sqlrec.builds import tuning

        return tuning.tune(self, model, trials, seed, write).frame()
