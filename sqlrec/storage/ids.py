"""Ids are trimmed text. This is the Python side of `id_text` in sql/ingest/cells.sql."""

import re
import unicodedata
from numbers import Integral, Real

from sqlrec.storage.state import State

WHOLE_NUMBER = r"-?[0-9]+\.0"
BLANKS = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"
#: How tools write a missing id. `NA` may be an item, such as sodium, but it is no user, basket or event type.
NO_ID = ["N/A", "#N/A", "NULL", "null", "\\N", "None", "nan", "NaN", "<NA>", "(not set)", "undefined"]
NO_ID += ["n/a", "#REF!", "#VALUE!", "(none)", "(not provided)"]
NO_USER = ["NA", "-", *NO_ID]


def stored_id(state: State, role: str, value: object) -> str:
    """How the id that someone typed for a "user", "item" or "basket" is stored."""
    if not isinstance(value, str | Integral) and isinstance(value, Real) and float(value).is_integer():
        return str(int(float(value)))
    text = str(value).strip(BLANKS)
    if state.composed_ids and not state.source:
        text = unicodedata.normalize("NFC", text)
    if text.endswith(".0") and role in state.whole_number_ids and re.fullmatch(WHOLE_NUMBER, text):
        return text.removesuffix(".0")
    return text


def is_no_id(role: str, text: str) -> bool:
    return not text or text in (NO_ID if role == "item" else NO_USER)
