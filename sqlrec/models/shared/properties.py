"""Which of the catalogue's columns describe an item, and how each is read."""

import re
from dataclasses import dataclass
from typing import Literal

from sqlrec.errors import SqlrecError, unknown
from sqlrec.pipeline.source import Source
from sqlrec.settings import setting

TAG_TABLE = "tag_table"
KINDS = ("text", "tags", "paths", "numbers")

# Each is matched against the last word of a column's name.
_NOT_CONTENT = re.compile(
    r"ids?|uuid|key|code|sku|isbn\d*|asin|ean|upc|slug|ur[li]s?|links?|images?|img|pictures?|photos?|thumbnail"
    r"|poster|available|status|currency"
)
_PATHS = re.compile(r"category|categories|path|breadcrumbs?|taxonomy|department")
_TAGS = re.compile(
    r"(tag|genre|keyword|label|topic|ingredient|actor|director|author|artist|brand|colou?r|language|cuisine)s?"
    r"|cast|country|countries"
)
_NUMBERS = ("year", "price", "minutes", "duration")
_TEXT_TYPE = re.compile(r"varchar|text|string|char|enum")
_NUMBER_TYPE = re.compile(r"u?(tiny|small|big|huge)?int(eger|\d+)?\b|double|float|real|decimal|numeric")
_TIME_TYPE = re.compile(r"date|timestamp")


@dataclass(frozen=True)
class PropertySettings:
    method: Literal["tfidf", "properties", "vectors"] | None = setting(
        None,
        "How items are compared. Default: vectors, if there are any and no column is named, or else tfidf.",
    )
    vector: str | None = setting(None, "For vectors: the column that holds them.")
    text: list[str] = setting([], "Columns to split into words.")
    tags: list[str] = setting([], "Columns that hold sets, such as Comedy|Drama.")
    paths: list[str] = setting([], "Columns that hold category paths, such as /Travel/Canada.")
    numbers: list[str] = setting([], "For properties: columns of numbers or dates.")
    tag_table: bool | None = setting(None, "Use the loaded tags. Default: only when no column is named.")
    weights: dict[str, float] = setting({}, "A weight for a column, or for tag_table. The others weigh 1.")


@dataclass(frozen=True)
class Property:
    #: From 1.
    number: int
    name: str
    #: One of KINDS, or TAG_TABLE.
    kind: str
    weight: float
    is_list: bool
    is_time: bool


def choose_properties(source: Source, settings: PropertySettings) -> list[Property]:
    """Those that the settings name, or else those that names and types suggest. There may be none."""
    types = {name: spelled.lower() for name, spelled in source.catalog_columns if name != "item_id"}
    chosen = [(_spelled(source, name), kind) for kind in KINDS for name in getattr(settings, kind)]
    for name, kind in chosen:
        if kind == "numbers" and not _is_number(types.get(name, "")):
            raise SqlrecError(
                f'numbers needs columns of numbers or dates, and "{name}" holds something else.'
            )
    wants_tags = bool(source.tags and not chosen) if settings.tag_table is None else settings.tag_table
    if wants_tags and not source.tags:
        raise SqlrecError(
            "tag_table is set, but there are no tags. Load them with `sqlrec load FILE --as tags`."
        )
    if not chosen:
        guesses = {name: _guess(name, spelled, settings.method) for name, spelled in types.items()}
        chosen = [(name, kind) for name, kind in guesses.items() if kind]
    if wants_tags:
        chosen.append((TAG_TABLE, TAG_TABLE))
    weights = _weights(settings.weights, [name for name, _ in chosen])
    return [
        Property(
            number,
            name,
            kind,
            weights.get(name.lower(), 1.0),
            is_list=_is_list(types.get(name, "")),
            is_time=bool(_TIME_TYPE.match(types.get(name, ""))),
        )
        for number, (name, kind) in enumerate(chosen, 1)
        if weights.get(name.lower()) != 0
    ]


def _spelled(source: Source, name: str) -> str:
    if not source.catalog:
        raise SqlrecError(
            f'There is no catalogue to read "{name}" from. Load one with `sqlrec load FILE --as items`.'
        )
    if found := source.catalog_column(name):
        return found
    raise unknown("item column", name, dict(source.catalog_columns))


def _weights(written: dict[str, float], used: list[str]) -> dict[str, float]:
    for name, weight in written.items():
        if name.lower() not in map(str.lower, used):
            raise unknown("column in weights", name, used)
        if weight != 0 and not 0.001 <= weight <= 1000:
            raise SqlrecError(f'The weight of "{name}" must be 0, or from 0.001 to 1000, not {weight}.')
    return {name.lower(): weight for name, weight in written.items()}


def _is_list(spelled: str) -> bool:
    return spelled.endswith("]") or spelled.startswith(("array", "_"))


def _is_number(spelled: str) -> bool:
    return not _is_list(spelled) and bool(_NUMBER_TYPE.match(spelled) or _TIME_TYPE.match(spelled))


def _guess(name: str, spelled: str, method: str | None) -> str | None:
    last_word = ["", *re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*", name)][-1].lower()
    if _NOT_CONTENT.fullmatch(last_word):
        return None
    if _is_number(spelled):
        # Most numbers in a catalogue, such as stock and margin, are about the business.
        return "numbers" if method == "properties" and last_word in _NUMBERS else None
    # One cell such as #DIV/0! makes a column of prices text, and its digits are still no words.
    if last_word in _NUMBERS or not _TEXT_TYPE.match(spelled.lstrip("_").removeprefix("array<")):
        return None
    if _PATHS.fullmatch(last_word):
        return "paths"
    return "tags" if _is_list(spelled) or _TAGS.fullmatch(last_word) else "text"
