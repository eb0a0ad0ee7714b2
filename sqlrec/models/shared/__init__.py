"""What several models have in common. Everything beside this folder is a model."""
