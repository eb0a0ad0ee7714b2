"""What models share: interactions, neighbours, splits, metrics, itemsets, eligibility and audits."""
