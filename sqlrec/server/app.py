"""The routes. Each turns a request into a message, asks the service, and writes the reply as JSON."""

import logging
import os
import time
from functools import partial
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from sqlrec.commands.live.quick import NeedsEngine, NeedsTime
from sqlrec.errors import EngineError, SqlrecError
from sqlrec.server import guards, messages, openapi, questions
from sqlrec.server.metrics import Metrics
from sqlrec.server.openapi import Operation
from sqlrec.server.service import Service

log = logging.getLogger("sqlrec")

HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
PAGE_HEADERS = HEADERS | {
    "content-security-policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"
}
PAGES = {"/": "console.html", "/docs": "docs.html"} | {
    f"/{name}": name for name in ("console.js", "docs.js", "elements.js", "style.css")
}
MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}

_encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode


def _json(content: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(_encode(content), status, HEADERS | (headers or {}), "application/json")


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
        reply.request_id = os.urandom(16).hex()
        if not message.preview and reply.items:
            item_ids = [item["item_id"] for item in reply.items]
            about = (
                message.user,
                message.placement,
                reply.model,
                reply.arm,
                item_ids,
                time.time(),
                reply.run_id,
            )
            self.service.shown.append((reply.request_id, *about))
        return reply

    async def explain(self, message: messages.Explain) -> Any:
        return await run_in_threadpool(self.service.answer, partial(questions.explanation, message))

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
        return Response(self.metrics.as_text(), headers=HEADERS, media_type=CONTENT_TYPE_LATEST)

    async def respond(self, operation: Operation, request: Request) -> Response:
        started = time.perf_counter()
        try:
            if not self.api_key:
                guards.check_site(request.headers, is_page=operation.is_public)
            elif not operation.is_public:
                guards.check_key(request.headers, self.api_key)
            content = await operation.handle(await _message(operation, request))
            response = content if isinstance(content, Response) else _json(content)
        except HTTPException as error:
            response = _refusal(request, error)
        except EngineError as error:
            log.error("%s failed. %s", operation.path, error)
            response = _json({"error": "The database did not answer. The server's log says why."}, 503)
        except (SqlrecError, msgspec.MsgspecError, UnicodeError, RecursionError, ClientDisconnect) as error:
            response = _json({"error": str(error)}, 400)
        self.metrics.count(operation.path, response.status_code, time.perf_counter() - started)
        return response


def _refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return _json({"error": error.detail}, error.status_code, error.headers)


async def _message(operation: Operation, request: Request) -> Any:
    if operation.takes is None:
        return None
    if operation.method == "GET":
        query = parse_qsl(request.scope["query_string"].decode(), keep_blank_values=True, errors="strict")
        return messages.from_query(operation.takes, query)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > messages.MOST_BYTES:
            raise HTTPException(
                413, f"The body is over the limit of {messages.MOST_BYTES:,} bytes. Send it in parts."
            )
    return msgspec.json.decode(body, type=operation.takes)


def _page(path: str, content: bytes, media_type: str) -> Operation:
    async def handle(_: None) -> Response:
        return Response(content, headers=PAGE_HEADERS, media_type=media_type)

    return Operation("GET", path, "", handle, is_public=True)


def make_app(service: Service, api_key: str | None = None) -> Starlette:
    handlers, static = Handlers(service, api_key), files("sqlrec.server") / "static"
    operations = handlers.operations()
    operations.append(_page("/openapi.json", _encode(openapi.document(operations)), "application/json"))
    operations += [
        _page(path, (static / name).read_bytes(), MEDIA_TYPES[name.rpartition(".")[2]])
        for path, name in PAGES.items()
    ]
    routes = [
        Route(each.path, partial(handlers.respond, each), methods=[each.method], name=each.path)
        for each in operations
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal})
