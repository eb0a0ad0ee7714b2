"""The OpenAPI description, from the types that check the requests."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import msgspec


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    summary: str
    handle: Callable[[Any], Awaitable[Any]]
    #: The type of its query, or of its body.
    takes: Any = None
    gives: Any = dict
    #: Whether it needs no key, since it holds no data.
    is_public: bool = False


def document(operations: list[Operation]) -> dict[str, Any]:
    types = [kind for each in operations for kind in (each.takes, each.gives)]
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    paths = {}
    for each, takes, gives in zip(operations, schemas[::2], schemas[1::2], strict=True):
        described: dict[str, Any] = {
            "summary": each.summary,
            "responses": {
                "200": {"description": "The answer.", "content": {"application/json": {"schema": gives}}},
                "4XX": {"description": 'A refusal: {"error": "its cause"}. Nothing was stored.'},
            },
        }
        if each.method == "POST":
            described["requestBody"] = {"required": True, "content": {"application/json": {"schema": takes}}}
        elif each.takes:
            query = components[each.takes.__name__]
            described["parameters"] = [
                {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
                for name, schema in query["properties"].items()
            ]
        paths[each.path] = {each.method.lower(): described}
    return {
        "openapi": "3.1.0",
        "info": {"title": "sqlrec", "version": version("sqlrec")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"key": []}],
    }
