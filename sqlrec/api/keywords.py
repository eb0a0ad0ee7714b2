"""Make each option of a command a keyword argument with a type and a meaning, as `help` and completion show them."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_type_hints

from sqlrec import settings
from sqlrec.api.messages import in_python
from sqlrec.errors import SqlrecError, unknown

T = TypeVar("T")

#: The arguments that mean the same in every method. A method's docstring names its others.
MEANINGS = {
    "n": "The length of each list.",
    "model": "The name of a model, such as item-knn.",
    "settings": 'A model\'s settings, such as {"k": 50}.',
    "repeats": "Allow items that the user already has.",
    "where": "A SQL condition on the items' columns.",
    "placement": "The name of a page under [placements] in the settings.",
    "params": "The values of that placement's parameters.",
    "sql_only": "Never use the compiled plan. The ranks are the same.",
    "accept": "Go on even if a guard objects to how much the lists change.",
}
#: Every argument's type, by its name, for `in_python`.
TYPES: dict[str, Any] = {}


def command(function: Callable[..., T]) -> Callable[..., T]:
    """`function`, with one keyword argument for each field of its dataclass parameters, and errors that name them."""
    own = inspect.signature(function)
    groups = settings.groups_of(function)
    parameters = [each for name, each in own.parameters.items() if name not in groups]
    meanings = {each.name: MEANINGS[each.name] for each in parameters if each.name in MEANINGS}
    for group in groups.values():
        parameters += settings.keywords(group)
        meanings |= {field.name: field.metadata["help"] for field in dataclasses.fields(group)}
    TYPES.update({each.name: each.annotation for each in parameters})
    known = {each.name for each in parameters} - {"self"}

    @functools.wraps(function)
    def called(*arguments: Any, **values: Any) -> T:
        try:
            for name in values.keys() - known:
                raise unknown(f"option of {function.__name__}", name, known)
            made = {name: _take(group, values, function.__name__) for name, group in groups.items()}
            return function(*arguments, **values, **made)
        except SqlrecError as error:
            error.args = (in_python(str(error), TYPES),)
            raise

    called.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    called.__annotations__ = {each.name: each.annotation for each in parameters if each.name != "self"}
    lines = [f"{name}: " + re.sub(r"--([a-z-]+)", r"\1", meaning) for name, meaning in meanings.items()]
    called.__doc__ = "\n".join([inspect.getdoc(function) or "", "", *lines]).strip()
    return called


def _take(group: type[T], values: dict[str, Any], where: str) -> T:
    """The group's fields, taken out of `values` and checked."""
    given = {name: values.pop(name) for name in settings.names(group) if name in values}
    if not (given := {name: value for name, value in given.items() if value is not None}):
        return _usual(group)  # type: ignore[arg-type, no-any-return]
    hints = get_type_hints(group)
    # Text goes on as it is: to `settings.parse`, a column or an item called "none" would mean the default.
    texts: Mapping[str, Any] = {
        name: _text(value) for name, value in given.items() if hints[name] == str | None
    }
    others = {name: value for name, value in given.items() if name not in texts}
    return group(**vars(settings.parse(group, others, where)) | dict(texts))


@functools.cache
def _usual(group: type) -> Any:
    return group()


def _text(value: Any) -> str:
    """A list stands for its parts with commas between, and 42.0 for the id 42."""
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
