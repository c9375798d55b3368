"""The messages of one image topic as the frames of one camera. Bags and nodes share it."""

import re
from collections import deque
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from fastobj_predictor.errors import InputError
from fastobj_predictor.frame import Frame
from fastobj_predictor.io.encodings import Decoder, stamp_ns
from fastobj_predictor.io.wire import Header
from fastobj_predictor.support.arrays import Array, Image

# Message types by name, since several packages define an FFMPEGPacket, and what image_transport adds to their topics.
TRANSPORTS = {"Image": "", "CompressedImage": "/compressed", "FFMPEGPacket": "/ffmpeg", "CompressedVideo": "/foxglove"}
# FFmpeg's decoder, by what a message calls the codec or its encoder: "h264", "hevc_nvenc", "libx265;yuv420p;bgr8".
_DECODERS = {"h264": r"[hx]\.?264|avc", "hevc": r"[hx]\.?265|hevc", "libdav1d": "av1", "vp9": "vp9", "vp8": "vp8|vpx"}
_REMEMBERED = 64  # images: a camera that comes back within so many shares the topic
_GONE = 16  # images of others in a row, after which a camera has left a shared topic
_INFRARED = re.compile(r"(?<![a-z])(n?ir|infra|infrared|thermal|amplitude|intensity|mono)(?![a-z])")
_DEPTH = re.compile(r"depth|disparity|(?<![a-z])(range|distance)(?![a-z])")


def is_image_type(kind: str) -> bool:
    """Whether a type such as sensor_msgs/msg/Image can be read."""
    name = kind.rpartition("/")[2]
    return name in TRANSPORTS and (kind.startswith("sensor_msgs/") or not name.endswith("Image"))


def base_topic(topic: str) -> str:
    """Without its transport."""
    return next((topic.removesuffix(end) for end in TRANSPORTS.values() if end and topic.endswith(end)), topic)


def stream_kind(topic: str) -> str:
    """What a topic's name says that it carries: "depth", "infrared" or "". Its last word on that counts."""
    for part in reversed(topic.lower().split("/")):
        if _INFRARED.search(part):
            return "infrared"
        if _DEPTH.search(part) and "cam" not in part:  # a depth camera has other streams too
            return "depth"
        if "color" in part or "rgb" in part:
            break
    return ""


def header_of(message: Any) -> Header:
    """Foxglove's messages have a header's fields, but no header."""
    if hasattr(message, "header"):
        return Header(stamp_ns(message.header.stamp), message.header.frame_id)
    return Header(stamp_ns(message.timestamp), message.frame_id)


class ZeroStamps:
    """Tells a camera that does not stamp its images from a clock that starts at zero."""

    def __init__(self, begun: bool = False) -> None:
        """`begun` says that the topic's stamps are known to be zero from the first one on."""
        self._was_zero = begun

    def unstamped(self, stamp_ns: int) -> bool:
        """Whether the next stamp stays at zero: one zero is only the start of a simulated clock."""
        stays, self._was_zero = self._was_zero and not stamp_ns, not stamp_ns
        return stays


class OtherCameraError(InputError):
    """An image is left out because its topic has a camera already."""


class Arrival(NamedTuple):
    """An image that is converted only if it is wanted."""

    header: Header
    stamp_ns: int  # the header's, or what stands in for it
    image: Callable[[], Image]

    def frame(self, pose: Array | None = None) -> Frame:
        """Raises InputError if there is no usable image."""
        return Frame(self.image(), self.stamp_ns, self.header.frame_id, pose)


