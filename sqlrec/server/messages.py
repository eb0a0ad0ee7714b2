"""What requests hold, with their limits. The same types check each request and make the OpenAPI description."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sqlrec.errors import SqlrecError

MOST_BYTES = 5_000_000
MOST_EVENTS = 10_000
LONGEST_LIST = 1_000
LARGEST_CART = 200
LONGEST_ID = 1_000

Text = Annotated[str, Meta(max_length=LONGEST_ID, pattern=r"^[^\x00]*$")]
Id = Text | int
Number = Annotated[float, Meta(ge=-1e15, le=1e15)]


class Message(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Asking(Message, kw_only=True):
    user: Annotated[
        Id | None, Meta(description="Who is asking. It also picks their arm of an experiment.")
    ] = None
    n: Annotated[
        Annotated[int, Meta(ge=1, le=LONGEST_LIST)] | None, Meta(description="The list's length.")
    ] = None
    placement: Annotated[Text | None, Meta(description="One of the settings' [placements].")] = None
    model: Annotated[Text | None, Meta(description="A built model, in the place of the one served.")] = None
    params: Annotated[
        dict[str, Text | float | int | bool],
        Meta(description="The placement's parameters. In a query, give each by its name."),
    ] = {}


class Listing(Asking, kw_only=True):
    reasons: Annotated[bool, Meta(description="Add each item's main reason, which takes longer.")] = False
    preview: Annotated[bool, Meta(description="Do not log this list as shown.")] = False


class Recommend(Listing, kw_only=True):
    item: Annotated[
        list[Text],
        Meta(max_length=LARGEST_CART, description="An item of a cart or a session, the newest last."),
    ] = []


class Similar(Listing, kw_only=True):
    item: Annotated[Text, Meta(description="The item whose page this is.")]
    together: Annotated[bool, Meta(description="What is bought with it, and not what is like it.")] = False


class Rank(Listing, kw_only=True):
    items: Annotated[
        list[Id], Meta(min_length=1, max_length=LONGEST_LIST, description="The items to put in order.")
    ]


class Explain(Asking, kw_only=True):
    user: Text
    item: Text


class Search(Message):
    q: Annotated[Text, Meta(description="Part of an item's title or id, or the start of a user's id.")]


class Event(Message, kw_only=True):
    event_id: Annotated[Id | None, Meta(description="Makes it safe to send the event again.")] = None
    user_id: Annotated[Id | None, Meta(description="Leave it out for a guest.")] = None
    item_id: Id
    timestamp: Annotated[
        Text | float | None, Meta(description="ISO 8601, or seconds since 1970. Default: now.")
    ] = None
    event: Text | None = None
    rating: Number | None = None
    quantity: Number | None = None
    basket_id: Id | None = None
    price: Number | None = None


class Stock(Message):
    item_id: Id
    available: bool


Events = Annotated[list[Event], Meta(max_length=MOST_EVENTS)]
StockChanges = Annotated[list[Stock], Meta(max_length=MOST_EVENTS)]


class ListReply(Struct):
    items: Annotated[
        list[dict[str, Any]], Meta(description="Each has item_id, rank, score, source and the item columns.")
    ]
    run_id: int
    model: str
    arm: str | None
    notices: list[str]
    #: It is last, so that the rest can be written once.
    request_id: str = ""


class Receipt(Struct):
    accepted: int
    already_there: int
    skipped: Annotated[int, Meta(description="Events of users who have been forgotten.")]


def from_query(kind: type[Message], query: list[tuple[str, str]]) -> Message:
    """A name that the route does not have is a parameter of the placement."""
    values: dict[str, Any] = {}
    has_params = "params" in kind.__struct_fields__ and any(name == "placement" for name, _ in query)
    for name, value in query:
        if name == "item" and kind is Recommend:
            values.setdefault(name, []).append(value)
            continue
        is_own = name in kind.__struct_fields__ and name != "params"
        if name in (given := values.setdefault("params", {}) if has_params and not is_own else values):
            raise SqlrecError(f"Give {name} only once.")
        given[name] = value
    return msgspec.convert(values, kind, strict=False)
