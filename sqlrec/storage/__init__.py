"""What a database keeps: its state, each built model, and the documented results."""
