"""Whole-process benchmarks of sqlrec beside its peers. Run `python -m benchmarks`."""
