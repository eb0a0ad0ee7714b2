"""Users to score who are not simply everyone in a build."""

from dataclasses import replace

from sqlrec.execution.steps import Steps
from sqlrec.pipeline.encoding import Encoding
from sqlrec.pipeline.interactions import UserBatch
from sqlrec.relations import Relation


def histories(steps: Steps, encoding: Encoding, known_users: Relation, events: Relation) -> UserBatch:
    """The users or sessions of `events`, whom the model has not learned from. Their ids may be of any type.

    Each is a stranger with only these events, even under the id of one of `known_users`.
    """
    users = steps.table("history_users", "batches/history_users", events=events, known=known_users)
    own = steps.table("history_events", "batches/history_events", events=events, items=encoding.items)
    # They may have types that the build had not, such as a first dislike.
    return UserBatch.of_events(steps, encoding.under(encoding.settings), users, own, None)


def carts(
    steps: Steps, encoding: Encoding, users: Relation, lines: Relation, in_order: bool = False
) -> UserBatch:
    """`lines` is (user_key, item_key), with a cart in the place of a user; and place, if they are `in_order`."""
    pairs = steps.table("carts", "batches/carts", lines=lines, facts=encoding.facts, in_order=in_order)
    return UserBatch(users, pairs, pairs, encoding, is_cart=True)


def of_users(steps: Steps, relation: Relation, chosen: Relation) -> Relation:
    """The rows of `relation` whose user_key is in `chosen`."""
    return steps.view("of_users", "lists/of_users", relation=relation, users=chosen)


def some_of(steps: Steps, batch: UserBatch, chosen: Relation) -> UserBatch:
    """Those of `batch` whose user_key is in `chosen`."""
    users, seen, history = (
        of_users(steps, each, chosen) for each in (batch.users, batch.seen, batch.history)
    )
    return replace(batch, users=users, seen=seen, history=history)
