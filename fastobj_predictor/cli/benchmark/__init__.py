"""`fastobj benchmark KIND`."""
