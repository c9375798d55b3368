"""Working arrays on a kernel's stack. One on the heap, with its reference counts, costs as much as a step's sums."""

from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from fastobj_predictor.prediction.state import BELIEF_ROWS, STATES
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import inlined


@intrinsic
def _reserve(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(numba.float64), size=BELIEF_ROWS * STATES)

    return numba.types.CPointer(numba.float64)(), generate


@inlined
def scratch(rows: int, columns: int = STATES) -> Array:
    """Zeros, no more of them than a belief has. They are gone when the calling kernel ends: never return them."""
    array: Array = numba.carray(_reserve(), (rows, columns))  # type: ignore[call-arg]
    for i in range(rows):
        for j in range(columns):
            array[i, j] = 0
    return array
