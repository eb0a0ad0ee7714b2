"""`experiment`: how the arms of an A/B test compare."""

DEFAULT_GAIN = 0.05
