"""The learned parts of the pipeline, loaded from a model folder."""

from dataclasses import dataclass

import numpy as np

from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.io.venue_file import load_venue
from fastobj_predictor.perception.encoder import ENCODER, PRECLASSIFIER, Encoder
from fastobj_predictor.prediction import correction
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.network import Network
from fastobj_predictor.tracking import confirmation
from fastobj_predictor.venue.venue import Venue

KIND = "streak"
VENUE_FILE = "venue.yaml"
SAME_LENS = 0.05  # two calibrations of one camera differ by less than this share


@dataclass(frozen=True)
class Model:
    encoder: Encoder
    preclassifier: Encoder
    confirmation: Network
    correction: Array
    venue: Venue | None  # a model that was fitted to one place brings it along

    def correction_for(self, lens: Array) -> Array:
        """A fitted acceleration is in the units of its venue's lens, so another calibration or ball size omits it."""
        if self.venue is None or np.allclose(lens, self.venue.lens, rtol=SAME_LENS, atol=SAME_LENS**2):
            return self.correction
        general = self.correction.copy()
        general[-1, :, correction.ACCELERATION :] = 0
        return general


def load_model(name: str) -> Model:
    """A shipped model by its name, or a folder by its path. A network for detection that it lacks is the default's."""
    folder = open_model(name, KIND)
    files = {file for part in folder.parts.values() for file in part.files}

    def weights(part: str) -> dict[str, Array]:
        return (folder if f"{part}.npz" in files else open_model("default", KIND)).weights(part)

    return Model(
        Encoder(ENCODER, weights(ENCODER)),
        Encoder(PRECLASSIFIER, weights(PRECLASSIFIER)),
        confirmation.pack(weights(confirmation.PART)),
        correction.pack(folder.weights(correction.PART))
        if correction.PART in folder.parts
        else correction.no_correction(),
        load_venue(folder.file(VENUE_FILE)) if VENUE_FILE in files else None,
    )
