"""The mark of a point that was not seen but inferred, which only offline smoothing makes."""

from dataclasses import dataclass

from fastobj_predictor.result import TrackedObject


@dataclass(frozen=True)
class InferredObject(TrackedObject):
    """An object between two of its sightings, placed with hindsight. It is not `seen`, and has no forecast."""
