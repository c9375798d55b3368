"""Synthetic footage with exact truth, for training, tests and the demo."""
