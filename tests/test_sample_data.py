"""The sample in data/ is what its generator writes, and has the structure that it promises."""

import csv
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

DATA = Path(__file__).parent.parent / "data"
FILES = ["events.csv", "follows.csv", "recipes.csv"]


def rows(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_committed_files_equal_the_generators_output(tmp_path):
    subprocess.run([sys.executable, DATA / "generate.py", tmp_path], check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == FILES
    assert [n for n in FILES if (tmp_path / n).read_bytes() != (DATA / n).read_bytes()] == []


def test_sample_is_small():
    assert sum(path.stat().st_size for path in DATA.iterdir() if path.is_file()) < 600_000


def test_sample_has_the_cold_cases_that_its_readme_names():
    events, recipes = rows("events.csv"), rows("recipes.csv")
    unseen = {r["item_id"] for r in recipes} - {e["item_id"] for e in events}
    silent = {f["user_id"] for f in rows("follows.csv")} - {e["user_id"] for e in events}
    unavailable = {r["item_id"] for r in recipes if r["available"] == "false"}
    assert unseen == {f"r{number}" for number in range(211, 217)}
    assert silent == {"u401", "u402"}
    assert unavailable == {"r13", "r58", "r101", "r144", "r187"}


def test_ratings_and_follows_go_with_the_cuisine_that_a_user_views_most():
    cuisine = {r["item_id"]: r["category"].split("/")[2] for r in rows("recipes.csv")}
    events = rows("events.csv")
    views = defaultdict(Counter)
    for event in events:
        if event["event"] == "view":
            views[event["user_id"]][cuisine[event["item_id"]]] += 1
    usual = {user: counts.most_common(1)[0][0] for user, counts in views.items()}

    ratings = defaultdict(list)
    for event in events:
        if event["event"] == "rate":
            is_usual = cuisine[event["item_id"]] == usual[event["user_id"]]
            ratings[is_usual].append(int(event["rating"]))
    assert mean(ratings[True]) > mean(ratings[False]) + 0.4

    alike = [usual.get(f["user_id"]) == usual[f["followed_id"]] for f in rows("follows.csv")]
    assert mean(alike) > 2 / 6  # Twice what chance gives with six cuisines.


def test_the_shops_files_equal_their_generators_output(tmp_path):
    subprocess.run([sys.executable, DATA / "shop/generate.py", tmp_path], check=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.name: path.read_bytes() for path in DATA.glob("shop/*.csv")
    }
