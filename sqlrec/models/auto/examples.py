"""What the blend is learned from, worked out for as many users at a time as fit in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sqlrec.execution.product import SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.models.auto.blend import UserFeatures
from sqlrec.models.shared.solvers import Array
from sqlrec.pipeline.parts import Share, in_shares
from sqlrec.relations import Relation, Statement, Subquery

# What it takes to hold a candidate beside one item of its user's history, and all the terms of a candidate.
BYTES_PER_PAIR = 60
BYTES_PER_CANDIDATE = 1_000


def examples_of(
    steps: Steps, candidates: Relation, features: UserFeatures, **params: Any
) -> dict[str, Array]:
    """The columns of sql/models/auto/examples.sql."""

    def size() -> float:
        pairs = steps.terms(
            *(SparseMatrix(each, "item_key", "user_key") for each in (candidates, features.histories))
        )
        return BYTES_PER_PAIR * (pairs or 0) + BYTES_PER_CANDIDATE * steps.count(candidates)

    def select(share: Share) -> Statement:
        people = [(route, share(relation)) for route, relation in features.people]
        own = {"candidates": share(candidates), "histories": share(features.histories), "people": people}
        return steps.render("models/auto/examples", **own, **params)

    return fetched(steps, size, select)


def fetched(
    steps: Steps, size: Callable[[], float], select: Callable[[Share], Statement]
) -> dict[str, Array]:
    """Examples in the order of their users and items. The arguments are those of `in_shares`."""
    with in_shares(steps, "examples", "user_key", size, select) as examples:
        found = steps.arrays("models/auto/all_examples", examples=Subquery(examples))
    # A learner needs no more digits, and they would take twice the memory.
    return {
        name: found.pop(name).astype(np.int32 if name == "user_key" else np.float32) for name in list(found)
    }
