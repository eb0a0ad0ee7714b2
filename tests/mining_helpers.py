"""Baskets written the short way, and mining by brute force."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

import pandas as pd


def frame(baskets):
    """["ab", "a"] as events: one basket of a and b, and one of a."""
    rows = [(f"b{number}", item) for number, basket in enumerate(baskets) for item in basket]
    return pd.DataFrame(rows, columns=["basket_id", "item_id"])


def random_baskets(seed, count=60, items="aBcDeFgHi"):
    chance = random.Random(seed)
    shares = {item: chance.uniform(0.1, 0.8) for item in items}
    baskets = [[item for item in items if chance.random() < shares[item]] for _ in range(count)]
    return [basket for basket in baskets if basket]


def subsets(items):
    return (subset for size in range(1, len(items) + 1) for subset in combinations(sorted(items), size))


def naive_itemsets(baskets, min_count):
    counts = Counter(subset for basket in baskets for subset in subsets(set(basket)))
    return {items: count for items, count in counts.items() if count >= min_count}


def naive_rules(baskets, min_count):
    """(left, right) -> (count, support, confidence, lift, leverage, conviction), as exact fractions."""
    counts, found = naive_itemsets(baskets, min_count), {}
    share = {items: Fraction(count, len(baskets)) for items, count in counts.items()}
    for items, count in counts.items():
        for left in subsets(items):
            if right := tuple(item for item in items if item not in left):
                confidence = share[items] / share[left]
                conviction = None if confidence == 1 else (1 - share[right]) / (1 - confidence)
                leverage = share[items] - share[left] * share[right]
                found[left, right] = (
                    count,
                    share[items],
                    confidence,
                    confidence / share[right],
                    leverage,
                    conviction,
                )
    return found


def counts_of(itemsets):
    found = {tuple(items): count for items, count in zip(itemsets["items"], itemsets["count"], strict=True)}
    assert len(found) == len(itemsets)
    return found


def measures_of(rules):
    rows = rules.astype(object).where(rules.notna(), None).values
    found = {(tuple(row[0]), tuple(row[1])): tuple(row[2:8]) for row in rows}
    assert len(found) == len(rules)
    return found
