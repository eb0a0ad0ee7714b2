"""Models that users write. tests/test_contract.py holds them to what every model promises."""

import re
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlrec
from sqlrec.errors import SqlrecError
from tests.helpers import events
from tests.servers import postgres  # noqa: F401
from tests.warehouse_helpers import SOURCES, assert_same_answers, local_site, put_site

EXAMPLES = Path(__file__).parent / "own_models"
NEIGHBORS = (EXAMPLES / "also_had/neighbors.sql").read_text()
LOG = events("me:a,b u1:a,c u2:a,b,c u3:b,d u4:c u5:c")


def write(more="", **files):
    Path("mine").mkdir(exist_ok=True)
    for name, text in files.items():
        Path(f"mine/{name}.sql").write_text(text)
    Path("sqlrec.toml").write_text(f'[models.mine]\nmodel = "sql"\nfolder = "mine"\n{more}')


def scores(found):
    return dict(zip(found.item_id, found.score, strict=True))


def test_the_manual_shows_the_examples_that_are_tested():
    page = " ".join((EXAMPLES.parent.parent / "docs/own-models.md").read_text().split())
    for example in (NEIGHBORS, (EXAMPLES / "shop_models.py").read_text()):
        assert " ".join(example.split()) in page


def test_a_folder_scores_as_on_paper_and_answers_after_it_is_gone():
    write(neighbors=NEIGHBORS)
    with sqlrec.connect() as rec:
        rec.build(LOG, model="mine")
    shutil.rmtree("mine")
    Path("sqlrec.toml").unlink()
    with sqlrec.connect() as rec:
        # c has 4 users, and shares 2 with a and 1 with b. d has 1, whom it shares with b.
        assert scores(rec.recommend("me")) == {"c": 2 / 2 + 1 / 2, "d": 1}
        rec.build()
        assert rec.explain("me", "c").set_index("because").contribution.to_dict() == {"a": 1, "b": 0.5}


def test_an_edit_counts_from_the_next_build():
    write(neighbors=NEIGHBORS)
    with sqlrec.connect() as rec:
        first = rec.build(LOG, model="mine").settings[0]
    write("params = { times = -2 }", neighbors=NEIGHBORS.replace("count(*)", "count(*) * -{{ times }}"))
    with sqlrec.connect() as rec:
        assert scores(rec.recommend("me"))["c"] == 1.5
        assert rec.build().settings[0] != first
        assert scores(rec.recommend("me"))["c"] == 3


def test_the_manuals_own_scores_are_listed_and_explained():
    page = (EXAMPLES.parent.parent / "docs/own-models.md").read_text()
    write(scores=page.split("```sql\n")[2].split("```")[0])
    with sqlrec.connect(":memory:") as rec:
        rec.load(
            pd.DataFrame({"item_id": list("abcde"), "category": list("xxyxx"), "margin": [1, 2, 9, 3, 4]}),
            "items",
        )
        rec.build(LOG, model="mine")
        assert scores(rec.recommend("me")) == {"e": 4, "d": 3, "c": 0}
        assert rec.explain("me", "e")[["kind", "contribution"]].values.tolist() == [["model", 4]]


def test_a_dislike_teaches_a_folder_nothing():
    write(neighbors=NEIGHBORS)
    with sqlrec.connect(":memory:") as rec:
        rec.build(events("me:a=5 u1:a=5,bad=1 u2:a=5,bad=1 u3:a=5,good=5"), model="mine")
        assert rec.recommend("me").item_id[0] == "good"


def test_a_compiled_folder_gives_the_lists_of_a_build():
    write(neighbors=NEIGHBORS)
    with sqlrec.connect(":memory:") as built:
        built.build(LOG, model="mine")
        script = built.compile(dialect="duckdb", model="mine")
        events_table = built.query("select * from events")
        expected = built.query("select user_id, item_id, rank from recommendations order by all")
    connection = duckdb.connect()
    connection.register("events", events_table)
    connection.execute(script)
    found = connection.sql("select user_id, item_id, rank from sqlrec.recommendations order by all").df()
    assert found.values.tolist() == expected.values.tolist()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"other": "select 1"}, "needs a file named neighbors.sql or scores.sql"),
        ({"neighbors": "select * from {{ interaction }}"}, 'mine/neighbors.sql "interaction". Did you mean'),
        ({"neighbors": "select * from {{ ''.__class__ }}"}, "Unknown name"),
        ({"neighbors": "select * from main.events"}, "would see what `evaluate` holds out"),
        ({"neighbors": "from {{ a }}", "a": "from {{ neighbors }}"}, "cannot read its own result"),
        ({"neighbors": "select * from {{ history }}"}, "cannot read history"),
        ({"scores": "select 1"}, "must read {{ history }}"),
        ({"neighbors": NEIGHBORS, "items": "select 1"}, "Rename mine/items.sql"),
        ({"neighbors": "select * from {{ catalog }}"}, 'as_="items"'),
        ({"neighbors": "selec 1"}, "mine/neighbors.sql failed"),
        ({"neighbors": "select 1; drop table x"}, "one SELECT"),
        ({"neighbors": "select 1 as item_key, 2 as score"}, "gives item_key, similar_key and score"),
        ({"neighbors": "select 1 as item_key, 2 as similar_key, 1 / 0.0 as score"}, "not finite"),
        ({"scores": "select user_key, 4 as item_key, 0 / 0.0 as score from {{ history }}"}, "not finite"),
    ],
)
def test_a_mistake_in_a_folder_is_named(files, message):
    write(**files)
    with sqlrec.connect(":memory:") as rec, pytest.raises(SqlrecError, match=message):
        rec.build(LOG, model="mine")


