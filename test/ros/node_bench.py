"""One real perception node over DDS, which must live through all the tests of a file."""

import numpy as np
from fastobj_predictor.msg import Predictions, TrackedObjects
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger

from fastobj_predictor.benchmarks.ros.feed import FRAME_ID, Feed
from fastobj_predictor.io.wire import Header
from fastobj_predictor.ros import messages

NODE = "perception_node"
EPOCH_NS = 1_700_000_000_123_456_789
DEFAULTS = {"ball": "", "object_radius": 0.0, "plane": "", "horizon": 0.5, "rectified": False, "venue": ""}
DEFAULTS |= {"stamp_offset": 0.0, "readout": 0.0}


class Bench:
    def __init__(self, rig):
        self.rig, self.process, self.feed = rig, rig.start(NODE), Feed(rig)
        self.objects = rig.listen("objects", TrackedObjects)
        self.predictions = rig.listen("predictions", Predictions)
        self.infos = rig.node.create_publisher(CameraInfo, "camera_info", 1)

    def afresh(self):
        self.feed.connect()
        assert self.rig.call(f"{NODE}/forget_venue", Trigger).success
        self.objects.clear()
        self.predictions.clear()

    def send(self, message):
        """Its `objects`."""
        self.objects.clear()
        self.feed.send_message(message)
        for heard in (self.objects, self.predictions):
            self.rig.wait(lambda heard=heard: heard and heard[-1].header == message.header, "an answer")
        return self.objects[-1]

    def play(self, clip, change=lambda message, image: None):
        answers = []
        for frame, _ in clip:
            message = messages.image_message(Header(EPOCH_NS + frame.stamp_ns, FRAME_ID), frame.image)
            change(message, frame.image)
            answers.append(self.send(message))
        return answers

    def calibrate(self, info, **settings):
        self.infos.publish(info)
        assert self.rig.set_parameters(NODE, **settings).successful

    def says(self, words):
        return self.rig.status(NODE, lambda status: words in status.message)


def detections(answers):
    return np.array([(i, found.x, found.y) for i, answer in enumerate(answers) for found in answer.objects])
