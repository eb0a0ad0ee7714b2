"""A small shop, run from the command line in the test's own folder."""

import re
from pathlib import Path

import pytest

from tests.helpers import events

DOCS = Path(__file__).parent.parent / "docs"
# Under confidence, the user `me`, who has a alone, scores b 4/5, c 3/5, d 2/5 and e 1/5. Only u5 has f.
HISTORIES = "me:a u1:a,b,c,d,e u2:a,b,c,d u3:a,b,c u4:a,b u5:f"
ITEMS = """item_id,title,category,price,margin,available
a,Apple,fruit,1,1,true
b,Bread,bakery,2,1,true
c,Cake,bakery,,1,true
d,Dates,fruit,4,3,true
e,Eggs,,5,,true
f,Figs,fruit,6,1,true
"""


class Shop:
    #: The database before any build, which most tests start from.
    loaded = b""

    def __init__(self, cli):
        self.cli = cli

    def rows(self, *arguments):
        return self.cli(*arguments, "--format", "json").rows

    def load(self, text, *options):
        """CSV text, or histories written the short way."""
        Path("new.csv").write_text(text if "\n" in text else events(text).to_csv(index=False))
        return self.cli("load", "new.csv", *options)

    def configure(self, text):
        Path("sqlrec.toml").write_text(text)

    def build(self, *options, ok=True):
        return self.cli("build", "--model", "item-knn", "--set", "similarity=confidence", *options, ok=ok)

    def open(self, rules="", *options):
        database = Path("sqlrec.duckdb")
        if not Shop.loaded:
            self.load(HISTORIES)
            self.load(ITEMS, "--as", "items")
            Shop.loaded = database.read_bytes()
        database.write_bytes(Shop.loaded)
        if rules:
            self.configure(f"[rules]\n{rules}")
        self.build(*options)

    def query(self, sql):
        return [tuple(row.values()) for row in self.rows("query", sql)]

    def listed(self, *options, user="me"):
        return "".join(row["item_id"] for row in self.rows("recommend", "--user", user, *options))

    def stored(self, user="me"):
        found = self.query(f"select item_id from recommendations where user_id = '{user}' order by rank")
        return "".join(item for (item,) in found)

    def similar(self, *options, item="a"):
        return "".join(row["similar_id"] for row in self.rows("similar", "--item", item, *options))

    def explain(self, item, *options, user="me"):
        return self.rows("explain", "--user", user, "--item", item, *options)

    def status(self):
        return {row["name"]: row for row in self.rows("status")}

    def warnings(self):
        return {name for name, row in self.status().items() if row["level"] == "warning"}


@pytest.fixture
def shop(cli):
    return Shop(cli)


def blocks(page):
    """The fenced blocks of a page of the manual, as (language, text)."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def documented_query(page, containing):
    (found,) = [text for language, text in blocks(page) if language == "sql" and containing in text]
    return found
