"""One module a suite. Each has `ROWS`, which maps a row's name to the function that runs it."""
