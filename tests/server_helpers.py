"""A server in this process, and its lists beside the command's."""

import time
from contextlib import closing, contextmanager

import pandas as pd
import pytest
from starlette.testclient import TestClient

import sqlrec
from sqlrec.commands.session import Session
from sqlrec.server.app import make_app
from sqlrec.server.service import Service

DB = "sqlrec.duckdb"
# Tea goes with milk, and bread with jam. Egg is the best-seller.
SHOP = "ann:tea,milk bob:tea,milk cat:bread,jam dan:bread,jam eve:tea fay:egg gus:egg hal:egg ida:egg"
ITEMS = pd.DataFrame({"item_id": ["tea", "milk", "bread", "jam", "egg"], "cost": [3, 1, 2, 4, 1]})


class Client(TestClient):
    def ask(self, route, **query):
        response = self.get(f"/v1/{route}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def listed(self, route="recommend", **query):
        return [item["item_id"] for item in self.ask(route, **query)["items"]]

    def tell(self, *rows, to="events"):
        response = self.post(f"/v1/{to}", json=rows)
        assert response.status_code == 200, response.text
        return response.json()

    def wait_for_run(self, run_id):
        until(lambda: self.get("/healthz").json()["run_id"] == run_id)


@contextmanager
def serving(db=DB, api_key=None, **options):
    with closing(Service(Session(db, **options))) as service:
        client = Client(make_app(service, api_key), base_url="http://127.0.0.1:8000")
        client.service = service
        with client:
            yield client


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never happened.")


def assert_same_list(reply, rows):
    """`rows` are the command's, as records."""
    items = reply["items"]
    assert [item["item_id"] for item in items] == [str(row.get("similar_id", row["item_id"])) for row in rows]
    assert [item["score"] for item in items] == pytest.approx([row["score"] for row in rows], rel=1e-7)
    for name in ("rank", "source", "title", "reason"):
        assert [item.get(name) for item in items] == [row.get(name) for row in rows]


def query(select):
    with sqlrec.connect(DB, read_only=True) as rec:
        return rec.query(select).values.tolist()
