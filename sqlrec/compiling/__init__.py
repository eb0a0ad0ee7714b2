"""`sqlrec compile`: the steps of a build as a SQL script, or as dbt models."""
