"""Frequent itemsets and association rules. The SQL is in sql/mining/."""

from sqlrec.mining.commands import mine
from sqlrec.mining.tables import script_steps

__all__ = ["mine", "script_steps"]
