"""Items that share baskets, whatever a model counts by."""

from dataclasses import replace

from sqlrec.execution.product import Product, SparseMatrix
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Data, basket_pairs, population_of, without_users
from sqlrec.pipeline.neighbors import SimilaritySettings, best_by_size, nearest
from sqlrec.relations import Relation

#: Cosine, where a large basket counts for less, and a pair with few baskets is held back.
TOGETHER = SimilaritySettings("graph", 30, shrink=5.0, from_power=0.5, to_power=0.5, degree_power=0.6)


def _lines(steps: Steps, data: Data) -> tuple[Relation, Relation]:
    """The interactions and the population, with baskets in the place of users."""
    if data.by_baskets:
        return data.interactions, data.population

    def count() -> tuple[Relation, Relation]:
        # Nothing here reads occasions, which are slow to count.
        encoding = replace(data.encoding, settings=replace(data.encoding.settings, occasions=False))
        events = without_users(
            steps, encoding.in_effect(steps, data.source.events, encoding.types), data.crawlers
        )
        _, pairs, heavy = basket_pairs(steps, "basket_pairs", encoding, events, data.event_count)
        lines = encoding.widened(steps, "lines", pairs, learning=True, heavy=heavy)
        return lines, population_of(steps, lines)

    return data.once(("basket_lines", repr(data.encoding.settings)), count)


def bought_together(steps: Steps, data: Data) -> dict[str, Relation]:
    """The tables behind the result of that name, by role. There are none without baskets."""
    if not data.encoding.shape.basket:
        return {}
    steps = steps.within("baskets")

    def tables() -> dict[str, Relation]:
        lines, population = _lines(steps, data)
        return {
            "together": nearest(steps, SparseMatrix(lines, "item_key", "user_key"), population, TOGETHER),
            "basket_items": steps.table("items", "baskets/items", items=data.items, lines=lines),
            "basket_population": population,
        }

    return data.once(("bought_together", repr(data.encoding.settings)), tables)


def recently_together(steps: Steps, data: Data, settings: SimilaritySettings, days: float | None) -> Relation:
    """(item_key, similar_key, rank, score): the graph of baskets, each counting half after `days`."""
    counted, population = _lines(steps, data)
    lines = steps.table(
        "recent_lines",
        "baskets/recent_lines",
        lines=counted,
        facts=data.encoding.facts,
        days=days,
        degree_power=settings.degree_power,
    )
    links = SparseMatrix(lines, "item_key", "user_key")
    product = Product(replace(links, weight="weight"), links)
    found = best_by_size(steps, product, replace(links, weight="root_recency"), population, settings)
    steps.free(lines)
    return found
