"""The columns of each result, as dbt's docs show them."""

_MODEL = {"model": "The model that made the row."}
_SOURCE = {"source": "Where the pair comes from: the model, cosine, content or baskets."}
_RANK = {"rank": "The place in the list, from 1."}


def _similar(node: str, shared: str) -> dict[str, str]:
    return {
        **_MODEL,
        f"{node}_id": f"The {node} whose neighbours these are.",
        **_RANK,
        "similar_id": f"A similar {node}.",
        "score": "How similar the model finds them.",
        "together": f"How many {shared}s they share.",
        "support": f"together, as a share of all {shared}s.",
        "confidence": f"together, as a share of this {node}'s {shared}s.",
        "lift": "together, over what it would be if they were independent.",
        "jaccard": f"together, as a share of the {shared}s that either has.",
        "cosine": f"together, over the geometric mean of their numbers of {shared}s.",
    }


RESULT_COLUMNS = {
    "recommendations": {
        **_MODEL,
        "user_id": "The user whose list this is.",
        **_RANK,
        "item_id": "The recommended item.",
        "score": "The model's score, or 0 for a popular item that fills a short list.",
        "source": "The model or the fallback that gave the row.",
        "arm": "The user's arm of an experiment. Null in compiled SQL.",
        "reason": "The main cause of the score. Null unless the rules set reasons = true.",
    },
    "fallback_items": {
        **_MODEL,
        **_RANK,
        "item_id": "An item for someone with no history.",
        "score": "How many people want it now.",
    },
    "similar_items": _similar("item", "user") | _SOURCE,
    "bought_together": _similar("item", "basket") | _SOURCE,
    "similar_users": _similar("user", "item"),
    "communities": {"user_id": "A user.", "community": "The number of their community."},
    "itemsets": {
        "items": "The items, sorted.",
        "size": "How many items there are.",
        "count": "How many transactions hold them all.",
        "support": "count, as a share of all transactions.",
    },
    "rules": {
        "antecedent": "The items on the left side, sorted.",
        "consequent": "The items on the right side, sorted.",
        "count": "How many transactions hold both sides.",
        "support": "count, as a share of all transactions.",
        "confidence": "count, as a share of the transactions that hold the left side.",
        "lift": "confidence, over the support of the right side.",
        "leverage": "support, less what it would be if the sides were independent.",
        "conviction": "How much more often the rule would fail by chance. Null if it never fails.",
        "rule": "The rule in words.",
    },
}
