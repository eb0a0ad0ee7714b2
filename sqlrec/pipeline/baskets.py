"""Items that share baskets, whatever a model counts by."""

from dataclasses import replace

from sqlrec.dialects import Sql
from sqlrec.execution.product import Product, SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data
from sqlrec.pipeline.neighbors import SimilaritySettings, best_by_size, nearest

#: Cosine, where a large basket counts for less, and a pair with few baskets is held back.
TOGETHER = SimilaritySettings("graph", 30, shrink=5.0, from_power=0.5, to_power=0.5, degree_power=0.6)


def by_baskets(steps: Steps, data: Data) -> Data:
    return data.under(steps, replace(data.encoding.settings, count_by="baskets"))


def bought_together(steps: Steps, data: Data) -> dict[str, Sql]:
    """The tables behind the result of that name, by role. There are none without baskets."""
    if not data.encoding.shape.basket:
        return {}
    if (key := ("bought_together", repr(data.encoding.settings))) not in data.cache:
        steps = steps.within("baskets")
        baskets = by_baskets(steps, data)
        lines = SparseMatrix(baskets.interactions, "item_key", "user_key")
        data.cache[key] = {
            "together": nearest(steps, lines, baskets.population, TOGETHER),
            "basket_items": steps.table("items", "baskets/items", items=data.items, lines=lines.relation),
            "basket_population": baskets.population,
        }
    tables: dict[str, Sql] = data.cache[key]
    return tables


def recently_together(steps: Steps, data: Data, settings: SimilaritySettings, days: float | None) -> Sql:
    """(item_key, similar_key, rank, score): the graph of baskets, each counting half after `days`."""
    baskets = by_baskets(steps, data)
    lines = steps.table(
        "recent_lines",
        "baskets/recent_lines",
        lines=baskets.interactions,
        facts=data.encoding.facts,
        days=days,
        degree_power=settings.degree_power,
    )
    links = SparseMatrix(lines, "item_key", "user_key")
    product = Product(replace(links, weight="weight"), links)
    found = best_by_size(steps, product, replace(links, weight="root_recency"), baskets.population, settings)
    steps.free(lines)
    return found
