"""PostgreSQL: its connections, its publishing and its plan for the top-k product."""
