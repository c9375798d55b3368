"""The `fastobj` command: one module for each entry in the table in `main.py`."""
