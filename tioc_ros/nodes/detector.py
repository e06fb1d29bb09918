"""The detector node: pictures in, stamped places on the court out."""

from rclpy.node import Node

from tioc_ros.nodes.diagnostics import Diagnostics
from tioc_ros.nodes.parameters import declare_settings
from tioc_ros.nodes.runner import Finished, run_node, steady_timer
from tioc_ros.nodes.wide_camera import WideCameraTopics
from tioc_ros.settings.camera import Court
from tioc_ros.settings.topics import Topics
from tioc_ros.settings.vision import Detector, Video

REPORT_EVERY_S = 1.0


class DetectorNode(Node):
    def __init__(self) -> None:
        super().__init__("detector")
        self._wide = WideCameraTopics(self, declare_settings(self, Video, Detector, Topics, from_model=[Court]))
        self._diagnostics = Diagnostics(self)
        steady_timer(self, REPORT_EVERY_S, self._report)
        self._wide.feed.start()

    def destroy_node(self) -> None:
        self._wide.feed.close()
        super().destroy_node()

    def _report(self) -> None:
        faults, figures = self._wide.report()
        self._diagnostics.report(faults, "Detecting.", figures)
        if self._wide.feed.has_ended:
            self.get_logger().info("The video has ended")
            raise Finished


def main() -> int:
    return run_node(DetectorNode)


if __name__ == "__main__":
    raise SystemExit(main())
