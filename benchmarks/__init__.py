"""Timings of every feature, each beside its peer. `python -m benchmarks` runs them all."""
