"""Loads are records: they tell a repeat from new events, order events with no times, and can be taken back."""

import random
from collections import Counter
from functools import reduce
from operator import or_

import pytest

import sqlrec
from sqlrec import SqlrecError
from tests.load_helpers import counts, load, stored, write


def test_new_events_that_look_like_old_ones_are_added_and_the_same_file_is_not(rec):
    days = ["ann,tea,1 / bob,tea,1", "ann,tea,-1", "ann,tea,1"]
    for expected in ([2, 1, 1], [0, 0, 0]):
        assert [load(rec, f"user_id,item_id,quantity / {day}")[0] for day in days] == expected
    assert stored(rec, "sum(quantity)", "events where user_id = 'ann'") == [1]
    assert stored(rec, "load_id") == [1, 1, 2, 3]


def test_a_long_export_with_a_changed_row_is_still_the_same_export(rec):
    rows = [f"u{number},a,5" for number in range(20)]
    load(rec, " / ".join(["user,item,rating", *rows]))
    assert load(rec, " / ".join(["user,item,rating", "u0,a,1", *rows[1:]])) == (1, 19, 0)


def test_a_grown_basket_file_adds_only_its_new_lines(rec):
    for text, added in (("a,b", 2), ("a,b / a,b", 2), ("a,b / a,b / c", 1), ("a,b / a,b / d", 1)):
        assert load(rec, text, layout="baskets")[0] == added
    assert stored(rec, "count(distinct basket_id)") == [4]


def test_without_times_the_later_loads_rating_stands(rec):
    load(rec, "user,item,rating / ann,tea,5 / ann,jam,4 / bob,tea,4 / bob,mug,5 / bob,egg,1")
    load(rec, "user,item,rating / ann,tea,1")
    rec.build(model="popular")
    assert stored(
        rec, "users", rec.store().state.models["popular"].tables["items"] + " where item_id = 'tea'"
    ) == [1]


def test_a_file_that_is_read_another_way_takes_its_own_place(rec):
    path = write("user,item,date,order / guest,a,03/04/2026,1 / ann,b,03/04/2026,2")
    rec.load(path, date_order="mdy")
    assert counts(rec.load(path, date_order="dmy", null_values="guest")) == (2, 0, 0)
    assert stored(rec, "user_id, month(timestamp), load_id") == [(None, 4, 2), ("ann", 4, 2)]
    assert stored(rec, "load_id", "loads") == [2]


@pytest.mark.parametrize("seed", range(2))
def test_unloading_one_of_overlapping_exports_leaves_what_the_others_hold(rec, seed):
    pick = random.Random(seed)
    log = [(pick.choice("uv"), pick.choice("ab"), day) for day in range(1, 13) for _ in range(3)]
    exports = {
        number: [row for row in log if 2 * number - 1 <= row[2] <= 2 * number + 4] for number in (1, 2, 3)
    }
    for rows in exports.values():
        load(
            rec,
            " / ".join(["user,item,date", *(f"{user},{item},2026-01-{day:02}" for user, item, day in rows)]),
        )
    for number in pick.sample(list(exports), 3):
        rec.unload(number)
        del exports[number]
        left = Counter(row for row in log if any(row in rows for rows in exports.values()))
        assert Counter(stored(rec, "user_id, item_id, day(timestamp)")) == left
        assert stored(rec, "coalesce(sum(loaded), 0)", "loads") == [left.total()]


def test_unload_takes_a_loads_titles_too_and_refuses_other_ids(cli):
    cli(
        "load", write("user,item,item_name / ann,a,Tea"), write("user,item,item_name / bob,b,Oops", "bad.csv")
    )
    assert cli("unload", 2, "--format", "json").rows == [{"load_id": 2, "source": "bad.csv", "removed": 1}]
    assert "No load of events has the id 2" in cli("unload", 2, ok=False).err
    with sqlrec.connect() as rec:
        assert (stored(rec), stored(rec, "*", "items")) == ([("ann", "a")], [("a", "Tea")])
        load(rec, "item / c", as_="items")
        with pytest.raises(SqlrecError, match="replace=True"):
            rec.unload(3)


@pytest.mark.parametrize("seed", range(2, 4))
def test_unloading_keeps_each_event_that_another_file_holds(rec, seed):
    pick = random.Random(seed)
    rows = [(user, item, day) for user in ("u", None) for item in "ab" for day in (1, None)]
    files = {number: Counter(pick.choices(rows, k=7)) for number in (1, 2, 3, 4)}
    for held in files.values():
        lines = (
            f"{user or ''},{item},{'2026-01-01' if day else ''},7" for user, item, day in held.elements()
        )
        # Each line has an order of its own kind, so that none takes a user or a time from another.
        load(rec, " / ".join(["user,item,date,order", *(line + line.replace(",", "") for line in lines)]))
    for number in pick.sample(list(files), 4):
        rec.unload(number)
        del files[number]
        assert Counter(stored(rec, "user_id, item_id, day(timestamp)")) == reduce(
            or_, files.values(), Counter()
        )
    assert not stored(rec, "*", "sqlrec_shared_events")


def test_a_file_of_old_events_keeps_them_but_the_same_file_again_does_not(rec):
    both = "user,item,date / ann,a,2026-01-01 / bob,a,2026-01-01"
    for text in (both, both, "user,item,date / bob,a,2026-01-01"):
        load(rec, text)
    assert rec.unload(1).removed[0] == 1
    assert (stored(rec, "user_id, load_id"), stored(rec, "load_id", "loads")) == ([("bob", 3)], [3])


def test_forget_reaches_what_overlapping_loads_share(rec):
    lines = "user,item,date,order / ,secret,2026-01-01,1 / ann,a,2026-01-01,1"
    load(rec, f"{lines} / bob,b,2026-01-01,2")
    load(rec, lines)
    assert len(stored(rec, "*", "sqlrec_shared_events")) == 2
    rec.forget("ann")
    assert not stored(rec, "*", "sqlrec_shared_events")


def test_buying_again_after_a_refund_is_new_even_beside_other_rows(rec):
    for day in ("ann,tea,1", "ann,tea,-1", "ann,tea,1 / bob,jam,1"):
        load(rec, f"user,item,qty / {day}")
    assert stored(rec, "sum(quantity)", "events where user_id = 'ann'") == [1]
