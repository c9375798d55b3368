"""The motion encoder at run time, and the pre-classifier: its small sibling, which spares it hopeless blobs."""

from collections.abc import Mapping

from fastobj_predictor.errors import InputError
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.background import View
from fastobj_predictor.support import network
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel
from fastobj_predictor.support.network import Network

ENCODER, PRECLASSIFIER = "encoder", "screen"  # parts of a model
SIDES = {ENCODER: 32, PRECLASSIFIER: 12}  # of their crops


class Encoder:
    """Reads each candidate's streak, and judges whether it is an object at all."""

    def __init__(self, part: str, weights: Mapping[str, Array]) -> None:
        self._side = SIDES[part]
        try:
            self.network = network.pack(weights, self._side, crops.CHANNELS, crops.FEATURES, crops.OUTPUTS)
        except (KeyError, ValueError) as error:
            raise InputError(f"the model's {part}.npz is damaged: its layers do not fit together") from error

    def __call__(self, view: View, boxes: Array) -> Array:
        """One streak for each box."""
        return _encode(self.network, self._side, view, boxes)


@kernel
def _encode(weights: Network, side: int, view: View, boxes: Array) -> Array:
    images, features = crops.cut_crops(view, boxes, side)
    return crops.to_streaks(boxes, network.run(weights, images, features))
