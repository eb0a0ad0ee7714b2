"""Messages are written once, for the command line. This says the same of Python's methods and arguments."""

import re
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

_RENAMED = {"as": "as_", "set": "settings", "param": "params"}
_WORDS = ("none", "excel", "seconds")
# What is in double quotes is the user's own text.
_PART = re.compile(
    r'`sqlrec (?P<command>\w+)(?P<rest>[^`]*)`|"[^"\n]*"'
    r"|(?<![\w-])(?:--|-(?=n\b))(?P<flag>[a-z][a-z-]*)(?: (?P<next>[\w{}=-]+(?:[.,][\w{}=-]+)*|\"[^\"]*\"))?"
)


def in_python(message: str, types: Mapping[str, Any]) -> str:
    """`types` has the type of each argument, by its name. Any other option is left as it is."""

    def part(found: re.Match[str]) -> str:
        if found["command"]:
            return f"`{found['command']}({_arguments(found['rest'], types)})`"
        if not found["flag"] or (name := _name(found["flag"])) not in types:
            return found[0]
        word = found["next"]
        if word and _is_value(word, name, types[name]):
            return _with_value(name, word)
        return (f"{name}=True" if types[name] is bool or name == "repeats" else f"`{name}`") + (
            f" {word}" if word else ""
        )

    return _PART.sub(part, message)


def _name(flag: str) -> str:
    return _RENAMED.get(flag, flag.replace("-", "_"))


def _is_value(word: str, name: str, hint: Any) -> bool:
    """Whether the word after an option is its value, and not the rest of the sentence."""
    choices = [
        each for kind in (hint, *get_args(hint)) if get_origin(kind) is Literal for each in get_args(kind)
    ]
    return (
        word in (*choices, *_WORDS)
        or word.isupper()
        or word.isdecimal()
        or word[0] == '"'
        or (name == "settings" and "=" in word)
    )


def _with_value(name: str, value: str) -> str:
    key, equals, setting = value.partition("=")
    if name == "settings" and equals:
        return f'settings={{"{key}": "{setting}"}}'
    return (
        f"{name}={value}" if value.isupper() or value.isdecimal() or value[0] == '"' else f'{name}="{value}"'
    )


def _arguments(line: str, types: Mapping[str, Any]) -> str:
    """`FILE --as items` as `FILE, as_="items"`."""
    first, *options = line.split(" --")
    written = [first.strip()] if first.strip() else []
    for option in options:
        flag, _, value = option.partition(" ")
        name = _name(flag)
        written.append(
            _with_value(name, value) if value else f"{name}={True if types.get(name) is bool else '...'}"
        )
    return ", ".join(written)
