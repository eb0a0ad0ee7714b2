"""The operators beside the top-k product: every plan against dense matrices."""

import numpy as np
import pytest

from sqlrec.dialects import Sql
from sqlrec.engines.duckdb import adding, plans, totals
from sqlrec.execution.product import RightSide, SparseMatrix
from sqlrec.execution.runner import running

SIZE = 12
#: So few bytes that every matrix comes in shares.
LITTLE_ROOM = 1_500


@pytest.fixture
def steps(monkeypatch):
    monkeypatch.setattr(totals, "PAIRS_PER_TASK", 10)
    engine = plans.DuckDBWithPlans(None)
    with running(engine, sql_only=True) as runner:
        yield runner
    engine.close()


def random_matrices(steps, random, keys, weights):
    """A shuffled table, and a dense matrix for each of its weights. Quarters add up exactly."""
    rows, cols = np.divmod(random.permutation(SIZE * SIZE)[: random.integers(1, 70)], SIZE)
    columns = {name: random.integers(-4, 5, len(rows)) / 4 for name in weights}
    dense = {name: np.zeros((SIZE, SIZE)) for name in weights}
    for name, values in columns.items():
        dense[name][rows, cols] = values
    return steps.upload("matrix", dict(zip(keys, (rows, cols), strict=True)) | columns), dense


@pytest.mark.parametrize("seed", range(4))
def test_totals_are_the_entries_of_each_matrix_product(steps, monkeypatch, seed):
    random = np.random.default_rng(seed)
    left, dense = random_matrices(steps, random, ("user_key", "inner_key"), "ab")
    pairs, _ = random_matrices(steps, random, ("user_key", "item_key"), "")
    rights = []
    for names in (["ax", "bx", "by"], ["az"]):
        relation, own = random_matrices(steps, random, ("inner_key", "item_key"), {name[1] for name in names})
        rights.append(RightSide(relation, {Sql(name): (Sql(name[0]), Sql(name[1])) for name in names}))
        dense |= own
    users, items = np.array(steps.engine.rows(f"select * from {pairs} order by all").values).T

    found = [totals.run_compiled(steps.engine, room, left, rights, pairs) for room in (None, LITTLE_ROOM)]
    found.append(steps.totals(left, rights, pairs))
    monkeypatch.setattr(steps, "shares_for", lambda size: min(3, int(size())))
    found.append(steps.totals(left, rights, pairs))

    for name in ("ax", "bx", "by", "az"):
        expected = (dense[name[0]] @ dense[name[1]])[users, items].tolist()
        assert [each[name].tolist() for each in found] == [expected] * 4


@pytest.mark.parametrize("seed", range(4))
def test_added_up_has_one_row_for_each_pair_whose_sum_is_not_zero(steps, seed):
    random = np.random.default_rng(seed)
    tables, dense = zip(
        *(random_matrices(steps, random, ("node", "other"), "w") for _ in range(3)), strict=True
    )
    stacked = steps.view("stacked", "store/stacked", relations=tables)
    parts = [SparseMatrix(steps.share("node", part, 2, stacked), "node", "other", "w") for part in range(2)]
    sums = sum(each["w"] for each in dense)
    expected = [(row, col, sums[row, col]) for row, col in np.argwhere(sums)]

    found = [adding.run_compiled(steps.engine, room, f"in_{room}", parts) for room in (None, LITTLE_ROOM)]
    for table in [*found, steps.added_up("statement", parts)]:
        assert steps.engine.rows(f"select node, other, w from {table} order by all").values == expected


@pytest.mark.parametrize("empty", ["left", "right", "pairs"])
def test_an_input_with_no_rows_adds_nothing(steps, empty):
    def one_row(name, *columns):
        return steps.upload(name, {column: np.full(int(name != empty), 2) for column in columns})

    left, pairs = one_row("left", "user_key", "inner_key", "a"), one_row("pairs", "user_key", "item_key")
    right = one_row("right", "inner_key", "item_key", "x")
    rights = [RightSide(right, {Sql("ax"): (Sql("a"), Sql("x"))})]
    found = [totals.run_compiled(steps.engine, room, left, rights, pairs) for room in (None, LITTLE_ROOM)]
    for each in [*found, steps.totals(left, rights, pairs)]:
        assert each["ax"].tolist() == ([] if empty == "pairs" else [0])

    parts = [SparseMatrix(right, "inner_key", "item_key", "x")]
    sums = [adding.run_compiled(steps.engine, room, f"in_{room}", parts) for room in (None, LITTLE_ROOM)]
    for table in [*sums, steps.added_up("statement", parts)]:
        assert steps.read(table).values == ([] if empty == "right" else [(2, 2, 2)])
