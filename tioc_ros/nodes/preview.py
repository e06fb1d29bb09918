"""A small copy of the wide camera's picture, from the one node that can hold that camera open."""

import time
from array import array

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size, jpeg_bytes
from tioc_ros.vision.wide_camera import WideFrame

PREVIEW_TOPIC = "preview"
PERIOD_S = 0.18
WIDTH_PX = 960


class Preview:
    """It costs nothing while nobody looks."""

    def __init__(self, node: Node) -> None:
        self._node, self._sent_s = node, 0.0
        self._publisher = node.create_publisher(CompressedImage, PREVIEW_TOPIC, 1)

    def offer(self, frame: WideFrame | Capture) -> None:
        is_due = time.monotonic() - self._sent_s >= PERIOD_S
        if not (isinstance(frame, WideFrame) and is_due and self._publisher.get_subscription_count()):
            return
        self._sent_s, (width_px, height_px) = time.monotonic(), frame.planes.size
        scale = min(1.0, WIDTH_PX / width_px)
        picture = frame.planes.picture(Size(round(scale * width_px), max(1, round(scale * height_px))))
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(CompressedImage(header=header, format="jpeg", data=array("B", jpeg_bytes(picture))))
