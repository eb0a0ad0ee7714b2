"""Communities in a graph of users: (from_key, to_key, weight), by peer key, with each edge in both directions."""

import logging
import random
from typing import Any

from sqlrec.errors import SqlrecError
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.steps import Steps
from sqlrec.relations import Relation

log = logging.getLogger("sqlrec")

WALK_LENGTH = 3


def louvain(
    steps: Steps, edges: Relation, peers: Relation, resolution: float, seed: int
) -> tuple[Relation, dict[str, Any]]:
    """(user_key, peer_key, community) for all `peers`, and notes on the result. Blondel et al. (2008)."""
    found = steps.arrays("models/user_knn/edge_list", edges=edges)
    try:
        import igraph
    except ImportError:
        raise SqlrecError(
            "neighborhood=community needs igraph. In a clone of sqlrec, run: pip install '.[communities]'"
        ) from None
    import numpy as np

    users, weights = steps.count(peers), found["weight"]
    graph = igraph.Graph(users, np.column_stack([found["from_key"], found["to_key"]]).astype(np.int64) - 1)
    igraph.set_random_number_generator(random.Random(seed))
    try:
        clusters = graph.community_multilevel(weights.tolist(), resolution=resolution)
    finally:
        igraph.set_random_number_generator(random)
    modularity = graph.modularity(clusters.membership, weights.tolist()) if len(weights) else 0.0
    labels = {
        "peer_key": np.arange(1, users + 1, dtype=np.int32),
        "label": np.array(clusters.membership, np.int32),
    }
    communities = steps.table(
        "communities", "models/user_knn/communities", labels=steps.upload("labels", labels), peers=peers
    )
    log.info("Louvain found %d communities, with modularity %.4f.", len(clusters), modularity)
    return communities, {"communities": len(clusters), "modularity": round(modularity, 6)}


def local_communities(steps: Steps, edges: Relation, peers: Relation, size: int) -> Relation:
    """(user_key, similar_key, score): up to `size` members around each user.

    A short, truncated random walk orders the candidates, after Spielman and Teng's Nibble (2013).
    """
    degrees = steps.table("degrees", "models/user_knn/degrees", edges=edges)
    moves = steps.table("walk_step", "models/user_knn/walk_step", edges=edges, degrees=degrees)
    walk = SparseMatrix(moves, "from_key", "to_key", "weight")
    for step in range(2, WALK_LENGTH + 1):
        last = step == WALK_LENGTH
        top_k = TopK(size if last else 2 * size, "seed_key", "member_key", not_self=last)
        further = Product(walk, SparseMatrix(moves, "to_key", "from_key", "weight"))
        walked = steps.top_k(
            "walked", further, top_k, f"Where a random walk is likeliest to be after {step} steps."
        )
        walk = SparseMatrix(walked, "seed_key", "member_key", "score")
    return steps.table(
        "local_communities",
        "models/user_knn/local_communities",
        walked=walked,
        edges=edges,
        degrees=degrees,
        peers=peers,
    )
