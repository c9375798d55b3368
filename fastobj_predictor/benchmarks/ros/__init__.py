"""Runs the real nodes on this machine, for the demo, the benchmark, the soak and the tests."""
