"""Fits a model to the user's own footage without labels, as in section 3.3.2 of the first paper."""
