"""Which items are solved together: cores of related items, each with the items nearest to it."""

from collections.abc import Iterator

import numpy as np

from sqlrec.execution.jit import jit
from sqlrec.models.shared.solvers import Array

CORE_SHARE = 0.25
FIRST_GROWTH = 20


def blocks(nearby: dict[str, Array], items: int, size: int) -> Iterator[tuple[Array, Array]]:
    """Cores that cover the linked items once, each after the other items that it is solved with."""
    if items <= size:
        yield np.empty(0, np.int32), np.arange(items, dtype=np.int32)
        return
    graph = _graph(nearby, items)
    # An item that shares no user has no weights.
    is_waiting = np.diff(graph[0]) > 0
    core_size = max(1, int(size * CORE_SHARE))
    while is_waiting.any():
        core, count, pull = np.empty(0, np.int32), 1, np.zeros(items)
        while count and is_waiting.any():
            added = _nearest(pull, is_waiting, count)
            core, is_waiting[added] = np.concatenate([core, added]), False
            _pull_towards(added, graph, pull)
            count = min(max(len(core), FIRST_GROWTH), core_size - len(core))
        is_outside = np.ones(items, bool)
        is_outside[core] = False
        yield _nearest(pull, is_outside, size - len(core)), core


def _graph(nearby: dict[str, Array], items: int) -> tuple[Array, Array, Array]:
    """Where each item's links start, where they lead, and their scores. It empties `nearby`."""
    # With so few digits, an item's scores have one sum in any order.
    scores = nearby.pop("score").astype(np.float32)
    others = nearby.pop("similar_key").astype(np.uint32)
    # Links of unknown items sort last, after those of the last item.
    keys = np.where(others < items, nearby.pop("item_key"), items)
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys, np.arange(items + 1, dtype=keys.dtype), sorter=order)
    del keys
    others = others[order]
    return starts, others, scores[order]


@jit
def _pull_towards(added: Array, graph: tuple[Array, Array, Array], pull: Array) -> None:
    """Each of `added` shares a pull of 1 among its links."""
    starts, others, scores = graph
    for item in added:
        total = 1e-300
        for at in range(starts[item], starts[item + 1]):
            total += scores[at]
        for at in range(starts[item], starts[item + 1]):
            pull[others[at]] += scores[at] / total


def _nearest(pull: Array, allowed: Array, count: int) -> Array:
    """In the order of their keys. Where nothing pulls, the most popular items come first."""
    is_pulled = pull > 0
    pulled = np.flatnonzero(allowed & is_pulled)
    if len(pulled) >= count:
        return pulled[largest(pull[None, pulled], count)[1]].astype(np.int32)
    rest = np.flatnonzero(allowed & ~is_pulled)[: count - len(pulled)]
    return np.sort(np.concatenate([pulled, rest])).astype(np.int32)


def largest(sizes: Array, k: int) -> tuple[Array, Array]:
    """Where each row's k largest sizes above 0 are. Of equal sizes, the first ones are kept."""
    least = np.partition(sizes, -k, axis=1)[:, -k] if k < sizes.shape[1] else np.zeros(len(sizes))
    least = np.maximum(least, np.finfo(sizes.dtype).tiny)
    rows, cols = np.divmod(np.flatnonzero(sizes >= least[:, None]), sizes.shape[1])
    is_level = sizes[rows, cols] == least[rows]
    # A tie is kept if there is room after all that are larger, and after the ties before it.
    before = np.cumsum(is_level) - is_level
    place = before - before[np.searchsorted(rows, rows)] + np.bincount(rows, ~is_level)[rows]
    kept = ~is_level | (place < k)
    return rows[kept], cols[kept]
