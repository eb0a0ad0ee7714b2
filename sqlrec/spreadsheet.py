"""Keep text in a CSV file from running as a formula when a spreadsheet opens it.

Such text gets an apostrophe in front, and loading takes one off again, so ids survive the round trip.
"""

import re

# Text that already starts with apostrophes counts too, or loading could not tell it from guarded text.
FORMULA = r"'*[=+\-@\t\r]"
# A spreadsheet reads these as numbers and runs nothing.
NUMBER = r"[+-]?[0-9]+(\.[0-9]+)?"


def as_text(value: str) -> str:
    return "'" + value if re.match(FORMULA, value) and not re.fullmatch(NUMBER, value) else value
