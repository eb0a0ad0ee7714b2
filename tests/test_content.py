import logging
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from sqlrec.errors import SqlrecError
from tests.helpers import events, random_events
from tests.servers import postgres, spark  # noqa: F401
from tests.warehouse_helpers import POSTGRES, SPARK

WORDS = ["red", "blue", "green", "hat", "cap", "wool", "silk", "coat", "long", "short", "warm", "plain"]


def build(rec, histories, settings=None, **columns):
    rec.load(events(histories))
    rec.load(
        pd.DataFrame({"item_id": list("abcdefgh"[: len(next(iter(columns.values())))]), **columns}), "items"
    )
    rec.build(model="content", settings=settings)


def similar(rec):
    return {
        (a, b): score
        for a, b, score in rec.query("select item_id, similar_id, score from similar_items").values
    }


def random_titles(seed, count=30):
    random = np.random.default_rng(seed)
    return {f"i{number}": " ".join(random.choice(WORDS, random.integers(1, 6))) for number in range(count)}


def naive_vectors(titles):
    counts = [Counter(title.split()) for title in titles]
    rarity = [1 + math.log((1 + len(counts)) / (1 + sum(word in each for each in counts))) for word in WORDS]
    vectors = np.array([[each[word] for word in WORDS] for each in counts]) * rarity
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def sklearn_vectors(titles):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer().fit_transform(titles).toarray()


@pytest.mark.parametrize("reference", [naive_vectors, pytest.param(sklearn_vectors, marks=pytest.mark.peers)])
def test_neighbours_and_lists_are_tfidf_cosines(rec, reference):
    titles, log = random_titles(1), random_events(1)
    rec.load(log)
    rec.load(pd.DataFrame({"item_id": list(titles), "title": titles.values()}), "items")
    rec.build(model="content", settings={"weighting": "count"}, n=30)
    vectors = pd.DataFrame(reference(list(titles.values())), list(titles))
    cosines = (vectors @ vectors.T).stack()
    assert similar(rec) == pytest.approx(
        {(a, b): value for (a, b), value in cosines.items() if a != b and value}
    )

    counts = pd.crosstab(log.user_id, log.item_id).reindex(columns=vectors.index, fill_value=0)
    profiles = counts @ vectors
    scores = (profiles.div(np.linalg.norm(profiles, axis=1), axis=0) @ vectors.T)[counts == 0].stack()
    found = rec.query("select * from recommendations where source = 'content'").set_index(
        ["user_id", "item_id"]
    )
    assert found.score.to_dict() == pytest.approx(scores[scores > 0].to_dict())


def test_an_item_with_no_events_is_recommended_and_has_neighbours(rec):
    build(rec, "u1:a u2:b", title=["wool hat", "silk tie", "wool coat"])
    assert rec.recommend("u1").loc[0, ["item_id", "source"]].tolist() == ["c", "content"]
    assert rec.recommend(item="c").loc[0, ["item_id", "source"]].tolist() == ["a", "content"]
    assert set(similar(rec)) == {("a", "c"), ("c", "a")}


def test_a_disliked_item_is_no_part_of_the_profile(rec):
    build(rec, "u1:a=5,b=1", title=["wool hat", "silk tie", "wool coat", "silk shirt"])
    assert rec.recommend("u1").query("source == 'content'").item_id.tolist() == ["c"]


ALIKE = [
    ("Crème Brûlée", "CREME pie"),
    ("Ame\u0301lie", "amélie"),
    ("Straße", "STRASSE"),
    ("Łódź", "lodz"),
    ("Ёлка", "елка"),
    ("ΚΑΦΕΣ", "καφές"),
    ("柑橘类水果", "热带水果"),
    ("東京ラーメン", "味噌ラーメン"),
    ("ข้าวผัดกุ้ง", "ข้าวมัน"),
    ("김치 찌개", "김치 볶음밥"),
    ("अच्छी किताब", "नई किताब"),
    ("قَهْوَة", "قهوة"),
]
UNLIKE = ["काम", "कम", "<b>one</b> https://x.example/1", "<b>two</b> https://x.example/2"]
TITLES = pd.DataFrame({"title": [title for pair in ALIKE for title in pair] + UNLIKE})
TITLES.insert(0, "item_id", "i" + TITLES.index.astype(str))


def test_words_match_in_any_script_whatever_their_accents(rec):
    rec.load(events("u1:i0"))
    rec.load(TITLES, "items")
    rec.build(model="content")
    assert set(similar(rec)) == {(f"i{number}", f"i{number ^ 1}") for number in range(2 * len(ALIKE))}


