"""The film node: a detector and a head in one. It publishes what it sees, and films where the controller points it."""

import time
from pathlib import Path
from threading import Event, Thread
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_srvs.srv import Trigger

from tioc_ros.camera.world.recording import Frame
from tioc_ros.errors import InputError
from tioc_ros.files.bag.fields import TILT_JOINT, ZOOM_JOINT
from tioc_ros.files.points import read_points
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.mounting import Commands
from tioc_ros.nodes import messages
from tioc_ros.nodes.detector import NewestPicture, picture_from
from tioc_ros.nodes.messages import joint_from, ros_time_s, stamp_s
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.preview import Preview
from tioc_ros.nodes.runner import Finished, run_node, steady_timer
from tioc_ros.settings.axes import Tilt, Zoom
from tioc_ros.settings.camera import Control, Court, Limits, Mount
from tioc_ros.settings.film import Film
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics
from tioc_ros.settings.vision import Detector, Video
from tioc_ros.video.decoding import Capture
from tioc_ros.video.live import CaptureClock, host_of
from tioc_ros.video.planes import Converter
from tioc_ros.video.streaming import StreamOutput
from tioc_ros.workflows.film import LiveFilm

REPORT_EVERY_S = 1.0
# Pictures wait this much longer than the look-ahead, for their commands to arrive.
COMMAND_TRAVEL_S = 0.1
COMMANDS_STALE_S = 2.0
_OUTPUTS = ("film.file", "film.stream")


