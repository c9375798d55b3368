"""The report's images: each flight on its frame, and the worst forecasts."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import cv2
import numpy as np

from fastobj_predictor.evaluation.forecasts import Miss
from fastobj_predictor.imagery import overlay
from fastobj_predictor.result import Result
from fastobj_predictor.support.arrays import Array, Image

MOST_FLIGHTS = 400  # about ten minutes of throws, and 8 MB of report
WORST_MOMENTS = 8
_SIDE_PX = 400
_FEWEST_DETECTIONS = 3
_MOST_DETECTIONS = 300  # something that never leaves, like a ball on a string, gets a new image after so many
_FORECAST_EVERY_S = 0.2
_TRUE, _FORECAST = (255, 255, 255), overlay.colour_of(0)


@dataclass(frozen=True)
class Thumbnail:
    """A JPEG, and the moment and object that it shows."""

    jpeg: bytes
    frame: int
    seconds: float
    id: int
    value: float  # a flight's detections, or a forecast's error in px


@dataclass
class _Flight:
    frame: int
    seconds: float
    image: Image
    scale: float
    places: list[Array] = field(default_factory=list)
    forecasts: list[Array] = field(default_factory=list)
    forecast_s: float = -np.inf


class Gallery:
    """Keeps a bounded number of small images while the frames go by."""

    def __init__(self, horizon: float) -> None:
        self._horizon = horizon
        self._open: dict[int, _Flight] = {}
        self._flights: list[Thumbnail] = []
        self._worst: dict[int, Thumbnail] = {}  # by object, so that one bad flight does not fill the list

    def add(self, index: int, seconds: float, image: Image, result: Result, misses: Iterable[Miss]) -> None:
        """Take one frame, and the forecasts that fell due in it."""
        for identity in self._open.keys() - {found.id for found in result.objects}:
            self._close(identity)
        for found in result.objects:
            if found.seen and found.id not in self._open and len(self._flights) < MOST_FLIGHTS:
                self._open[found.id] = _Flight(index, seconds, *_thumbnail(image))
            if found.seen and (flight := self._open.get(found.id)):
                flight.places.append(np.array([found.x, found.y]))
                if len(flight.places) > 1 and seconds - flight.forecast_s >= _FORECAST_EVERY_S:
                    ahead = found.future.pixels[found.future.t <= self._horizon + 1e-3]
                    flight.forecasts.append(np.vstack([flight.places[-1], ahead]))
                    flight.forecast_s = seconds
                if len(flight.places) == _MOST_DETECTIONS:
                    self._close(found.id)
        for miss in misses:
            if miss.horizon == self._horizon:
                self._consider(index, seconds, image, miss)

    def finish(self) -> tuple[list[Thumbnail], list[Thumbnail]]:
        """The flights in order, and the worst moments from the worst down."""
        for identity in list(self._open):
            self._close(identity)
        flights = sorted(self._flights, key=lambda image: image.frame)[:MOST_FLIGHTS]
        return flights, list(self._worst.values())

    def _close(self, identity: int) -> None:
        flight = self._open.pop(identity)
        if len(flight.places) >= _FEWEST_DETECTIONS:
            overlay.lines(flight.image, [path * flight.scale for path in flight.forecasts], _FORECAST)
            dots = [overlay.ring(place * flight.scale, radius=1.0)[::8] for place in flight.places]
            overlay.lines(flight.image, dots, _TRUE, closed=True)
            self._flights.append(Thumbnail(_jpeg(flight.image), flight.frame, flight.seconds, identity, len(dots)))

    def _consider(self, index: int, seconds: float, image: Image, miss: Miss) -> None:
        report, errors = miss.report, [worst.value for worst in self._worst.values()]
        least = min(errors) if len(errors) == WORST_MOMENTS else 0.0
        if miss.error_px <= (self._worst[report.id].value if report.id in self._worst else least):
            return
        small, scale = _thumbnail(image)
        guess, truth = (np.array([point.real, point.imag]) * scale for point in (miss.forecast, miss.truth))
        before = report.future.pixels[report.future.t < miss.horizon]
        path = np.vstack([np.vstack([(report.x, report.y), before]) * scale, guess])
        overlay.lines(small, [path, overlay.ring(guess, radius=4)], _FORECAST)
        overlay.lines(small, [overlay.ring(truth, radius=report.radius * scale + 5)], _TRUE, closed=True)
        self._worst[report.id] = Thumbnail(_jpeg(small), index, seconds, report.id, miss.error_px)
        self._worst = dict(sorted(self._worst.items(), key=lambda item: -item[1].value)[:WORST_MOMENTS])


def _thumbnail(image: Image) -> tuple[Image, float]:
    scale = _SIDE_PX / max(image.shape[:2])
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    # Halving exactly is OpenCV's quick kind of averaging.
    small = cv2.resize(cv2.resize(image, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small, np.uint8), scale


def _jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
