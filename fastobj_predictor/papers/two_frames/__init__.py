"""Forecasts from two frames alone: whole flights, bounces included, are fitted to the pixels of both."""
