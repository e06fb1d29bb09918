"""A simulated wide camera: the simulator's game, drawn and published as JPEG pictures."""

import time

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage

from tioc_ros.console.simulated import gym
from tioc_ros.nodes.messages import jpeg_message, ros_time_s
from tioc_ros.nodes.parameters import declare_settings
from tioc_ros.nodes.runner import run_node, steady_timer
from tioc_ros.settings.camera import Court
from tioc_ros.settings.vision import Video
from tioc_ros.video.picture import jpeg_bytes
from tioc_ros.vision.simulated_gym import LIVE_GAME_S, LIVE_RATE_HZ, LiveGame


class SimCamera(Node):
    def __init__(self) -> None:
        super().__init__("sim_camera")
        settings = declare_settings(self, Court, Video)
        self._game, self._frame = LiveGame(gym(settings.court), settings.court), 0
        # Drawing is costly, so the game is drawn once and then repeats.
        self._jpegs: dict[int, bytes] = {}
        self._pictures = self.create_publisher(CompressedImage, settings.video.compressed_topic, 1)
        steady_timer(self, 0.25 / LIVE_RATE_HZ, self._publish)

    def _publish(self) -> None:
        frame, late = divmod(time.monotonic() * LIVE_RATE_HZ, 1)
        if frame > self._frame and self._pictures.get_subscription_count():
            time_s = ros_time_s(self) - late / LIVE_RATE_HZ
            self._frame, index = int(frame), int(frame % (LIVE_GAME_S * LIVE_RATE_HZ))
            if index not in self._jpegs:
                self._jpegs[index] = jpeg_bytes(self._game.picture(index / LIVE_RATE_HZ), quality=85)
            self._pictures.publish(jpeg_message(time_s, self._jpegs[index]))


def main() -> int:
    return run_node(SimCamera)


if __name__ == "__main__":
    raise SystemExit(main())
