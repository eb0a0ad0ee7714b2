"""Steps, relations and the top-k product, as descriptions that any engine can run."""
