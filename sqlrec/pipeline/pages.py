"""A page's lists from start to end: eligibility, the placement, the model's ranking, the fallback and reasons."""

from sqlrec.execution.product import TopK
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.batches import some_of
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.pipeline.lists import Lists, eligibility, fill, labelled, with_reasons
from sqlrec.pipeline.model import Fitted, Model
from sqlrec.pipeline.placements import Page, arranged, placed
from sqlrec.relations import Relation


def user_lists(
    steps: Steps,
    page: Page,
    model: Model,
    fitted: Fitted,
    batch: UserBatch,
    owners: Relation,
    *,
    top_k: TopK | None = None,
    fills: bool = True,
    known_users: Relation | None = None,
) -> Relation:
    """(user_key, item_key, rank, score, source, reason, reason_key). `owners` is from `owners_of`.

    The reasons are worked out if `known_users` is given, to name those that are other users.
    """

    def make(some: Relation | None, top_k: TopK) -> Relation:
        own = some_of(steps, batch, some) if some else batch

        def rank(top_k: TopK) -> Relation:
            ranked = model.rank(steps, fitted, own, top_k)
            return labelled(steps, model, Lists(ranked, fill(steps, ranked, own, top_k) if fills else None))

        lists = arranged(steps, page, top_k, own.users, rank)
        return with_reasons(steps, model, fitted, own, lists, top_k, known_users)

    top_k = top_k or eligibility(steps, page.source, batch, page.rules, page.n, page.where)
    return placed(steps, page, top_k, owners, make)
