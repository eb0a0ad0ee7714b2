"""`status`, `forget`, `query` and `export`."""
