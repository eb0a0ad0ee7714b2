"""Answer the same kind of question many times, from memory.

A question's steps are traced once, with placeholders for its ids. The engine works out the steps that read no
placeholder, once. The others are the same templates, prepared on SQLite, which starts a statement in microseconds
where DuckDB takes milliseconds. Top-k products run in the compiled kernel. Nothing here knows a model.
"""
