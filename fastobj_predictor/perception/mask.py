"""A cell of the foreground mask is 0 for background, or its squared deviation in thresholds, plus flags."""

STRENGTH = 63
EXPLAINED = 64  # an object that was found covers it
CHANGED = 128  # it also differs from the frame before
