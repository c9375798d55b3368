"""The pipeline's settings during fine-tuning. Free of torch, so that the command line can read them quickly."""

from dataclasses import replace

from fastobj_predictor.errors import InputError
from fastobj_predictor.settings import Settings

FIXED = ("encoder", "horizon", "plane", "venue")  # these say what is asked of a model, or take the place of its parts


def for_tuning(settings: Settings) -> Settings:
    """With the defaults for those in FIXED, which have no flags, but which a settings file may hold."""
    if settings.venue:
        raise InputError("the settings name a venue, which would take the place of the fitted one: leave it out")
    return replace(settings, **{name: getattr(Settings, name) for name in FIXED})
