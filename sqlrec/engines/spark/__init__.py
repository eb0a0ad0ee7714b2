"""Spark: its session and its plan for the top-k product."""
