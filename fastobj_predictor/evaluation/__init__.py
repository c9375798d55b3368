"""Holds forecasts against what happened later, and reports it."""