class ImageTopic:
    """Takes every message, since a video's packets depend on each other. `warn` takes a kind of problem and a text."""

    def __init__(self, topic: str, warn: Callable[[str, str], None], unstamped: bool = False) -> None:
        self.topic, self._warn, self._kind = topic, warn, stream_kind(topic)
        self.recent: deque[str] = deque(maxlen=_REMEMBERED)
        """The `frame_id` of each of the last images."""
        self.followed: str | None = None
        self._left: str | None = None
        self._decoder, self._stamps = Decoder(), ZeroStamps(unstamped)
        self._videos: dict[str, Any] = {}  # a PacketDecoder for each frame_id

    def receive(self, header: Header, arrived_ns: int, message: Any) -> list[Arrival]:
        """The images that a message completes: its own, unless a video holds that back."""
        stamp_ns = header.stamp_ns
        if self._stamps.unstamped(stamp_ns):
            stamp_ns = arrived_ns
            self._warn("unstamped", "image stamps are all zero: using the time of arrival, which is less exact")
        try:
            self._follow(header.frame_id)
            label = message.format if hasattr(message, "format") else message.encoding
            codec = next((name for name, spellings in _DECODERS.items() if re.search(spellings, label.lower())), None)
            if codec and not hasattr(message, "step"):
                decoded = self._video(header.frame_id, codec).decode(message.data, stamp_ns, (header, stamp_ns))
                return [Arrival._make((*tag, image)) for tag, image in decoded]
        except InputError as error:
            return [Arrival(header, stamp_ns, partial(_refuse, error))]
        return [Arrival(header, stamp_ns, partial(self._still, message, label))]

    def interrupt(self) -> None:
        """Messages were lost."""
        for video in self._videos.values():
            video.interrupt()

    def flush(self) -> list[Arrival]:
        """What a video still holds back at its end."""
        return [Arrival._make((*tag, image)) for video in self._videos.values() for tag, image in video.flush()]

    def _still(self, message: Any, label: str) -> Image:
        if self._kind == "depth" and label.startswith("mono16"):  # as RealSense's recorder calls it
            raise InputError("it is a depth image: use the camera's colour or mono topic")
        if not label.startswith("16UC1") or "compressedDepth" in label or self._kind == "depth":
            return self._decoder.decode(message)
        image = self._decoder.decode(message, brightness=True)
        if not self._kind:
            if _has_holes(image):
                raise InputError("16UC1 with holes is a depth image: use the camera's colour or mono topic")
            self._warn("16UC1", f"{self.topic} is 16UC1 without holes: taking it for brightness, not depth")
            self._kind = "infrared"
        return image

    def _video(self, frame_id: str, name: str) -> Any:
        if frame_id not in self._videos or self._videos[frame_id].name != name:
            if not find_spec("av"):
                raise InputError("decoding video packets needs PyAV: pip install av")
            from fastobj_predictor.io.packets import PacketDecoder

            self._videos = {kept: video for kept, video in self._videos.items() if kept == self._left}
            self._videos[frame_id] = PacketDecoder(name)
        return self._videos[frame_id]

    def _follow(self, frame_id: str) -> None:
        """Go over to a new frame_id at once, and back for good if the old one turns out to be still there."""
        followed, known = self.followed, frame_id in self.recent
        self.recent.append(frame_id)
        if followed is None or frame_id == followed:
            self.followed = frame_id
        elif known and frame_id == self._left:
            self.followed, self._left = frame_id, None
        elif known and followed in list(self.recent)[-_GONE:]:
            text = f"two cameras share {self.topic}: following {followed!r} and leaving out {frame_id!r}"
            self._warn("cameras", f"{text}; give each a topic of its own")
            raise OtherCameraError(f"the image is from another camera, {frame_id!r}")
        else:
            self.followed, self._left = frame_id, None if known else followed
            self._decoder = Decoder()
            self._warn("frame_id", f"frame_id on {self.topic} changed from {followed!r} to {frame_id!r}: tracks end")


def _refuse(error: InputError) -> Image:
    raise error


def _has_holes(image: Image) -> bool:
    """Depth is 0 where it is unknown, and nothing is nearly that close. Brightness fades into its black."""
    zeros = int((image == 0).sum())
    return zeros > image.size // 1000 and zeros > 20 * int(((image > 0) & (image < 4)).sum())
