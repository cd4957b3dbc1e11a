"""Rankwire beside its peers, on the same seeded input. `benchmarks.harness` says how to add one."""
