"""Placements, held to lists that are worked out in Python from the model's whole ranking."""

from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.engines.duckdb.engine import DuckDB
from sqlrec.errors import SqlrecError
from sqlrec.pipeline import placements
from tests.helpers import random_events
from tests.servers import postgres  # noqa: F401

START = pd.Timestamp("2026-01-01")
ITEMS = pd.DataFrame({"item_id": [f"i{number}" for number in range(27)]}).assign(
    price=lambda rows: rows.index * 7 % 11,
    vegan=lambda rows: rows.index % 3 == 0,
    category=lambda rows: [f"c{number % 4}" for number in rows.index],
    # The last event is on 30 January, so i20 to i26 are at most ten days old.
    added=lambda rows: START + pd.to_timedelta(rows.index, "D"),
)
EVENTS = random_events(1, users=12, rows=90).assign(
    timestamp=lambda rows: START + pd.to_timedelta(rows.index // 3, "D")
)
# u50 has no events.
USERS = pd.DataFrame({"user_id": [f"u{number}" for number in (*range(11), 50)]}).assign(
    diet=lambda rows: np.where(rows.index % 2, "vegan", "any"), budget=lambda rows: 3 + rows.index % 5
)
ITEM, USER = ITEMS.set_index("item_id"), USERS.set_index("user_id")
SETTINGS = """
[placements.diet]
where = "vegan or users.diet is distinct from 'vegan'"
n = 4

[placements.budget]
where = "price <= coalesce(users.budget, 2)"
max_per_category = 2

[placements.dearer]
where = "price > viewed.price"
n = 6

[placements.shelf]
where = "category = params.category and price <= params.most"
params = { category = "text", most = "number" }
defaults = { most = 8 }

[placements.home]
pinned = ["i24", "i0"]
new_slots = [4, 6]
new_days = 9
date_column = "added"
n = 7

[placements.news]
model = "popular"
max_age_days = 20
"""


def build(rec):
    for kind, rows in {"events": EVENTS, "items": ITEMS, "users": USERS}.items():
        rec.load(rows, kind)
    rec.build(model="item-knn", n=5, publish="copy.duckdb")
    return rec


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placements")
    (folder / "sqlrec.toml").write_text(SETTINGS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        # The two diets then get a pass each, and the five budgets share some.
        patch.setattr(placements, "PAIRS_WORTH_A_PASS", 100)
        patch.setattr(placements, "PAIRS_AT_ONCE", 200)
        with sqlrec.connect(":memory:", config=folder / "sqlrec.toml") as rec:
            build(rec)
            patch.undo()
            yield rec, folder / "copy.duckdb"


@pytest.fixture
def shop(built):
    return built[0]


@pytest.fixture(scope="module")
def whole(built):
    """Every item that each user lacks, in the model's order."""
    lists = built[0].recommend([f"u{number}" for number in (*range(12), 50)], n=99)
    return lists.groupby("user_id").item_id.agg(list).to_dict()


def stored(rec, name, owner="user_id"):
    rows = rec.query(f"select * from placements where placement = '{name}' order by rank")
    return rows.fillna({owner: "visitor"}).groupby(owner).item_id.agg(list).to_dict()


def capped(items, cap):
    used = Counter()
    return [
        item for item in items if not used.update([ITEM.category[item]]) and used[ITEM.category[item]] <= cap
    ]


def test_filters_on_the_users_columns_hold_live_in_a_batch_and_in_stored_lists(shop, whole):
    def diet(user):
        return [item for item in whole[user] if ITEM.vegan[item] or USER.diet.get(user) != "vegan"][:4]

    def budget(user):
        return capped([item for item in whole[user] if ITEM.price[item] <= USER.budget.get(user, 2)], 2)[:5]

    for name, reference in {"diet": diet, "budget": budget}.items():
        expected = {user: reference(user) for user in whole}
        lists = stored(shop, name)
        assert lists.pop("visitor") == shop.recommend("nobody", placement=name).item_id.tolist()
        assert lists == expected
        batch = shop.recommend(list(whole), placement=name)
        assert batch.groupby("user_id").item_id.agg(list).to_dict() == expected
        for user in ("u1", "u50"):
            assert shop.recommend(user, placement=name).item_id.tolist() == expected[user]


def test_a_filter_on_the_viewed_item_holds_live_and_in_stored_lists(shop, whole):
    lists = stored(shop, "dearer", "viewed_id")
    users = EVENTS.groupby("item_id").user_id.agg(set)
    for viewed in users.index:
        dearer = [
            item
            for item in users.index
            if ITEM.price[item] > ITEM.price[viewed] and users[item] & users[viewed]
        ]
        assert len(lists.get(viewed, [])) == min(len(dearer), 6)
        assert set(lists.get(viewed, [])) <= set(dearer)
    nearest = shop.similar("i2", n=99).similar_id
    expected = [item for item in nearest if ITEM.price[item] > ITEM.price["i2"]][:6]
    assert shop.similar("i2", placement="dearer").similar_id.tolist() == lists["i2"] == expected
    in_a_session = shop.recommend("u1", item=["i3", "i1"], placement="dearer")
    assert ITEM.price[in_a_session.item_id].min() > ITEM.price["i1"]
    with pytest.raises(SqlrecError, match="reads the viewed item"):
        shop.recommend("u1", placement="dearer")


def test_pins_open_a_list_and_new_items_take_their_slots(shop, whole):
    lists = stored(shop, "home")
    for user, ranking in whole.items():
        pins = [item for item in ("i24", "i0") if item in ranking]
        new = [item for item in ranking[1:] if int(item[1:]) >= 20 and item not in pins][:2]
        expected = pins + [item for item in ranking if item not in pins + new]
        expected.insert(3, new[0])
        expected.insert(5, new[1])
        assert lists.get(user, lists["visitor"]) == expected[:7]
    live = shop.recommend("u50", placement="home")
    assert live.item_id.tolist() == lists["visitor"]
    assert live.source.tolist() == ["pinned", "pinned", "popular", "new", "popular", "new", "popular"]


def test_a_greatest_age_counts_from_the_first_event_and_a_placement_has_its_own_model(shop):
    first = EVENTS.groupby("item_id").timestamp.min()
    young = set(first.index[first >= EVENTS.timestamp.max() - pd.Timedelta(days=20)])
    found = shop.recommend("nobody", placement="news", n=99)
    assert set(found.item_id) == young | (set(ITEM.index) - set(first.index))
    assert (
        set(found.model) == set(shop.query("from placements where placement = 'news'").model) == {"popular"}
    )


def test_parameters_are_typed_and_reach_the_database_only_as_values(shop, whole, monkeypatch):
    statements, rows = [], DuckDB.rows
    monkeypatch.setattr(DuckDB, "rows", lambda self, select: statements.append(select) or rows(self, select))
    expected = [item for item in whole["u1"] if ITEM.category[item] == "c1" and ITEM.price[item] <= 8][:5]
    assert shop.recommend("u1", placement="shelf", params={"category": "c1"}).item_id.tolist() == expected
    batch = shop.recommend(["u1", "u2"], placement="shelf", params={"category": "c1", "most": "8"})
    assert batch[batch.user_id == "u1"].item_id.tolist() == expected
    assert shop.recommend("u1", placement="shelf", params={"category": "c1' or 'x' = 'x"}).empty
    assert statements
    assert not [statement for statement in statements if "'c1" in statement]
    for params, message in (
        ({}, "needs category"),
        ({"category": "c1", "most": "8 or true"}, "must be a number"),
        ({"category": "c1", "most": "nan"}, "must be a number"),
        ({"category": "c1", "mots": 1}, "mots"),
    ):
        with pytest.raises(SqlrecError, match=message):
            shop.recommend("u1", placement="shelf", params=params)


def test_a_published_copy_serves_stored_placements_without_reasons_or_rare_pairs(built):
    shop, path = built
    with sqlrec.connect(path) as copy:
        for user in ("u1", "u50", "nobody"):
            ours, theirs = (each.recommend(user, placement="diet") for each in (shop, copy))
            assert theirs.item_id.tolist() == ours.item_id.tolist()
        ours, theirs = (each.similar("i0", placement="dearer") for each in (shop, copy))
        assert theirs.similar_id.tolist() == ours[ours.together >= 3].similar_id.tolist() != []
    assert shop.query("select count(reason) as n from placements").n.item() > 0
    with duckdb.connect(path, read_only=True) as copy:
        assert copy.sql("select count(reason), min(together) from placements").fetchall() == [(0, 3)]


def test_stored_placements_follow_a_load_of_users_and_go_with_their_settings():
    Path("sqlrec.toml").write_text(SETTINGS.split("\n\n")[0])
    with sqlrec.connect("shop.duckdb") as rec:
        build(rec)
        assert not ITEM.vegan[stored(rec, "diet")["u0"]].all()
        rec.load(pd.DataFrame({"user_id": ["u0"], "diet": ["vegan"]}), "users")
        assert ITEM.vegan[stored(rec, "diet")["u0"]].all()
    Path("sqlrec.toml").write_text("")
    with sqlrec.connect("shop.duckdb") as rec:
        rec.build()
        assert "placements" not in rec.store().names()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('where = "colour = 1"', "where = colour = 1 of the placement x failed.*`items` has: item_id, price"),
        ('where = "users.diet = 1"', 'as_="users"'),
        ('pinned = ["i1"]\nnew_slots = [1]', "ranks from 2"),
        ('params = { a = "text" }\nstored = "recommend"', "only if `defaults`"),
        ('params = { a = "date" }\ndefaults = { a = "soon" }', "must be a date"),
        ('max_age_days = 1\ndate_column = "born"', "date_column"),
    ],
)
def test_a_mistake_in_a_placement_is_named(lines, message):
    Path("sqlrec.toml").write_text(f"[placements.x]\n{lines}")
    with sqlrec.connect(":memory:") as rec, pytest.raises(SqlrecError, match=message):
        (rec.load(ITEMS, "items"), rec.build(EVENTS, model="popular"))