@pytest.mark.parametrize(
    ("engine", "method"),
    [
        pytest.param("postgres", "tfidf", marks=POSTGRES),
        pytest.param("postgres", "properties", marks=POSTGRES),
        pytest.param("spark", "properties", marks=SPARK),
    ],
)
def test_a_warehouse_reads_text_tags_paths_and_numbers_alike(request, rec, engine, method):
    server = request.getfixturevalue(engine)
    catalog = TITLES.assign(
        genres=np.resize(["Drama|Noir", "noir, Comédie", "['Drama', 'War']"], len(TITLES)),
        category=np.resize(["/a/b", "a > c", "/d", "/a/b/e"], len(TITLES)),
        year=1990 + TITLES.index,
    )
    server.put("log", events("u1:i0"))
    server.put("catalog", catalog)
    rec.load(events("u1:i0"))
    rec.load(catalog, "items")
    with server.connect(schema="described", source="log", items_source="catalog") as warehouse:
        for each in (rec, warehouse):
            each.build(model="content", settings={"method": method})
        assert similar(warehouse) == pytest.approx(similar(rec))


def test_it_picks_descriptive_columns_and_says_which(rec, caplog):
    caplog.set_level(logging.INFO, "sqlrec")
    build(
        rec,
        "u1:a",
        title=["aa", "bb", "cc"],
        genres=["Science Fiction|Drama", "Science Fiction", "Science Fair"],
        mainCategory=["/x", "/y", "/z"],
        imageUrl=["same"] * 3,
        supplier_id=["same"] * 3,
        stock=[1, 1, 1],
        price=["12.99", "#DIV/0!", "3.99"],
    )
    assert "content reads title as text, genres as tags, mainCategory as paths." in caplog.text
    assert set(similar(rec)) == {("a", "b"), ("b", "a")}


def test_lists_and_the_tag_table_are_read_as_tags(rec):
    rec.load(pd.DataFrame({"item_id": ["a", "c", "b"], "tag": ["Funny", "funny ", "sad"]}), "tags")
    build(rec, "u1:a", crew=[["Ann Lee", "Bo"], ["Bo"], ["Ann Ray"]])
    assert set(similar(rec)) == {("a", "b"), ("b", "a"), ("a", "c"), ("c", "a")}
    rec.build(model="content", settings={"tag_table": False})
    assert set(similar(rec)) == {("a", "b"), ("b", "a")}


def test_properties_are_a_weighted_sum_of_overlap_distance_and_shared_depth(rec):
    settings = {
        "method": "properties",
        "tags": "cast",
        "paths": "shelf",
        "numbers": "year",
        "weights": {"cast": 3},
    }
    build(
        rec,
        "u1:a,b",
        settings,
        cast=["x|y", "y|z", "x|y", None],
        shelf=["/Travel/Canada", "/Travel/USA", "/Cooking/Canada", "Travel > Canada > West"],
        year=[2000, 2010, 2004, None],
    )
    half = {
        ("a", "b"): 3 / 3 + 1 / 2 + 0,
        ("a", "c"): 3 + 0 + 0.6,
        ("a", "d"): 2 / 3,
        ("b", "c"): 3 / 3 + 0 + 0.4,
        ("b", "d"): 1 / 3,
    }
    assert similar(rec) == pytest.approx(half | {(b, a): score for (a, b), score in half.items()})
    assert rec.recommend("u1", where="true").set_index("item_id").score.to_dict() == pytest.approx(
        {"c": 5, "d": 1}
    )


def test_a_tag_that_a_whole_large_catalogue_has_pairs_nothing(rec):
    ids = [f"i{number}" for number in range(1200)]
    rec.load(events("u1:i0"))
    rec.load(
        pd.DataFrame({"item_id": ids, "tags": [f"all|pair{number // 2}" for number in range(1200)]}), "items"
    )
    rec.build(model="content")
    assert similar(rec) == pytest.approx({(ids[number], ids[number ^ 1]): 1 for number in range(1200)})


def test_a_filter_comes_before_the_limit_on_a_common_term(rec):
    build(rec, "u1:a", {"max_term_items": 2}, title=["hat", "hat", "hat", "hat of wool"])
    assert rec.recommend("u1").query("source == 'content'").item_id.tolist() == ["b"]
    assert rec.recommend("u1", where="item_id = 'd'").source.tolist() == ["content"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"text": "titel"}, 'Did you mean "title"'),
        ({"numbers": "year"}, "method=properties"),
        ({"method": "properties", "numbers": "title"}, "numbers or dates"),
        ({"weights": {"year": 2}}, "Unknown column in weights"),
        ({"weights": {"title": -1}}, "must be 0, or from"),
        ({"weights": {"title": 0}}, "needs text or tags"),
        ({"tag_table": True}, 'as_="tags"'),
    ],
)
def test_mistakes_name_their_fix(rec, settings, message):
    with pytest.raises(SqlrecError, match=message):
        build(rec, "u1:a", settings, title=["aa", "bb"], year=[1, 2])


def test_without_a_catalogue_it_says_how_to_load_one(rec):
    with pytest.raises(SqlrecError, match='as_="items"'):
        rec.build(events("u1:a"), model="content")


@pytest.mark.real_data
def test_films_that_nobody_has_rated_are_ranked_far_better_than_chance(shared):
    from benchmarks import hidden_films

    means = hidden_films.measure(shared / "movielens-small").mean()
    assert means.content > 4 * means.chance
    assert means.content > means.shuffled
