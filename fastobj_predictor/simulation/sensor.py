"""What a camera does to a clean image: shake, flicker, softness, sharpening, noise, a tone curve and compression."""

from dataclasses import dataclass

import cv2
import numpy as np

from fastobj_predictor.support.arrays import Array, Image

DENOISED_LEVELS = 10  # a larger change is taken for motion


@dataclass(frozen=True)
class SensorSpec:
    """A camera's flaws."""

    noise: float = 1.5  # levels of 255
    blur_px: float = 0.0
    sharpen: float = 0.0
    flicker: float = 0.0  # relative swing of the brightness
    ripple_px: float = 0.0  # small uneven motion of the whole image, which no stabilization removes
    crf: int = 0  # H.264 quality; 0 for no compression
    mono: bool = False  # grey images, still with three channels
    tone: float = 1.0  # levels are raised to this power: no camera's curve is exactly the standard one
    jpeg: int = 0  # the quality of a webcam's Motion JPEG; 0 for none
    lag: float = 0.0  # the share of the last image that temporal denoising keeps where little has changed
    chroma_blur_px: float = 0.0  # a cheap camera smears colour far more than brightness


def random_sensor(rng: np.random.Generator) -> SensorSpec:
    """Anything from a machine-vision camera to a cheap webcam."""
    return SensorSpec(
        noise=rng.choice([0.5, 1.5, 3, 7]) * rng.uniform(0.5, 1.2),
        blur_px=rng.choice([0, 0, 0.6, 0.9, 1.3]),
        sharpen=rng.choice([0, 0, 0.5, 1.2]),
        flicker=rng.choice([0, 0, 0.01, 0.05]),
        ripple_px=rng.choice([0, 0, 0, 0.1, 0.3, 0.8]),
        crf=int(rng.choice([0, 17, 21, 25, 29, 33])),
        mono=rng.random() < 0.12,
        tone=rng.choice([1, rng.uniform(0.7, 1.4)]),
        jpeg=int(rng.choice([0, 0, 0, 0, 45, 80])),
        lag=rng.choice([0, 0, 0, 0, 0.25, 0.5]),
        chroma_blur_px=rng.choice([0, 0, 0, 1.2, 2.2]),
    )


class Sensor:
    """Applies a SensorSpec to consecutive images."""

    def __init__(self, spec: SensorSpec, rng: np.random.Generator, width: int, height: int) -> None:
        self._spec, self._rng = spec, rng
        # Each image takes its noise from a random place in one larger buffer, which is far quicker than new noise.
        sheet = (height + 64, width + 64)
        grain = 0.8 * rng.standard_normal((*sheet, 1), np.float32) + 0.6 * rng.standard_normal((*sheet, 3), np.float32)
        self._grain = np.round(spec.noise * grain).astype(np.int16)
        self._curve = np.rint(255 * np.linspace(0, 1, 256) ** spec.tone).astype(np.uint8)
        self._last: Array | None = None
        if spec.crf:
            import av  # only here, as the demo's camera must run on a robot that lacks it

            self._frame_of = av.VideoFrame.from_ndarray
            self._encoder = av.CodecContext.create("libx264", "w")
            self._encoder.width, self._encoder.height, self._encoder.pix_fmt = width, height, "yuv420p"
            self._encoder.options = {"crf": str(spec.crf), "preset": "veryfast", "tune": "zerolatency", "g": "9"}
            self._decoder = av.CodecContext.create("h264", "r")
            self._encoder.thread_count = self._decoder.thread_count = 1

    def capture(self, image: Array, view: Array | None = None) -> Image:
        """The image as recorded; `view` is the homography of a camera that has turned."""
        spec, rng = self._spec, self._rng
        height, width = image.shape[:2]
        if spec.ripple_px or view is not None:
            ripple = np.eye(3)
            ripple[:2] += rng.normal(0, spec.ripple_px, (2, 3)) / [width, height, 1]
            view = ripple if view is None else ripple @ view
            image = cv2.warpPerspective(image, view, (width, height), borderMode=cv2.BORDER_REFLECT)
        if spec.blur_px:
            image = cv2.GaussianBlur(image, (0, 0), spec.blur_px)
        top, left = rng.integers(64, size=2)
        grain, gain = self._grain[top : top + height, left : left + width], 1 + spec.flicker * rng.uniform(-1, 1)
        image = cv2.addWeighted(image, gain, grain, 1, 0, dtype=cv2.CV_8U)
        if spec.lag:
            last = image if self._last is None else self._last
            kept = np.clip(cv2.subtract(last, image, dtype=cv2.CV_16S), -DENOISED_LEVELS, DENOISED_LEVELS)
            image = self._last = cv2.addWeighted(image, 1, kept, spec.lag, 0, dtype=cv2.CV_8U)
        if spec.tone != 1:
            image = cv2.LUT(image, self._curve)
        if spec.sharpen:
            image = cv2.addWeighted(image, 1 + spec.sharpen, cv2.GaussianBlur(image, (0, 0), 1.5), -spec.sharpen, 0)
        if spec.chroma_blur_px:
            smeared = cv2.GaussianBlur(planes := cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb), (0, 0), spec.chroma_blur_px)
            smeared[..., 0] = planes[..., 0]
            image = cv2.cvtColor(smeared, cv2.COLOR_YCrCb2BGR)
        if spec.mono:
            image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        if spec.jpeg:
            coded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, spec.jpeg])[1]
            image = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))
        if spec.crf:
            yuv: Image = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
            (packet,) = self._encoder.encode(self._frame_of(yuv, "yuv420p"))
            image = cv2.cvtColor(self._decoder.decode(packet)[0].to_ndarray(), cv2.COLOR_YUV2BGR_I420)
        return image
