"""The real node over DDS. The test plays perception's part, to decide what arrives and in which order."""

import numpy as np
from fastobj_predictor.msg import Predictions
from sensor_msgs.msg import Image

from fastobj_predictor import Frame, Pipeline
from fastobj_predictor.benchmarks.ros.feed import Feed
from fastobj_predictor.benchmarks.ros.rig import START_S
from fastobj_predictor.imagery.painter import Painter
from fastobj_predictor.io import wire
from fastobj_predictor.io.encodings import Decoder, stamp_ns

NODE = "future_frames_node"


def test_each_image_gives_the_librarys_future_frame_whatever_order_its_predictions_come_in(rig, clip):
    pipeline, painter, feed = Pipeline(), Painter(), Feed(rig)
    images, predictions = rig.listen("future_image", Image), rig.node.create_publisher(Predictions, "predictions", 10)
    rig.start(NODE, lookahead=0.2, skip_late=False)
    rig.wait(lambda: predictions.get_subscription_count() > 1, "the node", START_S)
    rig.wait(lambda: rig.node.count_subscribers("image"), "its camera input", START_S)
    assert not rig.set_parameters(NODE, lookahead=-1.0).successful
    assert rig.set_parameters(NODE, sharp=True).successful

    frames, wanted = [frame for frame, _ in clip[:20]], []
    for index, frame in enumerate(frames):
        skipped = index % 5 == 3
        if not skipped:
            result = pipeline.process(frame)
        sends = [lambda frame=frame: feed.send(frame.image, frame.stamp_ns)]
        data = wire.pack_predictions(wire.Header(frame.stamp_ns, "camera"), result, False)
        sends += [] if skipped else [lambda data=data: predictions.publish(data)]
        for send in sends[:: 1 if index % 2 else -1]:
            send()
            rig.pause(0.1 if skipped else 0.01)
        painter.see(frame, result)
        wanted.append(painter.future(0.2, sharp=True))
        rig.wait(lambda: len(images) >= len(wanted) - (len(wanted) % 5 == 4), "a future frame")
    assert [stamp_ns(image.header.stamp) for image in images] == [frame.stamp_ns + 2 * 10**8 for frame in frames]
    assert {image.header.frame_id for image in images} == {"camera"}
    assert max(np.abs(Decoder().decode(a) - b.astype(int)).max() for a, b in zip(images, wanted)) <= 1
    assert any((image != frame.image).any() for image, frame in zip(wanted, frames))

    camera = rig.node.create_timer(0.02, lambda: feed.send(frames[0].image[:16, :16], 10**12))
    rig.status(NODE, lambda status: "is perception_node running" in status.message)
    assert len(images) == len(frames)

    # The same node, with 16 images waiting, meets a camera that has no stamps, changes size and sends rubbish.
    rig.node.destroy_timer(camera)
    blank = np.zeros((16, 16), np.uint8)
    answer = wire.pack_predictions(wire.Header(0, "camera"), Pipeline().process(Frame(blank, 0)), False)
    for _ in range(12):
        feed.send(blank, 0)
        rig.pause(0.01)
    for _ in range(2):
        predictions.publish(answer)
        rig.meet(NODE)
    for shade, size in enumerate([(16, 16), (48, 64), (48, 64, 3), (32, 16, 3)], 100):
        feed.send_message(Image(height=480, width=640, step=1920, encoding="bgr8"))
        feed.send(np.full(size, shade, np.uint8), 0)
        rig.meet(NODE)
        predictions.publish(answer)
        rig.wait(lambda shade=shade: images[-1].data[0] == shade, "the newest image")
        assert (images[-1].height, images[-1].width) == size[:2]
    counts = rig.counts(NODE)
    assert (counts["rejected"], counts.get("failed")) == ("4", None)
