"""The motion encoder at run time: the trained network, on ONNX Runtime."""

from pathlib import Path

import onnxruntime

from fastobj_predictor.arrays import Array
from fastobj_predictor.errors import InputError
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.background import View

FILE = "encoder.onnx"


class Encoder:
    """Reads each candidate's streak, and judges whether it is an object at all."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # One thread: waking a pool costs more than the network does, and an idle pool spins.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base of their own
            raise InputError(f"{path} is damaged: it is not an ONNX network") from error

    def __call__(self, view: View, boxes: Array) -> Array:
        """One streak for each box."""
        pictures, facts = crops.cut_crops(view, boxes)
        (outputs,) = self._session.run(["outputs"], {"crops": pictures, "facts": facts})
        return crops.to_streaks(boxes, outputs)
