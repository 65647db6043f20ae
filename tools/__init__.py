"""Benchmarks and data set loaders. Run them from a clone, as `python -m tools.NAME`."""
