"""Offline training. Only this package needs torch."""