def test_a_missing_folder_is_named():
    Path("sqlrec.toml").write_text('[models.mine]\nmodel = "sql"\nfolder = "nowhere"')
    with sqlrec.connect(":memory:") as rec, pytest.raises(SqlrecError, match="Cannot read nowhere"):
        rec.build(LOG, model="mine")


def test_an_installed_class_is_a_model(rec, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    rec.build(LOG, model="shared-fans")
    assert scores(rec.recommend("me")) == {"c": 3, "d": 1}
    for name, message in {
        "not-a-model": "not a model",
        "missing": "Cannot import",
        "shared-fan": "Did you",
    }.items():
        with pytest.raises(SqlrecError, match=message):
            rec.build(model=name)


@pytest.mark.slow
def test_auto_learns_to_trust_a_model_that_knows_what_the_events_do_not(caplog):
    # Each user has three items of one shelf, and shelves are too large for the events to reveal.
    random = np.random.default_rng(0)
    shelves = pd.DataFrame({"item_id": [f"i{k}" for k in range(9000)], "shelf": np.arange(9000) // 10})
    picks = [
        (user, 10 * (user % 900) + k) for user in range(1800) for k in random.choice(10, 3, replace=False)
    ]
    log = pd.DataFrame([(f"u{user}", f"i{item}") for user, item in picks], columns=["user_id", "item_id"])
    same_shelf = (
        "select a.item_key, b.item_key as similar_key, 1 as score "
        "from {{ catalog }} as a join {{ catalog }} as b on a.shelf = b.shelf"
    )
    write('[models.auto]\nsignals = ["mine"]', neighbors=same_shelf)
    with sqlrec.connect() as rec, caplog.at_level("INFO", "sqlrec"):
        rec.load(shelves, "items")
        rec.build(log, n=7)
        assert re.search(r"a blend of .*mine \(\d+%\)", caplog.text)
        listed = rec.query("select * from recommendations join items using (item_id) where source = 'auto'")
        assert (listed.shelf == listed.user_id.str[1:].astype(int) % 900).sum() > 0.95 * 7 * 1800
    write('[models.auto]\nsignals = ["mine"]', neighbors=same_shelf.replace("1 as", "2 as"))
    with sqlrec.connect() as rec, caplog.at_level("INFO", "sqlrec"):
        rec.build()
    assert "chooses again" in caplog.text


@pytest.mark.parametrize("signal", ["pair-counts", "user-knn"])
def test_a_signal_alone_ranks_a_cart_of_one_item_as_its_model_does(signal):
    with sqlrec.connect(":memory:", config=EXAMPLES / "sqlrec.toml") as rec:
        rec.load(pd.DataFrame({"item_id": list("abcd"), "title": "x"}), "items")
        rec.build(LOG, model=signal)
        rec.build(model="auto", settings={"signals": [signal], "weights": {"own1": 1}})
        own, blended = (rec.recommend(item="b", model=name) for name in (signal, "auto"))
    assert blended.item_id.tolist() == own.item_id.tolist()
    assert (blended.score / blended.score[0]).tolist() == pytest.approx((own.score / own.score[0]).tolist())


@pytest.mark.postgres
@pytest.mark.xdist_group("postgres")
def test_folders_rank_in_postgres_as_they_do_locally(postgres):  # noqa: F811
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    put_site(postgres)
    blend = {"signals": ["pair-counts"], "weights": {"own1": 1, "graph": 1}}
    with postgres.connect(schema="own_models", **SOURCES) as remote, local_site() as local:
        for model, settings in (("also-had", None), ("pair-counts", None), ("auto", blend)):
            for rec in (remote, local):
                rec.build(model=model, settings=settings, n=5, default=True)
            assert_same_answers(remote, local, model)


@pytest.mark.slow
def test_own_scores_stay_in_their_dialect_when_answers_come_from_memory():
    # In SQLite, `like` would ignore the case, and match c.
    write(
        scores="select distinct history.user_key, items.item_key, 1 as score from {{ history }} as history "
        "cross join {{ items }} as items where items.item_id like 'C' or items.item_id like 'd'"
    )
    with sqlrec.connect() as rec:
        rec.build(LOG, model="mine")
        assert [scores(rec.recommend("me")) for _ in range(14)] == [{"d": 1, "c": 0}] * 14
