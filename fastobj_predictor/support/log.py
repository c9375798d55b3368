"""Where warnings about an input go: those that do not stop the work."""

import logging

log = logging.getLogger("fastobj")


def log_to_terminal() -> None:
    """Print them as the command's errors are printed."""
    logging.basicConfig(format="fastobj: %(message)s")
