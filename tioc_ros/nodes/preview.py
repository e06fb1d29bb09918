"""A small copy of the wide camera's picture, from the one node that can hold that camera open."""

import time
from array import array

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from tioc_ros.video.picture import Picture, Size, jpeg_bytes, shrunk

PREVIEW_TOPIC = "preview"
PERIOD_S = 0.18
WIDTH_PX = 960


class Preview:
    """It costs nothing while nobody looks."""

    def __init__(self, node: Node) -> None:
        self._node, self._sent_s = node, 0.0
        self._publisher = node.create_publisher(CompressedImage, PREVIEW_TOPIC, 1)

    def offer(self, picture: Picture) -> None:
        if time.monotonic() - self._sent_s < PERIOD_S or not self._publisher.get_subscription_count():
            return
        self._sent_s, size = time.monotonic(), Size.of(picture)
        if size.width_px > WIDTH_PX:
            picture = shrunk(picture, Size(WIDTH_PX, max(1, round(size.height_px * WIDTH_PX / size.width_px))))
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(CompressedImage(header=header, format="jpeg", data=array("B", jpeg_bytes(picture))))
