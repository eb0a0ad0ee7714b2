"""The routes. Each turns a request into a message, asks the service, and writes the reply as JSON."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sqlrec.commands.live.quick import NeedsEngine, NeedsTime
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.server import guards, messages, openapi, questions
from sqlrec.server.metrics import Metrics
from sqlrec.server.openapi import Operation
from sqlrec.server.replies import encode
from sqlrec.server.service import Service

log = logging.getLogger("sqlrec")

HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
JSON = [(b"content-type", b"application/json")]
PAGE = [(b"content-security-policy", b"default-src 'self'; img-src data:; frame-ancestors 'none'")]
PAGES = {"/": "console.html", "/docs": "docs.html"} | {
    f"/{name}": name for name in ("console.js", "docs.js", "elements.js", "style.css")
}
MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}


class Response(NamedTuple):
    """Starlette's own takes as long to make as a list that is remembered."""

    body: bytes
    status: int = 200
    headers: list[tuple[bytes, bytes]] = JSON

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [*HEADERS, *self.headers, (b"content-length", b"%d" % len(self.body))]
        await send({"type": "http.response.start", "status": self.status, "headers": headers})
        await send({"type": "http.response.body", "body": self.body})


def _error(message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    more = [(name.lower().encode(), value.encode()) for name, value in (headers or {}).items()]
    return Response(encode({"error": message}), status, JSON + more)


class Handlers:
    def __init__(self, service: Service, api_key: str | None) -> None:
        self.service, self.api_key, self.metrics = service, api_key, Metrics(service)

    def operations(self) -> list[Operation]:
        lists, receipt = messages.ListReply, messages.Receipt
        return [
            Operation(
                "GET",
                "/v1/recommend",
                "Items for a user, a cart or a session.",
                self.listing,
                messages.Recommend,
                lists,
            ),
            Operation(
                "GET", "/v1/similar", "Items for a product page.", self.listing, messages.Similar, lists
            ),
            Operation(
                "POST",
                "/v1/rank",
                "The given items, best first for a user.",
                self.listing,
                messages.Rank,
                lists,
            ),
            Operation(
                "GET",
                "/v1/explain",
                "Why an item is in a user's list, or is not.",
                self.explain,
                messages.Explain,
            ),
            Operation(
                "POST",
                "/v1/events",
                "Add events. They are on disk when it replies.",
                self.events,
                messages.Events,
                receipt,
            ),
            Operation(
                "POST",
                "/v1/items",
                "Say which items are in stock.",
                self.stock,
                messages.StockChanges,
                receipt,
            ),
            Operation("GET", "/v1/search", "Find items and users.", self.search, messages.Search),
            Operation("GET", "/v1/status", "The runs, warnings and placements.", self.status),
            Operation("GET", "/healthz", "Whether it can answer.", self.health, is_public=True),
            Operation("GET", "/metrics", "Counts and times, for Prometheus.", self.prometheus),
        ]

    async def listing(self, message: messages.Listing) -> Any:
        question = partial(questions.listing, message)
        try:
            reply = self.service.at_once(question)
        except (NeedsTime, NeedsEngine) as need:
            kind = questions.kind_of(message) if isinstance(need, NeedsTime) else None
            reply = await run_in_threadpool(self.service.answer, question, kind)
        request_id, body = reply.with_new_id()
        if reply.shown:
            self.service.shown.append((request_id, reply.shown, time.time()))
        return Response(body)

    async def explain(self, message: messages.Explain) -> Any:
        question = partial(questions.explanation, message)
        return await run_in_threadpool(self.service.answer, question, questions.kind_of(message))

    async def search(self, message: messages.Search) -> Any:
        return await run_in_threadpool(self.service.answer, partial(questions.search, message))

    async def status(self, _: None) -> Any:
        found = await run_in_threadpool(self.service.answer, questions.overview)
        return found | {"trouble": list(self.service.trouble.values())}

    async def events(self, events: list[messages.Event]) -> Any:
        rows, new = await run_in_threadpool(
            self.service.append, "events", lambda version: version.rows.events(events)
        )
        self.metrics.events.inc(new)
        return messages.Receipt(new, rows - new, len(events) - rows)

    async def stock(self, changes: list[messages.Stock]) -> Any:
        _, new = await run_in_threadpool(
            self.service.append, "stock", lambda version: version.rows.stock(changes)
        )
        return messages.Receipt(new, 0, 0)

    async def health(self, _: None) -> Any:
        return {"status": "behind" if self.service.trouble else "ok", "run_id": self.service.version.run_id}

    async def prometheus(self, _: None) -> Any:
        return Response(self.metrics.as_text(), headers=[(b"content-type", CONTENT_TYPE_LATEST.encode())])


@dataclass
class Endpoint:
    """One operation as an ASGI application."""

    handlers: Handlers
    operation: Operation

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, operation, api_key = time.perf_counter(), self.operation, self.handlers.api_key
        try:
            if not api_key:
                guards.check_site(Headers(scope=scope), is_page=operation.is_public)
            elif not operation.is_public:
                guards.check_key(Headers(scope=scope), api_key)
            content = await operation.handle(await _message(operation, scope, receive))
            response = content if isinstance(content, Response) else Response(encode(content))
        except HTTPException as error:
            response = _refusal(None, error)
        except EngineError as error:
            log.error("%s failed. %s", operation.path, error)
            response = _error("The database did not answer. The server's log says why.", 503)
        except (SqlrecError, msgspec.MsgspecError, UnicodeError, RecursionError, ClientDisconnect) as error:
            response = _error(str(error), 400)
        self.handlers.metrics.count(operation.path, response.status, time.perf_counter() - started)
        await response(scope, receive, send)


def _refusal(_: Request | None, error: Exception) -> Any:
    assert isinstance(error, HTTPException)
    return _error(error.detail, error.status_code, error.headers)


async def _message(operation: Operation, scope: Scope, receive: Receive) -> Any:
    if operation.takes is None:
        return None
    if operation.method == "GET":
        query = parse_qsl(scope["query_string"].decode(), keep_blank_values=True, errors="strict")
        return messages.from_query(operation.takes, query)
    body = bytearray()
    async for chunk in Request(scope, receive).stream():
        body += chunk
        if len(body) > messages.MOST_BYTES:
            raise HTTPException(
                413, f"The body is over the limit of {messages.MOST_BYTES:,} bytes. Send it in parts."
            )
    return msgspec.json.decode(body, type=operation.takes)


def _page(path: str, content: bytes, media_type: str) -> Operation:
    async def handle(_: None) -> Response:
        return Response(content, headers=[*PAGE, (b"content-type", f"{media_type}; charset=utf-8".encode())])

    return Operation("GET", path, "", handle, is_public=True)


def make_app(service: Service, api_key: str | None = None) -> Starlette:
    handlers, static = Handlers(service, api_key), files("sqlrec.server") / "static"
    operations = handlers.operations()
    operations.append(_page("/openapi.json", encode(openapi.document(operations)), "application/json"))
    operations += [
        _page(path, (static / name).read_bytes(), MEDIA_TYPES[name.rpartition(".")[2]])
        for path, name in PAGES.items()
    ]
    routes = [
        Route(each.path, Endpoint(handlers, each), methods=[each.method], name=each.path)
        for each in operations
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})
