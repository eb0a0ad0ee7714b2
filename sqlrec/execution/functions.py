"""A function in the database: a SELECT with one parameter that says whose list, and one for its length."""

from dataclasses import dataclass

from sqlrec.dialects import Sql
from sqlrec.relations import Statement

# DuckDB refuses a parameter that is named like a column, so these are unlikely names for one.
USER, CART, LENGTH = Sql("for_user"), Sql("cart_item_ids"), Sql("how_many")
USUAL_LENGTH = 10
#: Each function's name, by its first parameter.
NAMES = {USER: "recommend_user", CART: "recommend_cart"}


@dataclass(frozen=True)
class Function:
    #: USER or CART.
    parameter: Sql
    #: (model, rank, item_id, title, score, source, arm)
    select: Statement
    #: The type of item_id.
    id_type: Sql
