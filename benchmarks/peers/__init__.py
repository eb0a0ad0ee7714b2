"""The other side of each comparison, as scripts that import nothing from sqlrec."""
