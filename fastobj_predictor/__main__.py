"""`python -m fastobj_predictor` is the `fastobj` command."""

import sys

from fastobj_predictor.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
