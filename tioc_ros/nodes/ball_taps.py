"""The topics by which a person shows the ball to the node that searches the pictures."""

from geometry_msgs.msg import Point
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage

from tioc_ros.nodes.messages import jpeg_message, ros_time_s
from tioc_ros.video.picture import jpeg_bytes
from tioc_ros.workflows.study_ball import BallStudy

BALL_PICTURE_TOPIC, BALL_TAP_TOPIC = "ball/picture", "ball/tap"


def take_taps(node: Node, study: BallStudy) -> None:
    """Each tap, on the picture or off it, is answered with the next picture to tap."""
    pictures = node.create_publisher(CompressedImage, BALL_PICTURE_TOPIC, 1)

    def on_tap(tap: Point) -> None:
        study.tap(tap.x, tap.y)
        if (picture := study.hold()) is not None:
            pictures.publish(jpeg_message(ros_time_s(node), jpeg_bytes(picture, 85)))

    node.create_subscription(Point, BALL_TAP_TOPIC, on_tap, 10)
