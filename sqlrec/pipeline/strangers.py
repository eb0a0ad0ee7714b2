"""Users to score who are not simply everyone in a build."""

from sqlrec.dialects import Sql
from sqlrec.execution.steps import Steps
from sqlrec.pipeline.interactions import Encoding, UserBatch


def histories(steps: Steps, encoding: Encoding, known_users: Sql, events: Sql) -> UserBatch:
    """The users or sessions of `events`, whom the model has not learned from. Their ids may be of any type.

    Each is a stranger with only these events, even under the id of one of `known_users`.
    """
    users = steps.table(
        "history_users", "evaluation/strangers/history_users", events=events, known=known_users
    )
    own = steps.table(
        "history_events", "evaluation/strangers/history_events", events=events, items=encoding.items
    )
    return UserBatch.of_events(steps, encoding, users, own, None)


def carts(steps: Steps, encoding: Encoding, users: Sql, lines: Sql) -> UserBatch:
    pairs = steps.table("carts", "evaluation/strangers/carts", lines=lines, facts=encoding.facts)
    return UserBatch(users, pairs, pairs, encoding, is_cart=True)
