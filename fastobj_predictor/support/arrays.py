"""Short names for the array types that the stages pass around."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Image = NDArray[Any]
"""uint8; (height, width, 3) in BGR order, or (height, width) for a mono camera."""
Row = Any
"""One record of a structured array, which a kernel may change in place."""
