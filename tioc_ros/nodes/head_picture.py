"""The film node's second camera: the head's own picture, with its angles and the controller's mode."""

import time
from collections import deque
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import JointState

from tioc_ros.camera.director import Source
from tioc_ros.camera.policy import Mode
from tioc_ros.camera.world.recording import Frame
from tioc_ros.files.model import read_model
from tioc_ros.film.bumps import BumpWatch
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.head_feed import HeadFeed
from tioc_ros.film.mounting import Commands
from tioc_ros.film.studio import Pilot
from tioc_ros.film.switcher import Switcher
from tioc_ros.nodes.diagnostics import DIAGNOSTICS_TOPIC
from tioc_ros.nodes.messages import angles_from, angles_message, any_publisher, ros_time_s, stamp_s
from tioc_ros.nodes.ownership import correction_topic
from tioc_ros.settings.resolved import Settings
from tioc_ros.vision.feed import Feed
from tioc_ros.workflows.direct import without_head
from tioc_ros.workflows.pilots import SecondCameraPilot
from tioc_ros.workflows.run import make_policy


class HeadPicture:
    def __init__(self, node: Node, settings: Settings, model_path: Path, wide: Feed) -> None:
        self._node, self._model, self._joint = node, read_model(model_path), settings.topics.joint
        self.view_settings = without_head(self._model, settings)
        """The settings of the virtual view."""
        settings = self._model.resolve(settings)
        self.feed = HeadFeed(make_policy(self._model, settings).viewpoint, settings)
        self._corrections = node.create_publisher(JointState, correction_topic(node, settings.topics.head), 1)
        self.switcher = Switcher(self.feed, BumpWatch(settings.court, self._correct))
        self._detections: deque[Frame] = deque(maxlen=1000)
        wide.on_detection.append(lambda found, _: self._detections.append(found))
        self.pin(settings)
        node.create_subscription(JointState, settings.topics.head, self._on_angles, any_publisher(10))
        node.create_subscription(DiagnosticArray, DIAGNOSTICS_TOPIC, self._on_diagnostics, any_publisher(30))

    def pilot(self, camera: VirtualCamera, of_head: Commands) -> Pilot:
        return SecondCameraPilot(self._model, self._detections, camera, self.switcher, of_head)

    def pin(self, settings: Settings) -> None:
        """Keep one camera on air, if the settings ask for it. Few heads are wide enough to show the whole court."""
        by_framing = Source.WIDE if settings.control.framing == "court" else None
        self.switcher.pinned = by_framing if settings.film.camera == "auto" else Source(settings.film.camera)

    def _correct(self, right_deg: float, up_deg: float) -> None:
        self._corrections.publish(angles_message(ros_time_s(self._node), self._joint, right_deg, up_deg))

    def _on_angles(self, message: JointState) -> None:
        if "pan_deg" in (angles := angles_from(message, self._joint)):
            time_s = time.monotonic() - (ros_time_s(self._node) - stamp_s(message.header.stamp))
            self.feed.add_angles(time_s, angles["pan_deg"], angles.get("tilt_deg"), angles.get("fov_deg"))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        controller = f"{self._node.get_namespace().rstrip('/')}/controller"
        for pair in (pair for status in message.status if status.name == controller for pair in status.values):
            if pair.key == "mode":
                self.switcher.mode = Mode(pair.value)
