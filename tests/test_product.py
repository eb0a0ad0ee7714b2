"""The top-k product: every plan against exact fractions, and against each other."""

from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest

from sqlrec.engines.duckdb import blocks, compiled, matrices, plans, sorting
from sqlrec.engines.duckdb.matrices import Matrices
from sqlrec.engines.duckdb.pieces import Pieces
from sqlrec.execution.jit import jit
from sqlrec.execution.product import Product, SparseMatrix, TopK
from sqlrec.execution.progress import Progress
from sqlrec.execution.runner import running
from sqlrec.execution.steps import Steps
from tests.helpers import random_events

SIZE = 14


@pytest.fixture
def steps(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_TERMS", 150)
    monkeypatch.setattr(compiled, "RESULTS_PER_TASK", 20)
    engine = plans.DuckDBWithPlans(None)
    with running(engine, sql_only=True) as runner:
        yield runner
    engine.close()


def by_every_plan(steps, product, top_k):
    engine = steps.engine
    found = {
        "statement": Steps.top_k(steps, "statement", product, top_k),
        "blocks": blocks.run_in_blocks(engine, 0, "blocks", product, top_k, Progress()),
        "compiled": compiled.run_compiled(Matrices(engine), Pieces(), "compiled", product, top_k, Progress()),
        "in pieces": compiled.run_compiled(
            Matrices(engine), Pieces(2, 2, 700), "pieces", product, top_k, Progress()
        ),
    }
    select = "select user_key, rank, item_key, score from {} order by all"
    return {plan: engine.rows(select.format(table)).values for plan, table in found.items()}


def table(steps, name, **columns):
    return steps.upload(name, {column: np.array(values) for column, values in columns.items()})


def some_pairs(random, share):
    return [(a, b) for a in range(SIZE) for b in range(SIZE) if random.random() < share] or [(0, 0)]


def pairs_table(steps, name, pairs):
    return table(steps, name, user_key=[a for a, _ in pairs], item_key=[b for _, b in pairs])


def random_side(steps, random, name, weights):
    entries = {
        pair: int(random.choice(weights or [1])) for pair in some_pairs(random, random.uniform(0.1, 0.6))
    }
    keys, inner_keys = zip(*entries, strict=True)
    relation = table(
        steps, name, node=keys, inner_key=inner_keys, weight=[value / 4 for value in entries.values()]
    )
    exact = {pair: Fraction(value, 4) if weights else 1 for pair, value in entries.items()}
    return SparseMatrix(relation, "node", "inner_key", "weight" if weights else None), exact


@pytest.mark.parametrize("seed", range(40))
def test_every_plan_equals_exact_arithmetic(steps, seed):
    random = np.random.default_rng(seed)

    def sometimes(chance=0.4):
        return bool(random.random() < chance)

    left, left_entries = random_side(steps, random, "a", sometimes() and [1, 2, 4, -4])
    right, right_entries = random_side(steps, random, "b", sometimes() and [1, 3, 4, -1])
    reduce, min_count = "max" if sometimes(0.25) else "sum", 2 if sometimes(0.25) else 1
    excluded = some_pairs(random, 0.2) if sometimes() else None
    only = some_pairs(random, 0.5) if sometimes(0.2) else None
    divided, restricted = sometimes(), sometimes(0.5)
    as_row, as_col = random.integers(0, 3, SIZE), random.integers(1, 4, SIZE)
    allowed = [col for col in range(SIZE) if sometimes(0.8)] if restricted else list(range(SIZE))
    boosts, categories = random.integers(1, 4, SIZE), random.integers(1, 4, SIZE)
    top_k = TopK(
        k=None if sometimes(0.15) else int(random.integers(1, 6)),
        excluded=excluded and pairs_table(steps, "excluded", excluded),
        only=only and pairs_table(steps, "only", only),
        not_self=sometimes(),
        allowed=table(
            steps, "allowed", item_key=allowed, boost=boosts[allowed] * 1.0, category=categories[allowed]
        )
        if restricted
        else None,
        boosted=restricted and not divided and sometimes(0.5),
        per_category=1 if restricted and sometimes(0.5) else None,
        divisors=table(steps, "sizes", node_key=range(SIZE), as_row=as_row * 1.0, as_col=as_col * 1.0)
        if divided
        else None,
    )

    terms = defaultdict(list)
    for (row, inner_key), a in left_entries.items():
        for (col, other_inner_key), b in right_entries.items():
            if inner_key == other_inner_key:
                terms[row, col].append(a * b)
    expected = []
    for row in range(SIZE):
        candidates = []
        for col in allowed:
            products = terms[row, col]
            barred = (row, col) in (excluded or ()) or (only and (row, col) not in only)
            if barred or len(products) < min_count or (top_k.not_self and row == col):
                continue
            total = Fraction(max(products) if reduce == "max" else sum(products))
            total *= int(boosts[col]) if top_k.boosted else 1
            if total > 0:
                candidates.append(
                    (-total / (int(as_row[row] + as_col[col]) if divided else 1), col, float(total))
                )
        used, rank = Counter(), 0
        for _, col, total in sorted(candidates):
            used[categories[col]] += 1
            if used[categories[col]] <= (top_k.per_category or SIZE) and rank < (top_k.k or SIZE):
                rank += 1
                expected.append((row, rank, col, total))

    for plan, rows in by_every_plan(steps, Product(left, right, reduce, min_count), top_k).items():
        assert rows == expected, plan


@pytest.mark.parametrize("size", [1e-12, 1, 1e9])
def test_plans_agree_to_the_last_bit_on_weights_of_any_size(steps, size):
    random = np.random.default_rng(1)
    keys, inner_keys = np.divmod(random.permutation(1600)[:900], 40)
    left = SparseMatrix(
        table(steps, "a", node=keys, inner_key=inner_keys, weight=random.random(900)),
        "node",
        "inner_key",
        "weight",
    )
    weights = random.choice([0.1, 0.2, 0.3, -0.1], 900) * size
    right = SparseMatrix(
        table(steps, "b", node=inner_keys, inner_key=keys, weight=weights), "node", "inner_key", "weight"
    )
    scale = steps.scale("scale", right.relation, "weight")
    found = by_every_plan(steps, Product(left, right, scale=scale), TopK(7))
    assert len(found["statement"]) == 40 * 7
    assert found["statement"] == found["blocks"] == found["compiled"] == found["in pieces"]


def test_the_same_terms_in_opposite_orders_tie(steps):
    left = SparseMatrix(table(steps, "a", node=[0] * 3, inner_key=[0, 1, 2]), "node", "inner_key")
    weights = [0.3, 0.2, 0.1, 0.1, 0.2, 0.3]
    assert sum(weights[:3]) != sum(weights[3:])
    right = table(steps, "b", node=[1, 1, 1, 2, 2, 2], inner_key=[0, 1, 2] * 2, weight=weights)
    for rows in by_every_plan(
        steps, Product(left, SparseMatrix(right, "node", "inner_key", "weight")), TopK(2)
    ).values():
        assert [row[2] for row in rows] == [1, 2]
        assert rows[0][3] == rows[1][3] == pytest.approx(0.6)


def test_a_dense_product_equals_numpy(steps):
    random = np.random.default_rng(2)
    a, b = (np.round(random.normal(size=(count, 5)) * 2**10) / 2**12 for count in (9, 30))

    def matrix(name, matrix):
        keys, inner_keys = np.indices(matrix.shape).reshape(2, -1)
        return SparseMatrix(
            table(steps, name, node=keys, inner_key=inner_keys, weight=matrix.ravel()),
            "node",
            "inner_key",
            "weight",
        )

    found = by_every_plan(steps, Product(matrix("a", a), matrix("b", b), dense=True), TopK(3))
    assert found["statement"] == found["blocks"] == found["compiled"] == found["in pieces"]
    assert [row[2] for row in found["compiled"]] == np.argsort(-a @ b.T)[:, :3].ravel().tolist()


def test_a_function_compiles_where_its_code_cannot_be_cached():
    # With no source file there is no folder to cache in, as in a read-only install with no home.
    made = {}
    exec("def twice(number): return 2 * number", made)
    assert jit(made["twice"])(21) == 42


@pytest.mark.parametrize("seed", range(6))
def test_plans_agree_on_wide_products_full_of_ties(steps, seed):
    # Enough columns for several pages of divisors, and enough candidates that the bar rises many times.
    random = np.random.default_rng(seed)
    width, k = 1500, [3, 40, 200][seed % 3]
    cols = (width * random.random(6000) ** 2).astype(int)
    inner_keys, cols = np.unique([random.integers(0, 60, 6000), cols], axis=1)
    weight = "weight" if seed % 2 else None
    right = table(steps, "b", node=cols, inner_key=inner_keys, weight=random.choice([0.5, 1, 3], len(cols)))
    rows, inner_keys = np.nonzero(random.random((25, 60)) < np.geomspace(0.02, 0.6, 25)[:, None])
    as_col = np.sqrt(np.sort(random.geometric(0.8, width))[::-1])
    sizes = table(steps, "sizes", node_key=range(width), as_row=np.arange(width) % 2 / 3, as_col=as_col)
    product = Product(
        SparseMatrix(table(steps, "a", node=rows, inner_key=inner_keys), "node", "inner_key"),
        SparseMatrix(right, "node", "inner_key", weight),
    )
    for top_k in (TopK(k), TopK(k, divisors=sizes)):
        found = by_every_plan(steps, product, top_k)
        assert max(row[1] for row in found["statement"]) == k
        assert found["statement"] == found["blocks"] == found["compiled"] == found["in pieces"]


def test_counts_in_merged_blocks_equal_numpy(steps, monkeypatch):
    monkeypatch.setattr(blocks, "MOST_CELLS", 40)
    monkeypatch.setattr(blocks, "BLOCKS_PER_THREAD", 0.01)
    has = np.random.default_rng(0).random((12, 60)) < 0.6
    nodes, inner_keys = np.nonzero(has)
    side = SparseMatrix(table(steps, "a", node=nodes, inner_key=inner_keys), "node", "inner_key")
    counts = {
        (row, col): score
        for row, _, col, score in by_every_plan(steps, Product(side, side), TopK(12))["blocks"]
    }
    assert counts == dict(np.ndenumerate(has.astype(int) @ has.T))


def test_a_setting_holds_on_the_cursors_that_run_blocks_and_is_put_back(steps):
    engine, select = steps.engine, "select cast(current_setting('perfect_ht_threshold') as integer) as bits"
    before = engine.arrays_aside(select)["bits"][0]
    with engine.setting("perfect_ht_threshold", 19):
        assert engine.arrays_aside(select)["bits"][0] == 19 != before
    assert engine.arrays_aside(select)["bits"][0] == before


def test_sorting_finds_the_distinct_pairs(steps):
    keys = np.random.default_rng(3).choice([0, 1, 2, 70_000, 2**31 - 1], (2, 40)).tolist()
    found = sorting.run_sorted(steps.engine, 0, "sorted", table(steps, "a", x=keys[0], y=keys[1]), "x", "y")
    assert steps.engine.rows(f"from {found}").values == sorted(set(zip(*keys, strict=True)))


@pytest.mark.parametrize("settings", [{}, {"threshold": 0.3, "k": 5}, {"weighting": "count", "shrink": 2}])
def test_a_build_by_the_plans_for_large_data_equals_one_in_sql(rec, monkeypatch, settings):
    for limit in ("TERMS_TO_START_NUMBA", "TERMS_ONCE_STARTED", "PAIRS_WORTH_SORTING"):
        monkeypatch.setattr(plans, limit, 1)
    monkeypatch.setattr(matrices, "ENTRIES_PER_RANGE", 60)
    rec.load(random_events(4, users=60, items=40, rows=500)[["user_id", "item_id"]])
    found = {}
    for sql_only in (True, False):
        plan = rec.build(model="item-knn", settings=settings, sql_only=sql_only).plan.item()
        found[plan] = [
            rec.query(f"from {name}").values.tolist() for name in ("recommendations", "similar_items")
        ]
    assert found["compiled"] == found["sql"]
    assert len(found["sql"][0]) == 600
