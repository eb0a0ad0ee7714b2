"""On a warehouse, forgetting and the commands that read the source agree with DuckDB."""

import pandas as pd
import pytest

import sqlrec
from tests.servers import postgres  # noqa: F401

pytestmark = [pytest.mark.postgres, pytest.mark.xdist_group("postgres")]


def test_their_baskets_are_gone_from_status_and_mining(postgres):  # noqa: F811
    rows = [("u1", "a", 10), (None, "secret", 10), ("u2", "a", 20), (None, "b", 20), (None, "c", 30)]
    postgres.put("forgotten_orders", pd.DataFrame(rows, columns=["user_id", "item_id", "basket_id"]))
    with sqlrec.connect(postgres.url, schema="forgetting", source="forgotten_orders") as rec:
        rec.build(model="popular")
        rec.rules(min_count=1)
        rec.itemsets(min_count=1)
        assert len(rec.query("select * from rules")) == 4
        rec.forget("u1")
        assert rec.status().set_index("name").value["baskets"] == 2
        assert sorted(map(list, rec.itemsets(min_count=1)["items"])) == [["a"], ["a", "b"], ["b"], ["c"]]
