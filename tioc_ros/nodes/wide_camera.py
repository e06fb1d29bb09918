"""The wide camera's topics, which the detector node and the film node share: pictures or boxes in, players out."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from tioc_ros.arrays import Floats
from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.faults import Code, Fault
from tioc_ros.files.points import read_points
from tioc_ros.nodes.ball_taps import take_taps
from tioc_ros.nodes.messages import any_publisher, ball_message, players_message, ros_time_s, stamp_or_now_s
from tioc_ros.nodes.preview import Preview
from tioc_ros.nodes.runner import steady_timer
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.vision import Detector
from tioc_ros.video.decoding import Capture
from tioc_ros.video.live import CaptureClock
from tioc_ros.video.messages import decoded_picture, raw_picture
from tioc_ros.vision.detection.network import COCO_BALL
from tioc_ros.vision.feed import Feed
from tioc_ros.workflows.study_ball import study_ball

MATCH_EVERY_S = 0.5


class WideCameraTopics:
    """Start and close its `feed`."""

    def __init__(self, node: Node, settings: Settings, films: bool = False) -> None:
        if not settings.video.points:
            raise InputError("set video.points to the file from tioc calibrate-court")
        points = read_points(Path(settings.video.points).expanduser())
        self._node, self.settings = node, points.resolve(settings)
        video, topics = settings.video, settings.topics
        self.feed = Feed(video.source, points, self.settings, sound=films and not settings.film.microphone)
        self.feed.on_capture.append(Preview(node).offer)
        self.feed.on_detection.append(self._on_detection)
        self._study = study_ball(self.feed, points, self.settings)
        if self._study:
            take_taps(node, self._study)
        self._players, self._ball = (node.create_publisher(PoseArray, one, 10) for one in (topics.players, topics.ball))
        self._clock, self._needs_pictures = CaptureClock(), films or not video.boxes_topic
        self._counted_s, self._published, self._people, self._age_s = time.monotonic(), 0, 0, 0.0
        if video.boxes_topic:
            if points.size is None:
                raise InputError(f"{points.name}: for boxes it needs picture_width_px and picture_height_px")
            node.create_subscription(_boxes_type(), video.boxes_topic, self._on_boxes, any_publisher(1))
        if self._needs_pictures and not video.source:
            _NewestPicture(node, Image, video.image_topic, self._on_picture)
            _NewestPicture(node, CompressedImage, video.compressed_topic, self._on_picture)

    def report(self) -> tuple[list[Fault], dict[str, object]]:
        """Return the faults, and the figures since the last report."""
        faults = self.feed.faults if self._needs_pictures else []
        if self.settings.video.boxes_topic and not self._published:
            faults.append(Code.NO_BOXES.fault(topic=self.settings.video.boxes_topic))
        figures = {
            "frames_per_s": f"{self._published / (time.monotonic() - self._counted_s):.1f}",
            "people": self._people,
            "age_s": f"{self._age_s:.3f}",
            "skipped_frames": self.feed.skipped,
        }
        if self._study:
            figures |= {"ball_study": self._study.stage.value, "ball_taps": len(self._study.taps)}
        self._counted_s, self._published = time.monotonic(), 0
        return faults, figures

    def _on_picture(self, message: Any) -> None:
        arrived_s, sent_s = time.monotonic(), stamp_or_now_s(self._node, message)
        try:
            if isinstance(message, Image):
                picture = raw_picture(message.data, message.encoding, message.width, message.height, message.step)
            else:
                picture = decoded_picture(message.data)
        except InputError as error:
            return self.feed.refuse(error)
        return self.feed.put(Capture.of(self._clock.captured_s(sent_s, arrived_s), picture, sent_s))

    def _on_boxes(self, message: Any) -> None:
        assert self.feed.camera
        people, balls = boxes_from(message, self.settings.detector)
        self._publish(self.feed.camera.from_boxes(people, balls, stamp_or_now_s(self._node, message)))

    def _on_detection(self, frame: Frame, capture: Capture) -> None:
        # The feed keeps steady time, so that setting the system's clock does not upset it.
        time_s = capture.stamp_s or ros_time_s(self._node) - (time.monotonic() - capture.time_s)
        self._publish(frame._replace(time_s=time_s))

    def _publish(self, frame: Frame) -> None:
        assert frame.people is not None and frame.ball is not None
        # The ball goes first, so that whoever acts on the players has the whole frame.
        self._ball.publish(ball_message(frame.time_s, frame.ball))
        self._players.publish(players_message(frame.time_s, frame.people))
        self._published, self._people = self._published + 1, len(frame.people)
        self._age_s = ros_time_s(self._node) - frame.time_s


def _boxes_type() -> Any:
    try:
        from vision_msgs.msg import Detection2DArray
    except ImportError as error:
        raise InputError("video.boxes_topic needs vision_msgs: apt install ros-jazzy-vision-msgs") from error
    return Detection2DArray


class _NewestPicture:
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
