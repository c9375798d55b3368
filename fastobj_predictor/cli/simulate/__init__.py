"""`fastobj simulate KIND`."""
