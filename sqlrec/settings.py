"""Settings are dataclass fields. This checks what users write for them, in sqlrec.toml or after --set."""

import dataclasses
import math
import tomllib
import types
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from sqlrec.errors import SqlrecError, unknown

T = TypeVar("T")


def setting(default: Any, help: str, *, low: float | None = None, high: float | None = None) -> Any:
    """A field with its explanation, and the inclusive range of a number."""
    metadata = {"help": help, "low": low, "high": high}
    if isinstance(default, dict | list):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def parse(kind: type[T], values: Mapping[str, Any], where: str) -> T:
    """An instance of the dataclass `kind`. Values may be text, as they are on a command line."""
    fields = {field.name: field for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    hints = get_type_hints(kind)
    parsed = {}
    for written, value in values.items():
        name = written.replace("-", "_")
        if name not in fields:
            raise unknown(f"setting of {where}", written, fields)
        try:
            parsed[name] = _convert(hints[name], value)
        except (ValueError, TypeError, OverflowError):
            raise SqlrecError(f'{name} of {where} must be {_describe(hints[name])}, not "{value}".') from None
        _check_range(fields[name], parsed[name], where)
    return kind(**parsed)


def names(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind)]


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


def plain(value: Any) -> Any:
    """A value from Python as JSON can store it. Those that come from a frame are numpy's."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _check_range(field: dataclasses.Field[Any], value: Any, where: str) -> None:
    low, high = field.metadata.get("low"), field.metadata.get("high")
    if not isinstance(value, int | float):
        return
    if low is not None and value < low:
        raise SqlrecError(f"{field.name} of {where} must be at least {low}, not {value}.")
    if high is not None and value > high:
        raise SqlrecError(f"{field.name} of {where} must be at most {high}, not {value}.")


def _convert(hint: Any, value: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin in (Union, types.UnionType):
        if type(None) in arguments and value in (None, "none"):
            return None
        return _convert(arguments[0], value)
    if origin is Literal:
        if value not in arguments:
            raise ValueError(value)
        return value
    if origin is list:
        return [_convert(arguments[0], each) for each in _as_list(value)]
    if origin is dict:
        table = tomllib.loads(f"value = {value}")["value"] if isinstance(value, str) else value
        return {str(key): _convert(arguments[1], each) for key, each in dict(table).items()}
    return _scalar(hint, value)


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value)
    if value.startswith("["):
        return list(tomllib.loads(f"value = {value}")["value"])
    return [part.strip() for part in value.split(",") if part.strip()]


def _scalar(hint: Any, value: Any) -> Any:
    if hint is bool:
        return bool(["false", "true"].index(str(value).lower()))
    if isinstance(value, bool | list | dict):
        raise ValueError(value)
    converted = hint(value)
    if hint is int and converted != float(value):
        raise ValueError(value)
    if hint is float and not math.isfinite(converted):
        raise ValueError(value)
    return converted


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
