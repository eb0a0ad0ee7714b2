"""Live answers from a built model: `recommend`, `similar`, `explain` and `predict`."""
