"""Models that users write: a folder of SQL files, or a Python class from an installed package."""
