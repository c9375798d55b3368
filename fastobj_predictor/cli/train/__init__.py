"""`fastobj train KIND`."""
