"""Frequent itemsets and association rules. The SQL is in sql/mining/."""
