"""The keeper node: keeps the play that the rig sees in `keep.folder`, for `tioc train`."""

import time

from geometry_msgs.msg import PoseArray
from rclpy.node import Node

from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.nodes.diagnostics import Diagnostics
from tioc_ros.nodes.messages import any_publisher, ball_from, people_from, ros_time_s, stamp_s
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.runner import run_node, spin, steady_timer
from tioc_ros.settings.camera import Court
from tioc_ros.settings.recording import Keep
from tioc_ros.settings.topics import Topics
from tioc_ros.workflows.keep import SAVE_PERIOD_S, Keeper

QUEUE_DEPTH = 200
REPORT_PERIOD_S = 1.0


class KeeperNode(Node):
    def __init__(self) -> None:
        super().__init__("keeper")
        simulated = declare_argument(self, "simulated", False, "Mark the recordings as simulated play.")
        settings = declare_settings(self, Keep, Court, Topics)
        if not settings.keep.folder:
            raise InputError("set keep.folder to the folder for the recordings")
        self._keeper = Keeper(settings, simulated)
        self._diagnostics = Diagnostics(self)
        self.create_subscription(PoseArray, settings.topics.players, self._on_players, any_publisher(QUEUE_DEPTH))
        self.create_subscription(PoseArray, settings.topics.ball, self._on_ball, any_publisher(QUEUE_DEPTH))
        steady_timer(self, SAVE_PERIOD_S, self._save)
        steady_timer(self, REPORT_PERIOD_S, self._report)

    def keep(self) -> None:
        """Keep the play until a signal comes."""
        spin(self)
        self._save()

    def _on_players(self, message: PoseArray) -> None:
        self._add(Frame(stamp_s(message.header.stamp), people=people_from(message)))

    def _on_ball(self, message: PoseArray) -> None:
        self._add(Frame(stamp_s(message.header.stamp), ball=ball_from(message)))

    def _add(self, frame: Frame) -> None:
        self._keeper.add(frame, ros_time_s(self), time.monotonic())

    def _save(self) -> None:
        self._keeper.save(time.monotonic())

    def _report(self) -> None:
        self._diagnostics.report([self._keeper.fault], f"keeping the play in {self._keeper.folder}", {})


def main() -> int:
    return run_node(KeeperNode, KeeperNode.keep)


if __name__ == "__main__":
    raise SystemExit(main())
