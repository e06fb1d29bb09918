"""A small copy of the wide camera's picture or of the film, from the one node that has it."""

import time
from collections.abc import Callable

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage

from tioc_ros.nodes.messages import jpeg_message, ros_time_s
from tioc_ros.video.decoding import Capture
from tioc_ros.video.picture import Size, jpeg_bytes
from tioc_ros.video.planes import Planes
from tioc_ros.vision.wide_camera import WideFrame

PREVIEW_TOPIC, FILM_PREVIEW_TOPIC = "preview", "film/preview"
PERIOD_S = 0.18


class Preview:
    """Publishes about five JPEGs a second, and encodes none while nobody subscribes."""

    def __init__(self, node: Node, topic: str = PREVIEW_TOPIC, width_px: int = 960) -> None:
        self._node, self._width_px, self._sent_s = node, width_px, 0.0
        self._publisher = node.create_publisher(CompressedImage, topic, 1)

    def offer(self, frame: WideFrame | Capture) -> None:
        if isinstance(frame, WideFrame):
            self.show(lambda: frame.planes)

    def show(self, make: Callable[[], Planes]) -> None:
        if time.monotonic() - self._sent_s < PERIOD_S or not self._publisher.get_subscription_count():
            return
        self._sent_s, (width_px, height_px) = time.monotonic(), (planes := make()).size
        scale = min(1.0, self._width_px / width_px)
        picture = planes.picture(Size(round(scale * width_px), max(1, round(scale * height_px))))
        self._publisher.publish(jpeg_message(ros_time_s(self._node), jpeg_bytes(picture)))
