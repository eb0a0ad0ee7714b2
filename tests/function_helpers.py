"""Hold the SQL functions to `recommend`."""

import pytest

SHOWN = ["model", "rank", "item_id", "title", "source", "arm"]


def assert_functions_agree(rec, users=("u1", "u401", "nobody"), carts=(["r1", "r2"],), n=7):
    questions = [(f"recommend_user('{user}', {n})", {"user": user}) for user in users]
    questions += [(f"recommend_cart(array{cart}, {n})", {"item": cart}) for cart in carts]
    for call, asked in questions:
        found, expected = rec.query(f"select * from {call}"), rec.recommend(**asked, n=n)
        assert found[SHOWN].fillna("").values.tolist() == expected[SHOWN].fillna("").values.tolist() != []
        assert found.score.tolist() == pytest.approx(expected.score.tolist(), rel=1e-6)
