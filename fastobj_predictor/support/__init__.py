"""What every stage stands on: arrays, small algebra, compilation, logging and workers."""
