"""`build` and `tune`."""
