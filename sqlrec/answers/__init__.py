"""`recommend`, `similar`, `explain` and `predict`."""
