"""The `fastobj` command. `main.py` lists its sub-commands."""
