"""A/B results equal those worked out by hand and by other libraries, and raise few false alarms."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sqlrec
from sqlrec.commands.experiment import statistics
from sqlrec.errors import SqlrecError
from tests.helpers import random_events

TEST = '[experiment]\nname = "t"\narms = { popular = 1, item-knn = 1 }'
COLUMNS = ["user_id", "item_id", "timestamp", "event", "quantity", "price"]
# By the manual's rule, the first half of the hashes is the first arm.
USERS = [f"u{number}" for number in range(60)]
A = [user for user in USERS if hashlib.md5(f"t:{user}".encode()).hexdigest() < "8"]
B = [user for user in USERS if user not in A]
BEFORE = pd.DataFrame([(user, "old", "2025-01-01", "purchase", 1, 9.0) for user in USERS], columns=COLUMNS)
DURING = pd.DataFrame(
    [
        (A[0], "tea", "2025-01-02", "purchase", 3, 2.0),
        (A[0], "tea", "2025-01-03", "purchase", -1, 2.0),
        (A[1], "jam", "2025-01-02", "purchase", 1, 5.0),
        (A[1], "jam", "2025-01-04", "refund", None, None),
        (A[2], "old", "2025-01-02", "refund", 1, 9.0),
        (A[3], "tea", "2025-01-02", "view", None, 2.0),
        (B[0], "old", "2025-01-02", "refund", 1, 9.0),
        (B[0], "old", "2025-01-03", "purchase", 1, 9.0),
        (B[1], "jam", "2025-01-11", "purchase", 2, 5.0),
        ("newcomer", "jam", "2025-01-05", "purchase", 1, 5.0),
    ],
    columns=COLUMNS,
)


@pytest.fixture
def rec():
    Path("sqlrec.toml").write_text(TEST)
    with sqlrec.connect(threads=1) as recommender:
        yield recommender


def test_conversion_and_revenue_are_net_of_refunds(rec, cli):
    rec.build(BEFORE)
    rec.load(DURING)
    rec.build()
    base, arm = rec.experiment().to_dict("records")
    assert (base["users"], arm["users"], arm["days_run"]) == (len(A), len(B), 10)
    assert (base["conversion"], arm["conversion"]) == (1 / len(A), 2 / len(B))
    spent = np.pad([9, 10], (0, len(B) - 2)), np.pad([4], (0, len(A) - 1))
    assert (arm["revenue_per_user"], base["revenue_per_user"]) == pytest.approx(
        [each.mean() for each in spent]
    )
    welch = stats.ttest_ind(*spent, equal_var=False).confidence_interval()
    assert (arm["revenue_low"], arm["revenue_high"]) == pytest.approx(welch)
    assert arm["split_p_value"] == pytest.approx(stats.chisquare([len(A), len(B)]).pvalue)
    assert list(rec.experiment(goal="view").conversion) == [1 / len(A), 0]
    assert list(rec.experiment(since="2025-01-03", until="2025-01-11").conversion) == [0, 1 / len(B)]
    with pytest.raises(SqlrecError, match="no event has that type"):
        rec.experiment(goal="sale")
    rec.close()

    Path("sqlrec.toml").write_text("")
    cli("build")
    DURING.assign(timestamp="2025-02-01", user_id=A[9]).to_csv("later.csv", index=False)
    cli("load", "later.csv")
    assert cli("experiment", "--format", "json").rows[0]["conversion"] == 1 / len(A)
    assert "revenue_per_user" in cli("experiment").out


def test_clicks_follow_impressions_and_an_arm_that_is_not_shown_is_a_warning(rec, caplog):
    rec.build(BEFORE)
    shown = [(user, item, "2025-01-03", "impression") for user in (*A, B[0]) for item in ("tea", "jam")]
    seen = [
        (A[0], "tea", "2025-01-04", "view"),
        (A[1], "tea", "2025-01-02", "view"),
        (B[0], "jam", "2025-01-04", "view"),
    ]
    rec.load(pd.DataFrame(shown + seen, columns=COLUMNS[:4]).reindex(columns=COLUMNS))
    assert list(rec.experiment().click_rate) == [1 / (2 * len(A)), 1 / 2]
    assert "do not have their planned shares" in caplog.text


def test_without_times_the_later_loads_are_the_test(rec):
    rec.build(random_events(0, users=60, rows=600))
    rec.load(pd.DataFrame({"user_id": A[:3], "item_id": "new"}))
    assert list(rec.experiment().conversion) == [3 / len(A), 0]


def test_with_no_true_difference_one_interval_in_twenty_misses_zero():
    random, users, misses = np.random.default_rng(0), 1500, []

    def arm():
        converted = random.random(users) < 0.1
        spent = converted * random.lognormal(3, 1, users)
        # Some users see far more than others, and some click far more readily.
        shown = random.geometric(0.1, users)
        clicks = random.binomial(shown, random.beta(0.5, 5, users))
        rate = statistics.ratio(
            users, clicks.sum(), shown.sum(), clicks @ clicks, shown @ shown, clicks @ shown
        )
        return converted.sum(), statistics.Estimate(spent.mean(), spent.var(ddof=1) / users, users), rate

    for _ in range(1500):
        one, other = arm(), arm()
        intervals = [statistics.share_difference(one[0], users, other[0], users, 0.05)]
        intervals += [statistics.mean_difference(one[at], other[at], 0.05) for at in (1, 2)]
        misses.append([not low <= 0 <= high for low, high in intervals])
    assert np.mean(misses, axis=0) == pytest.approx([0.05] * 3, abs=0.015)


def test_the_length_that_is_asked_for_detects_the_gain_four_times_in_five():
    random = np.random.default_rng(0)
    users = round(1000 * statistics.growth_needed(0.05, 0.2, 1000, 1000, 0.05))
    better, base = random.binomial(users, [[0.06], [0.05]], (2, 3000))
    lows = [
        statistics.share_difference(a, users, b, users, 0.05)[0] for a, b in zip(better, base, strict=True)
    ]
    assert np.mean(np.array(lows) > 0) == pytest.approx(0.8, abs=0.025)


@pytest.mark.peers
@pytest.mark.parametrize("counts", [(56, 70, 48, 80), (0, 10, 0, 20), (10, 10, 0, 20), (312, 9000, 95, 3100)])
def test_the_interval_on_conversion_equals_statsmodels(counts):
    from statsmodels.stats.proportion import confint_proportions_2indep

    expected = confint_proportions_2indep(*counts, method="newcomb", alpha=0.025)
    assert statistics.share_difference(*counts, 0.025) == pytest.approx(expected)
