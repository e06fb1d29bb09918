"""The detector node: pictures in, stamped places on the court out."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.files.points import read_points
from tioc_ros.nodes.messages import (
    DIAGNOSTICS_TOPIC,
    any_publisher,
    ball_message,
    diagnostics_message,
    players_message,
    ros_time_s,
    stamp_s,
)
from tioc_ros.nodes.parameters import declare_settings
from tioc_ros.nodes.preview import Preview
from tioc_ros.nodes.runner import Finished, run_node, steady_timer
from tioc_ros.settings.camera import Court
from tioc_ros.settings.topics import Topics
from tioc_ros.settings.vision import Detector, Video
from tioc_ros.video.live import LiveSource
from tioc_ros.video.messages import decoded_picture, raw_picture
from tioc_ros.video.picture import Picture, Size
from tioc_ros.vision.detection.network import COCO_BALL
from tioc_ros.vision.detection.pipeline import Pipeline

REPORT_EVERY_S = 1.0
MATCH_EVERY_S = 0.5


class NewestPicture:
    """A subscription with a queue of one, which is reliable whenever all its publishers are.

    Best effort would hear anyone, but loses most large pictures, as one lost fragment loses the whole.
    """

    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._arguments = node, (kind, topic, callback)
        self._subscription = node.create_subscription(kind, topic, callback, any_publisher(1))
        steady_timer(node, MATCH_EVERY_S, self._match)

    def _match(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        wanted = QoSProfile(depth=1) if offered == {ReliabilityPolicy.RELIABLE} else any_publisher(1)
        if offered and wanted.reliability != self._subscription.qos_profile.reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._node.create_subscription(*self._arguments, wanted)


class DetectorNode(Node):
    def __init__(self) -> None:
        super().__init__("detector")
        self._source: LiveSource | None = None
        settings = declare_settings(self, Video, Detector, Topics, from_model=[Court])
        video, self._detector_settings = settings.video, settings.detector
        if not video.points:
            raise InputError("set video.points to the file from tioc calibrate-court")
        self._points = read_points(Path(video.points).expanduser())
        self._court = self._points.resolve(settings).court
        self._pipeline = self._make_pipeline(self._points.size) if self._points.size else None
        self._players = self.create_publisher(PoseArray, settings.topics.players, 10)
        self._ball = self.create_publisher(PoseArray, settings.topics.ball, 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, DIAGNOSTICS_TOPIC, 10)
        self._preview = Preview(self)
        self._published, self._people, self._age_s, self._fault = 0, 0, 0.0, ""
        if video.source:
            self._open(video.source)
        elif video.boxes_topic:
            self._subscribe_to_boxes(video.boxes_topic)
        else:
            NewestPicture(self, Image, video.image_topic, self._on_picture)
            NewestPicture(self, CompressedImage, video.compressed_topic, self._on_picture)
        steady_timer(self, REPORT_EVERY_S, self._report)

    def destroy_node(self) -> None:
        if self._source:
            self._source.close()
        super().destroy_node()

    def _make_pipeline(self, size: Size) -> Pipeline:
        return Pipeline(self._points, size, self._court, self._detector_settings)

    def _open(self, source: str) -> None:
        self._source = LiveSource(source, self.create_guard_condition(self._on_frame).trigger, self._points.size)
        if (first := self._source.first_picture()) is not None:
            self._pipeline_for(Size.of(first))
        self._source.start()

    def _subscribe_to_boxes(self, topic: str) -> None:
        try:
            from vision_msgs.msg import Detection2DArray
        except ImportError as error:
            raise InputError("video.boxes_topic needs vision_msgs: apt install ros-jazzy-vision-msgs") from error
        if self._pipeline is None:
            raise InputError(f"{self._points.name}: for boxes it needs picture_width_px and picture_height_px")
        self.create_subscription(Detection2DArray, topic, self._on_boxes, any_publisher(1))

    def _on_frame(self) -> None:
        if self._source and (newest := self._source.take()):
            self._preview.offer(newest.picture)
            # The detector keeps steady time, so that setting the system's clock does not upset it.
            frame = self._pipeline_for(Size.of(newest.picture)).detect(newest.picture, newest.time_s)
            self._publish(frame, ros_time_s(self) - (time.monotonic() - newest.time_s))

    def _on_picture(self, message: Any) -> None:
        time_s = self._captured_s(message)
        try:
            picture = picture_from(message)
            self._preview.offer(picture)
            pipeline = self._pipeline_for(Size.of(picture))
        except InputError as error:
            self._fault = str(error)
            self.get_logger().error(self._fault, throttle_duration_sec=10.0)
            return
        self._publish(pipeline.detect(picture, time_s), time_s)

    def _on_boxes(self, message: Any) -> None:
        assert self._pipeline is not None
        time_s = self._captured_s(message)
        self._publish(self._pipeline.from_boxes(*boxes_from(message, self._detector_settings), time_s), time_s)

    def _captured_s(self, message: Any) -> float:
        return stamp_s(message.header.stamp) or ros_time_s(self)

    def _pipeline_for(self, size: Size) -> Pipeline:
        if self._pipeline is None or (size != self._pipeline.view.size and self._points.size):
            self._pipeline = self._make_pipeline(size)
        if size != self._pipeline.view.size:
            raise InputError(f"the pictures changed from {self._pipeline.view.size} to {size}; the points fit only one")
        return self._pipeline

    def _publish(self, frame: Frame | None, time_s: float) -> None:
        assert self._pipeline is not None
        if frame is None or frame.people is None or frame.ball is None:
            self._fault = self._pipeline.fault
            return
        # The ball goes first, so that whoever acts on the players has the whole frame.
        self._ball.publish(ball_message(time_s, frame.ball))
        self._players.publish(players_message(time_s, frame.people))
        self._published, self._people, self._age_s = self._published + 1, len(frame.people), ros_time_s(self) - time_s

    def _report(self) -> None:
        values = {
            "frames_per_s": self._published / REPORT_EVERY_S,
            "people": self._people,
            "age_s": f"{self._age_s:.3f}",
        }
        if self._source:
            values["skipped_frames"] = self._source.skipped
        warning = self._fault or "; ".join(self._pipeline.notices if self._pipeline and self._published else ())
        level = DiagnosticStatus.WARN if warning else DiagnosticStatus.OK
        summary = warning or ("detecting" if self._published else "no pictures are coming")
        level = level if self._published else DiagnosticStatus.ERROR
        self._diagnostics.publish(diagnostics_message(self, level, summary, values))
        self._published, self._fault = 0, ""
        if self._source and self._source.ended:
            self.get_logger().info(f"{self._source.name}: the video has ended")
            raise Finished


def picture_from(message: Any) -> Picture:
    """Unpack an Image or a CompressedImage."""
    if isinstance(message, Image):
        return raw_picture(message.data, message.encoding, message.width, message.height, message.step)
    return decoded_picture(message.data)


def boxes_from(message: Any, settings: Detector) -> tuple[Floats, Floats]:
    """Return the (boxes, 5) of a Detection2DArray's people and balls. A box with no class is taken for a person."""
    ball_class = COCO_BALL if settings.ball_class is None else settings.ball_class
    people = _boxes(message, ("person", str(settings.person_class or 0)), 1.0, settings.min_score)
    return people, _boxes(message, ("ball", "sports ball", "sports_ball", str(ball_class)), -1.0, settings.min_score)


def _boxes(message: Any, names: tuple[str, ...], unnamed_score: float, min_score: float) -> Floats:
    boxes = []
    for detection in message.detections:
        guesses = [result.hypothesis for result in detection.results]
        score = max((one.score for one in guesses if one.class_id.lower() in names), default=-1.0)
        if (score := score if guesses else unnamed_score) >= min_score:
            box = detection.bbox
            boxes.append((box.center.position.x, box.center.position.y, box.size_x, box.size_y, score))
    return np.array(boxes, np.float64).reshape(-1, 5)


def main() -> int:
    return run_node(DetectorNode)


if __name__ == "__main__":
    raise SystemExit(main())
