"""A simulated wide camera: the simulator's game, drawn and published as JPEG pictures."""

import itertools
from array import array

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from tioc_ros.camera.simulator.game import simulate_play
from tioc_ros.console.simulated import gym
from tioc_ros.nodes.parameters import declare_settings
from tioc_ros.nodes.runner import run_node, steady_timer
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Video
from tioc_ros.video.picture import jpeg_bytes

RATE_HZ = 10.0
GAME_S = 120.0


class SimCamera(Node):
    def __init__(self) -> None:
        super().__init__("sim_camera")
        settings = declare_settings(self, Court, Video)
        frames = gym(settings.court).frames(simulate_play(0, GAME_S, RATE_HZ, settings.court))
        # Drawing is costly, so the game is drawn once and then repeats.
        self._jpegs = itertools.cycle(array("B", jpeg_bytes(frame.picture, quality=85)) for frame in frames)
        self._pictures = self.create_publisher(CompressedImage, settings.video.compressed_topic, 1)
        steady_timer(self, 1 / RATE_HZ, self._publish)

    def _publish(self) -> None:
        if self._pictures.get_subscription_count():
            header = Header(stamp=self.get_clock().now().to_msg())
            self._pictures.publish(CompressedImage(header=header, format="jpeg", data=next(self._jpegs)))


def main() -> int:
    return run_node(SimCamera)


if __name__ == "__main__":
    raise SystemExit(main())
