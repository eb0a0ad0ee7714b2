"""Evaluation: hold some events out, learn from the rest, and compare models on what was held out."""
