"""The base of a model that a user writes with pandas."""

from typing import TYPE_CHECKING

from sqlrec.errors import SqlrecError
from sqlrec.execution.steps import Steps
from sqlrec.models.own.links import LinkModel
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.model import Fitted

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["item_id", "similar_id", "score"]


class ItemToItem(LinkModel):
    """Define `neighbors`. It runs at a build, and SQL scores users and carts from its result."""

    def neighbors(self, interactions: "pd.DataFrame") -> "pd.DataFrame":
        """From (user_key, item_id, weight), give (item_id, similar_id, score). Ids are text."""
        raise NotImplementedError

    def fit(self, steps: Steps, data: Data) -> Fitted:
        # Scoring must start quickly, and needs neither.
        import numpy as np
        import pandas as pd

        if not steps.can.library_calls:
            raise SqlrecError(f"{self.name} needs every interaction in Python, so it runs only on DuckDB.")
        items = pd.DataFrame(steps.arrays("models/own/item_ids", items=data.items))
        interactions = steps.arrays(
            "models/own/interactions", interactions=data.interactions, items=data.items
        )
        found = self.neighbors(pd.DataFrame(interactions))
        if not isinstance(found, pd.DataFrame) or not set(COLUMNS) <= set(found.columns):
            raise SqlrecError(f"neighbors() of {self.name} must return a frame with {', '.join(COLUMNS)}.")
        keys = items.set_index("item_id").item_key
        links = pd.DataFrame(
            {
                "item_key": found.item_id.astype(str).map(keys),
                "similar_key": found.similar_id.astype(str).map(keys),
                "score": found.score.astype(float),
            }
        ).dropna()
        if np.isinf(links.score).any():
            raise SqlrecError(f"neighbors() of {self.name} gives a score that is not finite.")
        arrays = {
            name: links[name].to_numpy(float if name == "score" else np.int32) for name in links.columns
        }
        return Fitted(self.nearest(steps, steps.upload("links", arrays), data))