class FilmNode(Node):
    """Pictures are worked on in a thread of their own, so that no command waits behind one."""

    def __init__(self) -> None:
        super().__init__("film")
        autostart = declare_argument(self, "autostart", True, "Start the film without being asked.")
        unset = [Court, Limits, Control, Tilt, Zoom]
        settings = declare_settings(
            self, Film, Video, Detector, Mount, Topics, from_model=unset, on_change=self._change
        )
        if not settings.video.points:
            raise InputError("set video.points to the file from tioc calibrate-court")
        self._settings, video, topics = settings, settings.video, settings.topics
        self._players, self._ball = (self.create_publisher(PoseArray, one, 10) for one in (topics.players, topics.ball))
        self._shot = self.create_publisher(JointState, "~/shot", 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, messages.DIAGNOSTICS_TOPIC, 10)
        self._preview, self._clock_of_topics, self._converter = Preview(self), CaptureClock(), Converter()
        self._people, self._skipped, self._commanded_s, self._fault, self._ended_by = 0, 0, 0.0, "", ""
        points = read_points(Path(video.points).expanduser())
        self._film = LiveFilm(video.source, points, points.resolve(settings), self._pilot)
        if autostart and (settings.film.file or settings.film.stream):
            self._start()
        if not video.source:
            NewestPicture(self, Image, video.image_topic, self._on_picture)
            NewestPicture(self, CompressedImage, video.compressed_topic, self._on_picture)
        self.create_subscription(JointState, topics.command, self._on_command, messages.any_publisher(100))
        self.create_service(Trigger, "~/start", self._on_start)
        self.create_service(Trigger, "~/stop", self._on_stop)
        steady_timer(self, REPORT_EVERY_S, self._report)
        self._closing, self._worker = Event(), Thread(target=self._work, daemon=True)
        self._film.open()
        self._worker.start()

    def destroy_node(self) -> None:
        self._closing.set()
        self._worker.join()
        self._film.close()
        super().destroy_node()

    def advance(self, time_s: float, frame: Frame | None) -> None:
        """As the camera's pilot, pass on what it has detected. The controller answers with commands."""
        camera, ahead_s = self._film.camera, ros_time_s(self) - time.monotonic()
        if camera is None:
            return
        if not self._film.backlog.is_silent:
            self._preview.offer(camera.picture)
        if frame is not None and frame.people is not None:
            if frame.ball is not None:
                self._ball.publish(messages.ball_message(time_s + ahead_s, frame.ball))
            self._players.publish(messages.players_message(time_s + ahead_s, frame.people))
            self._people = len(frame.people)
            if camera.pose_deg is not None:
                pan_deg, tilt_deg, fov_deg = camera.pose_deg
                shot_s, joint = time_s + ahead_s - self.hold_s, self._settings.topics.joint
                self._shot.publish(
                    messages.joint_message(shot_s, joint, pan_deg, tilt=(tilt_deg, None), zoom=(fov_deg, None))
                )

    def _pilot(self, camera: VirtualCamera) -> "FilmNode":
        # The commands are read by the controller's settings, which may be a real head's.
        settings = self._settings.with_defaults(camera.settings.court.as_overrides())
        self.commands = Commands(camera.head, settings)
        self.hold_s = settings.control.look_ahead_s + COMMAND_TRAVEL_S
        return self

    def _work(self) -> None:
        while not (self._closing.is_set() or self._film.has_ended):
            try:
                self._film.step()
            except InputError as error:
                self._complain(error)
                if any(output.has_failed for output in self._film.outputs) and not self._settings.film.stream:
                    self._ended_by = str(error)
                    self._film.close_outputs()

    def _complain(self, error: InputError) -> None:
        self._fault = str(error)
        self.get_logger().error(self._fault, throttle_duration_sec=10.0)

    def _change(self, settings: Settings) -> bool:
        changed = {name for name, value in settings.given.items() if value != self._settings.given.get(name)}
        if taken := changed <= set(_OUTPUTS) and not self._film.is_filming:
            self._settings = settings
        return taken

    def _on_picture(self, message: Any) -> None:
        arrived_s = time.monotonic()
        try:
            picture = picture_from(message)
            time_s = self._clock_of_topics.captured_s(stamp_s(message.header.stamp), arrived_s)
            self._film.backlog.put(Capture(time_s, self._converter.frame_of(picture)))
        except InputError as error:
            self._complain(error)

    def _on_command(self, message: JointState) -> None:
        pan, tilt, zoom = (joint_from(message, name) for name in (self._settings.topics.joint, TILT_JOINT, ZOOM_JOINT))
        if pan and self._film.camera:
            self._commanded_s, age_s = time.monotonic(), ros_time_s(self) - stamp_s(message.header.stamp)
            self.commands.add(self._commanded_s - (age_s if abs(age_s) < COMMANDS_STALE_S else 0), pan[0], tilt, zoom)

    def _start(self) -> None:
        film = self._settings.film
        if not (film.file or film.stream):
            raise InputError("set film.file or film.stream first")
        self._film.start(Path(film.file).expanduser() if film.file else None, film.stream)
        self._ended_by = ""

    def _on_start(self, request: Trigger.Request, response: Trigger.Response) -> Any:
        try:
            if not self._film.is_filming:
                self._start()
        except (InputError, OSError) as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True, message=self._doing())

    def _on_stop(self, request: Trigger.Request, response: Trigger.Response) -> Any:
        self._film.stop()
        self._ended_by = ""
        return Trigger.Response(success=True, message=self._doing())

    def _doing(self) -> str:
        targets = filter(None, [self._film.path.name if self._film.path else "", host_of(self._settings.film.stream)])
        return f"Filming to {' and '.join(targets)}." if self._film.is_filming else "Not filming."

    def _health(self) -> tuple[bytes, str]:
        film, camera = self._film, self._film.camera
        if error := self._fault or self._ended_by:
            return DiagnosticStatus.ERROR, error
        if camera is None or film.backlog.is_silent:
            return DiagnosticStatus.ERROR, "No pictures are coming; check the wide camera."
        warnings = [*(output.fault for output in film.outputs), camera.pipeline.fault]
        if film.backlog.skipped > self._skipped:
            warnings.append("the computer is too slow, and skips pictures; lower film.height_px")
        if time.monotonic() - self._commanded_s > COMMANDS_STALE_S:
            warnings.append("no commands are coming; check the controller")
        if warning := next(filter(None, warnings + camera.pipeline.notices), ""):
            return DiagnosticStatus.WARN, f"{warning[0].upper()}{warning[1:]}."
        return DiagnosticStatus.OK, self._doing()

    def _report(self) -> None:
        film = self._film
        values = {
            "filming": film.is_filming,
            "file": film.path or "",
            "stream": host_of(self._settings.film.stream),
            "streaming": any(isinstance(output, StreamOutput) and not output.fault for output in film.outputs),
            "filmed_s": f"{film.filmed_s:.1f}",
            "people": self._people,
            "skipped_frames": film.backlog.skipped,
        }
        self._diagnostics.publish(messages.diagnostics_message(self, *self._health(), values))
        self._fault, self._skipped = "", film.backlog.skipped
        if not self._worker.is_alive():
            if not film.has_ended:
                raise RuntimeError("the film's thread has failed; it says why above")
            self.get_logger().info("The video has ended")
            raise Finished


def main() -> int:
    return run_node(FilmNode)


if __name__ == "__main__":
    raise SystemExit(main())
