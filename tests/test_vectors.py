"""Items compared by their vectors, and `embed`, which makes them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sqlrec import SqlrecError
from sqlrec.commands import embed
from sqlrec.commands.embed.sentence_model import DEFAULT_MODEL, FILES
from tests.helpers import events, random_events


def shop(rec, **columns):
    rec.load(events("u1:a u2:b,c"))
    rec.load(
        pd.DataFrame({"item_id": list("abcd"), "title": ["red", "red", "blue", "blue"], **columns}), "items"
    )


def test_scores_and_neighbours_are_the_cosines(rec):
    log, vectors = random_events(0), np.random.default_rng(0).normal(size=(30, 40))
    # A zero is not stored.
    vectors[np.abs(vectors) < 0.5] = 0
    rec.load(pd.DataFrame({"item_id": [f"i{n}" for n in range(30)], "clip": list(vectors)}), "items")
    rec.build(log, model="content", n=3)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for user, items in list(log.groupby("user_id").item_id.unique().items())[:5]:
        own = [int(item[1:]) for item in items]
        cosines = unit @ unit[own].sum(axis=0) / np.linalg.norm(unit[own].sum(axis=0))
        cosines[own] = -1
        found = rec.query(f"from recommendations where user_id = '{user}' order by rank")
        assert list(found.item_id) == [f"i{n}" for n in np.argsort(-cosines)[:3]]
        assert list(found.score) == pytest.approx(np.sort(cosines)[::-1][:3], abs=1e-4)
    assert list(rec.recommend(user).item_id) == list(found.item_id)
    terms = unit[own] @ unit[int(found.item_id[0][1:])] / np.linalg.norm(unit[own].sum(axis=0))
    causes = rec.explain(user, found.item_id[0]).set_index("because").contribution
    assert list(causes[items]) == pytest.approx(terms, abs=1e-4)
    assert found.reason[0] == items[terms.argmax()]
    assert list(rec.similar("i29", n=3).score) == pytest.approx(np.sort(unit @ unit[29])[-2:-5:-1], abs=1e-4)


@pytest.mark.parametrize(
    ("column", "settings", "nearest"),
    [
        ("embedding", {}, "d"),
        ("sizes", {}, "b"),
        ("sizes", {"vector": "SIZES"}, "d"),
        ("embedding", {"method": "tfidf"}, "b"),
        ("embedding", {"text": "title"}, "b"),
    ],
)
def test_vectors_are_used_only_where_they_are_meant(rec, column, settings, nearest):
    shop(rec, **{column: [[1.0, 0.0], [0.0, 0.0], None, [2.0, 1.0]]})
    rec.build(model="content", settings=settings)
    assert rec.recommend("u1").item_id[0] == nearest


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "from 1 to 2 numbers"),
        ({"vector": "title"}, "list of numbers"),
        ({"vector": "x", "text": "title"}, "either"),
    ],
)
def test_vectors_that_cannot_be_compared_are_refused(rec, settings, message):
    shop(rec, embedding=[[1.0, 0.0], [1.0], [0.0, 1.0], [2.0, 1.0]])
    with pytest.raises(SqlrecError, match=message):
        rec.build(model="content", settings=settings)


@pytest.mark.parametrize("model", ["content", "auto"])
@pytest.mark.parametrize("column", ["title", "embedding"])
def test_an_item_that_is_loaded_after_the_build_is_listed_for_what_it_is_like(rec, model, column):
    def items(**kinds):
        values = [
            kind if column == "title" else [float(kind == "hat"), float(kind == "mug")]
            for kind in kinds.values()
        ]
        return pd.DataFrame({"item_id": list(kinds), column: values})

    rec.load(items(a="hat", b="mug", c="mug"), "items")
    rec.build(events("u1:a u2:b u3:b,c"), model=model, n=1)
    for late, kind in (("d", "mug"), ("e", "hat")):
        rec.load(items(**{late: kind}), "items")
    stored = rec.query(
        "select user_id, item_id, source from recommendations where user_id <> 'u2' order by all"
    )
    assert stored.values.tolist() == [["u1", "e", model], ["u3", "d", model]]
    assert rec.recommend("u1").item_id.tolist() == ["e"]
    assert rec.similar("e").similar_id.tolist() == ["a"]
    assert len(rec.query("from runs")) == 1


def test_only_new_and_changed_texts_are_embedded_again(rec, monkeypatch):
    asked = []

    class Lengths:
        def __init__(self, name, threads, download):
            self.name = name

        def batches(self, texts):
            asked.append((self.name, sorted(texts)))
            yield np.array([[len(text), 1] for text in texts], np.float32)

    monkeypatch.setattr(embed, "SentenceModel", Lengths)
    shop(rec, description=["<b>warm</b>", None, " ", None])
    assert rec.embed(model="mine").values.tolist() == [[4, 3]]
    rec.load(pd.DataFrame({"item_id": list("abe"), "title": ["blue", "red", "green"]}), "items", replace=True)
    assert rec.embed().values.tolist() == [[3, 1]]
    rec.embed(model="other")
    assert asked == [
        ("mine", ["blue", "red", "red. warm"]),
        ("mine", ["green"]),
        ("other", ["blue", "green", "red"]),
    ]
    assert rec.query("select vector[1] as first from item_vectors order by item_id")["first"].tolist() == [
        4,
        3,
        5,
    ]


@pytest.mark.peers
def test_a_sentence_model_knows_that_a_sofa_is_a_couch(cli):
    titles = {"a": "leather sofa", "b": "leather wallet", "c": "three-seat couch", "d": "garden hose"}
    pd.DataFrame(titles.items(), columns=["item_id", "title"]).to_csv("items.csv", index=False)
    cli("load", "items.csv", "--as", "items")
    assert "--download" in cli("embed", "--model", "nobody/nothing", ok=False).err
    cli("embed", "--download")
    events("u1:c u2:d").to_csv("events.csv", index=False)
    cli("build", "events.csv", "--model", "content")
    assert cli("recommend", "--user", "u1", "--format", "json").rows[0]["item_id"] == "a"

    from huggingface_hub import hf_hub_download

    Path("mine/onnx").mkdir(parents=True)
    assert "no tokenizer.json" in cli("embed", "--model", "mine", ok=False).err
    for file in FILES:
        shutil.copy(hf_hub_download(DEFAULT_MODEL, file, local_files_only=True), Path("mine", file))
    assert cli("embed", "--model", "mine", "--format", "json").rows == [{"items": 4, "embedded": 4}]
