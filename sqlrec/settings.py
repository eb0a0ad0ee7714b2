"""Settings are dataclass fields. This checks what users write for them, in sqlrec.toml or after --set."""

import dataclasses
import inspect
import math
import tomllib
import types
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from sqlrec.errors import SqlrecError, unknown

T = TypeVar("T")


_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def setting(default: Any, help: str, *, low: float | None = None, high: float | None = None) -> Any:
    """A field with its explanation, and the inclusive range of a number."""
    metadata = {"help": help, "low": low, "high": high}
    if isinstance(default, dict | list):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def parse(kind: type[T], values: Mapping[str, Any], where: str) -> T:
    """An instance of the dataclass `kind`. Values may be text, as they are on a command line."""
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    hints = _hints(kind)
    parsed = {}
    for written, value in values.items():
        name = written.replace("-", "_")
        if name not in fields:
            raise unknown(f"setting of {where}", written, fields)
        hint, low, high = hints[name], fields[name].metadata.get("low"), fields[name].metadata.get("high")
        try:
            parsed[name] = msgspec.convert(_from_text(hint, value), hint, strict=False)
        except (msgspec.ValidationError, ValueError, TypeError, OverflowError):
            raise SqlrecError(f'{name} of {where} must be {_describe(hint)}, not "{value}".') from None
        if isinstance(number := parsed[name], int | float):
            if low is not None and number < low:
                raise SqlrecError(f"{name} of {where} must be at least {low}, not {number}.")
            if high is not None and number > high:
                raise SqlrecError(f"{name} of {where} must be at most {high}, not {number}.")
    return kind(**parsed)


def names(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


def groups_of(function: Callable[..., Any]) -> dict[str, type[Any]]:
    """Its parameters that are dataclasses. The command line and Python both take each field as an option."""
    hints = {name: each.annotation for name, each in inspect.signature(function).parameters.items()}
    return {
        name: hint
        for name, hint in hints.items()
        if isinstance(hint, type) and dataclasses.is_dataclass(hint)
    }


def keywords(kind: type) -> list[inspect.Parameter]:
    """A keyword parameter for each field of the dataclass `kind`."""
    hints = _hints(kind)
    return [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=hints[field.name]
        )
        for field in dataclasses.fields(kind)
    ]


def assignments(pairs: Iterable[str]) -> dict[str, str]:
    """The KEY=VALUE pairs of --set. A key that is given again has several values, as with commas."""
    found: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SqlrecError(f'--set takes KEY=VALUE, as in --set k=100, not "{pair}".')
        key, value = key.strip().replace("-", "_"), value.strip()
        found[key] = value if found.get(key, value) == value else f"{found[key]},{value}"
    return found


def by_field_name(values: Mapping[str, Any]) -> dict[str, Any]:
    """Users may write min-count for min_count."""
    return {key.replace("-", "_"): plain(value) for key, value in values.items()}


def plain(value: Any) -> Any:
    """A value from Python as JSON can store it. Those that come from a frame are numpy's."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _from_text(hint: Any, value: Any) -> Any:
    """Undo the short ways of writing a value, such as `a,b` for a list or 4 for the id "4". msgspec checks the rest."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return None if value in (None, "none") else _from_text(arguments[0], value)
    if origin is list:
        return [_from_text(arguments[0], each) for each in _as_list(value)]
    if origin is dict:
        table = tomllib.loads(f"value = {value}")["value"] if isinstance(value, str) else value
        return {str(key): _from_text(arguments[1], each) for key, each in dict(table).items()}
    if hint in (int, float) and not isinstance(value, bool):
        if not math.isfinite(float(value)):
            raise ValueError(value)
        return value if isinstance(value, int) else float(value)
    return str(value) if hint is str and not isinstance(value, bool | list | dict) else plain(value)


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value)
    if value.startswith("["):
        return list(tomllib.loads(f"value = {value}")["value"])
    return [part.strip() for part in value.split(",") if part.strip()]


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        return _describe(arguments[0])
    if origin is Literal:
        return "one of " + ", ".join(map(str, arguments))
    if origin is list:
        return f"a list, each part {_describe(arguments[0])}"
    if origin is dict:
        return f"a table such as {{name = value}}, each value {_describe(arguments[1])}"
    return {bool: "true or false", int: "a whole number", float: "a number"}.get(hint, "text")
