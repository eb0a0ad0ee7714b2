"""Each message as a command, and the command's rows as a reply."""

import logging
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from sqlrec.commands.answers import explain, rank, recommend, similar
from sqlrec.commands.answers.context import arm_of
from sqlrec.commands.answers.ids import typed_id
from sqlrec.commands.answers.options import ListOptions
from sqlrec.commands.live import console
from sqlrec.commands.live.notices import with_notices
from sqlrec.commands.live.quick import QuickSession
from sqlrec.commands.session import Session
from sqlrec.errors import SqlrecError
from sqlrec.rows import Rows
from sqlrec.server.messages import Asking, Explain, Listing, ListReply, Rank, Recommend, Search, Similar
from sqlrec.server.replies import Reply, encode
from sqlrec.server.versions import Version
from sqlrec.storage.models import find_built

CAUSE_COLUMNS = ("kind", "because", "because_title", "label", "contribution")
SECONDS_TO_TRUST_STATUS = 10


def _options(message: Asking, reasons: bool = False) -> ListOptions:
    return ListOptions(
        message.n, message.model, placement=message.placement, params=message.params, reasons=reasons
    )


def _rows(message: Listing, session: Session) -> Rows:
    options = _options(message, message.reasons)
    if isinstance(message, Similar):
        return similar.similar(session, message.item, message.user, options, message.together)
    if isinstance(message, Rank):
        ranked = rank.rank(session, message.user, message.items, options)
        return Rows(ranked.columns, ranked.values[: message.n])
    assert isinstance(message, Recommend)
    if message.user is None and not message.item:
        raise SqlrecError(
            "Give user, or item for a cart, or both for a session. A new visitor may have any id."
        )
    return recommend.recommend(session, [] if message.user is None else [message.user], message.item, options)


def listing(message: Listing, version: Version, session: Session) -> Reply:
    if isinstance(session, QuickSession):
        return version.replies.to(message, session, partial(_reply, message, version, session))
    return _reply(message, version, session)


def _reply(message: Listing, version: Version, session: Session) -> Reply:
    rows, notices = with_notices(partial(_rows, message, session))
    store, at = session.store(), {name: place for place, name in enumerate(rows.columns)}
    names = ["rank", "score", "source", "title", *(("reason", "reason_title") if message.reasons else ())]
    places = [(name, at[name]) for name in _allowed(version, names) if name in at]
    items, id_place = [], at.get("similar_id", at["item_id"])
    for row in rows.values:
        item = {"item_id": str(row[id_place])}
        for name, place in places:
            item[name] = row[place]
        if version.items:
            item |= version.items.get(item["item_id"], {}) | item
        items.append(item)
    if rows.values:
        model, arm = (rows.values[0][at[name]] if name in at else None for name in ("model", "arm"))
    else:
        arm = None if message.user is None else arm_of(session, store, typed_id(store, "user", message.user))
        model = _options(message).model_in(session.current_rules(store)) or arm
    built = find_built(store, model)
    warnings = [notice.getMessage() for notice in notices if notice.levelno == logging.WARNING]
    reply = ListReply(items, built.run_id, built.name, arm, warnings)
    return Reply(encode(reply).removesuffix(b'"}'), version.rows.listed(message, reply))


def _allowed(version: Version, names: Any) -> list[str]:
    """Titles are item columns too, which the settings may leave out."""
    return [name for name in names if "title" in version.settings.item_columns or not name.endswith("title")]


def kind_of(message: Listing | Explain) -> Hashable:
    """Messages of one kind have the same plan."""
    if isinstance(message, Explain):
        return Explain, _options(message)
    items = (
        message.item if isinstance(message, Recommend) else message.items if isinstance(message, Rank) else ()
    )
    together = isinstance(message, Similar) and message.together
    return type(message), _options(message, message.reasons), message.user is None, len(items), together


def first_questions(session: Session) -> list[Callable[[Version, Session], Any]]:
    """What a server gets ready for before anyone has asked."""
    store = session.store()
    if not store.state.models:
        return []
    user, items = console.examples(store)
    models = store.state.experiment.arms if store.state.experiment else [None]
    asked: list[Listing] = [Recommend(item=items), Similar(item=items[0])]
    for placement in (None, *session.current_rules(store).placements):
        for model in models:
            who: dict[str, Any] = {"placement": placement, "model": model}
            asked += [
                Recommend(user=each, item=cart, **who) for each in (user, "", None) for cart in ([], items)
            ]
    return [partial(listing, message) for message in asked]


def explanation(message: Explain, version: Version, session: Session) -> dict[str, Any]:
    rows = explain.explain(session, message.user, message.item, _options(message), counts=False).records()
    about = {
        name: rows[0][name]
        for name in _allowed(version, ("model", "title", "status", "rank", "score", "source"))
    }
    summary = (
        rows[0]["summary"] if "title" in about else rows[0]["summary"].replace(f" ({rows[0]['title']})", "")
    )
    causes = [
        {name: row[name] for name in _allowed(version, CAUSE_COLUMNS)} for row in rows if row["contribution"]
    ]
    return {
        "user_id": str(rows[0]["user_id"]),
        "item_id": str(rows[0]["item_id"]),
        **about,
        "summary": summary,
        "causes": causes,
    }


def search(message: Search, version: Version, session: Session) -> dict[str, Any]:
    return console.search(session, message.q, by_title="title" in version.settings.item_columns)


def overview(version: Version, session: Session) -> dict[str, Any]:
    """Its warnings read every event, which a monitor that polls must not make the server do all the time."""
    if not version.overview or time.monotonic() > version.overview[0] + SECONDS_TO_TRUST_STATUS:
        version.overview = time.monotonic(), console.overview(session)
    return version.overview[1]
