"""Encodes images as a video transport does."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av

_OPTIONS = {
    "libx264": {"tune": "zerolatency", "crf": "12", "sc_threshold": "0"},
    "libx265": {"tune": "zerolatency", "crf": "12", "x265-params": "log-level=none:scenecut=0"},
    "libvpx-vp9": {"deadline": "realtime", "lag-in-frames": "0", "crf": "10", "b": "0"},
    "libsvtav1": {"preset": "12", "crf": "10", "svtav1-params": "pred-struct=1:lp=1"},
}


def packets(images, codec="libx264", key_every=8, options=None):
    """The number of each image and its bytes, in the order sent."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = images[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.gop_size = "yuv420p", Fraction(1, 30), key_every
    encoder.framerate, encoder.options = Fraction(30), dict(options or _OPTIONS[codec])
    frames = [av.VideoFrame.from_ndarray(image, "bgr24") for image in images]
    for number, frame in enumerate(frames):
        frame.pts = number
    # As root, SVT-AV1 switches the thread that opens it to real-time scheduling, which its children would inherit.
    with ThreadPoolExecutor(1) as apart:
        apart.submit(encoder.open).result()
    return [(packet.pts, bytes(packet)) for frame in [*frames, None] for packet in encoder.encode(frame)]
