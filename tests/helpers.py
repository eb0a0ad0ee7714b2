"""Small inputs, written the short way."""

import numpy as np
import pandas as pd
import pytest

from sqlrec.models import KINDS


def speed_of(model):
    """The marks for a test that every model takes. `make test` tries two of sqlrec's own, and CI all."""
    return [pytest.mark.slow] if model in KINDS and model not in ("auto", "item-knn") else []


EVERY_KIND = [pytest.param(kind, marks=speed_of(kind)) for kind in KINDS]


def events(text):
    """`u1:a,b u2:a=4` as a frame: u1 has a and b, and u2 rated a with 4."""
    rows = []
    for history in text.split():
        user, items = history.split(":")
        for entry in items.split(","):
            item, _, rating = entry.partition("=")
            rows.append({"user_id": user, "item_id": item} | ({"rating": float(rating)} if rating else {}))
    return pd.DataFrame(rows)


def random_events(seed, users=40, items=25, rows=300):
    """Skewed, with repeated rows and many ties."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "user_id": [f"u{number}" for number in random.integers(0, users, rows)],
            "item_id": [f"i{number}" for number in (items * random.random(rows) ** 2).astype(int)],
        }
    )
