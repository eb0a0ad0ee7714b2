"""Best-sellers: the items with the most users. The baseline, and what fills short lists."""

from sqlrec.dialects import Sql
from sqlrec.models.base import Fitted, Model
from sqlrec.stages.interactions import Audience, Data
from sqlrec.steps.base import Steps
from sqlrec.steps.product import Cut, Product, Side


def rank_popular(steps: Steps, items: Sql, users: Sql, cut: Cut, with_unused: bool = False) -> Sql:
    """Each user meets only the top of the chart, so the work does not grow with the catalogue.

    `items` is (item_key, users, popularity), and in_catalog if unused ones count.
    """
    depths = steps.table("depths", "models/popular/depths", users=users, cut=cut)
    leaders = steps.table(
        "leaders", "models/popular/leaders", items=items, depths=depths, cut=cut, with_unused=with_unused
    )
    chart = Product(
        Side(depths, "user_key", "level"), Side(leaders, "item_key", "level", "popularity"), "max"
    )
    return steps.top_k("ranked", chart, cut)


class Popular(Model):
    def fit(self, steps: Steps, data: Data) -> Fitted:
        chart = steps.table(
            "chart", "models/popular/chart", interactions=data.interactions, weighted=data.coding.weighted
        )
        return Fitted({"chart": chart})

    def rank(self, steps: Steps, fitted: Fitted, audience: Audience, cut: Cut) -> Sql:
        return rank_popular(steps, fitted["chart"], audience.users, cut)

    def contributions(self, steps: Steps, fitted: Fitted, audience: Audience, pairs: Sql, cut: Cut) -> Sql:
        return steps.view("contributions", "models/popular/contributions", pairs=pairs, items=fitted["chart"])


MODEL = Popular