@pytest.mark.postgres
def test_postgres_gives_the_same_placements_from_its_own_tables_with_whole_number_ids(shop, postgres):  # noqa: F811
    def numbered(rows):
        return rows.assign(user_id=rows.user_id.str[1:].astype(int)).rename(columns={"user_id": "buyer"})

    for name, rows in {"orders": numbered(EVENTS), "products": ITEMS, "people": numbered(USERS)}.items():
        postgres.put(name, rows)
    Path("sqlrec.toml").write_text(SETTINGS)
    with postgres.connect(source="orders", items_source="products", users_source="people") as remote:
        remote.build(model="item-knn", n=5, user_column="buyer")
        every = "select placement, {}, viewed_id, rank, item_id, source, reason from placements"
        ours, theirs = (
            sorted(rec.query(every.format(user)).fillna("").values.tolist())
            for rec, user in ((shop, "user_id"), (remote, "'u' || user_id"))
        )
        assert theirs == ours
        for ask in (
            lambda rec, u: rec.recommend(f"{u}1", placement="shelf", params={"category": "c1"}),
            lambda rec, u: rec.recommend([f"{u}1", f"{u}50"], placement="shelf", params={"category": "c1"}),
            lambda rec, u: rec.recommend(f"{u}1", item=["i3", "i1"], placement="dearer"),
            lambda rec, u: rec.recommend("a visitor", item=["i3", "i1"]),
            lambda rec, u: rec.recommend(histories=EVENTS.head(9)),
            lambda rec, u: rec.rank(f"{u}1", ["i9", "i5", "nothing", "i2"]),
        ):
            assert ask(remote, "").item_id.tolist() == ask(shop, "u").item_id.tolist() != []
        assert [f"u{user}" for user in remote.audience("i9").user_id] == shop.audience("i9").user_id.tolist()
