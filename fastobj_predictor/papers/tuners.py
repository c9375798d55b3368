"""Chooses between the first paper's fine-tuning and the pipeline's."""

from collections.abc import Sequence

import torch

from fastobj_predictor.errors import InputError
from fastobj_predictor.finetune.streak_tuner import StreakTuner
from fastobj_predictor.finetune.tuner import Tuner
from fastobj_predictor.io.frames import Source
from fastobj_predictor.io.model import KIND
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.papers import future_model
from fastobj_predictor.papers.paper_tuner import PaperTuner
from fastobj_predictor.settings import Settings


def make_tuner(sources: Sequence[Source], settings: Settings) -> Tuner:
    """For the kind of `settings.model`."""
    torch.set_num_threads(1)  # the networks are too small to share out, and the result then depends on no core count
    if (base := open_model(settings.model)).kind == future_model.KIND:
        return PaperTuner(base, sources)
    if any(source.camera != sources[0].camera for source in sources):
        raise InputError("the recordings have different calibrations, and a model is fitted to one camera")
    return StreakTuner(open_model(settings.model, KIND), sources, settings)
