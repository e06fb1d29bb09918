"""The film node: a detector and a head in one. It publishes what it sees, and films where the controller points it."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.bag.fields import TILT_JOINT, ZOOM_JOINT
from tioc_ros.film.camera import VirtualCamera
from tioc_ros.film.mounting import Commands
from tioc_ros.film.studio import Pilot
from tioc_ros.nodes import messages
from tioc_ros.nodes.diagnostics import Diagnostics
from tioc_ros.nodes.head_picture import HeadPicture
from tioc_ros.nodes.messages import joint_from, ros_time_s, stamp_s
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.preview import FILM_PREVIEW_TOPIC, Preview
from tioc_ros.nodes.runner import Finished, run_node, steady_timer
from tioc_ros.nodes.wide_camera import WideCameraTopics
from tioc_ros.settings.axes import Tilt, Zoom
from tioc_ros.settings.camera import Control, Court, Limits, Mount
from tioc_ros.settings.film import Film, Score
from tioc_ros.settings.resolved import Settings
from tioc_ros.settings.topics import Topics
from tioc_ros.settings.vision import Detector, Video
from tioc_ros.workflows.film import LiveFilm

REPORT_EVERY_S = 1.0
# Pictures wait this much longer than the look-ahead, for their commands to arrive.
COMMAND_TRAVEL_S = 0.1
COMMANDS_STALE_S = 2.0
SHOT_EVERY_S = 0.1
_CHANGEABLE = {"film.file", "film.stream", "film.camera", "control.framing", *Score().as_overrides()}


class FilmNode(Node):
    """The film is made in a thread of its own, so that neither detection nor commands wait for the encoder."""

    def __init__(self) -> None:
        super().__init__("film")
        autostart = declare_argument(self, "autostart", True, "Start the film without being asked.")
        model = declare_argument(self, "model", "builtin", "With head.picture: the model that steers the virtual view.")
        unset = [Court, Limits, Control, Tilt, Zoom]
        settings = declare_settings(
            self, Film, Score, Video, Detector, Mount, Topics, from_model=unset, on_change=self._change
        )
        self._settings, self._wide = settings, WideCameraTopics(self, settings, films=True)
        self._shot, self._diagnostics = self.create_publisher(JointState, "~/shot", 10), Diagnostics(self)
        self._skipped, self._commanded_s = 0, 0.0
        self._preview = Preview(self, FILM_PREVIEW_TOPIC, width_px=640)
        feed, own = self._wide.feed, self._wide.settings
        head = self._head = HeadPicture(self, own, Path(model), feed) if settings.head.picture else None
        self._film = LiveFilm(feed, head.view_settings if head else own, self._pilot, head=head.feed if head else None)
        if autostart and (settings.film.file or settings.film.stream):
            self._start()
        self.create_subscription(JointState, settings.topics.command, self._on_command, messages.any_publisher(100))
        self.create_service(Trigger, "~/start", self._on_start)
        self.create_service(Trigger, "~/stop", self._on_stop)
        self.create_service(Trigger, "~/mark", self._on_mark)
        steady_timer(self, REPORT_EVERY_S, self._report)
        steady_timer(self, SHOT_EVERY_S, self._publish_shot)
        self._closing, self._worker = Event(), ThreadPoolExecutor(1)
        self._film.open()
        self._working = self._worker.submit(self._work)

    def destroy_node(self) -> None:
        self._closing.set()
        self._worker.shutdown()
        self._film.close()
        super().destroy_node()

    def _pilot(self, camera: VirtualCamera) -> Pilot:
        # The commands are read by the controller's settings, which may be a real head's.
        settings = self._settings.with_defaults(camera.settings.court.as_overrides())
        commands, hold_s = Commands(camera.head, settings), settings.control.look_ahead_s + COMMAND_TRAVEL_S
        self._commands = commands
        return self._head.pilot(camera, commands) if self._head else Pilot(commands, hold_s)

    def _work(self) -> None:
        while not (self._closing.is_set() or self._film.has_ended):
            if studio := self._film.studio:
                studio.follow(self._settings, self._preview.show)
            self._film.step()

    def _publish_shot(self) -> None:
        if (studio := self._film.studio) and studio.camera.pose_deg is not None:
            pan_deg, tilt_deg, fov_deg = studio.camera.pose_deg
            shot_s, joint = ros_time_s(self) - studio.pilot.hold_s, self._settings.topics.joint
            self._shot.publish(messages.angles_message(shot_s, joint, pan_deg, tilt_deg, fov_deg))

    def _change(self, settings: Settings, names: set[str]) -> bool:
        if taken := names <= _CHANGEABLE:
            self._settings = settings
            if self._head:
                self._head.pin(settings)
        return taken

    def _on_command(self, message: JointState) -> None:
        pan, tilt, zoom = (joint_from(message, name) for name in (self._settings.topics.joint, TILT_JOINT, ZOOM_JOINT))
        if pan and self._film.studio:
            self._commanded_s, age_s = time.monotonic(), ros_time_s(self) - stamp_s(message.header.stamp)
            time_s = self._commanded_s - (age_s if abs(age_s) < COMMANDS_STALE_S else 0)
            self._commands.add(time_s, pan[0], tilt, zoom)

    def _start(self) -> None:
        film = self._settings.film
        if not (film.file or film.stream):
            raise InputError("set film.file or film.stream first")
        self._film.start(Path(film.file).expanduser() if film.file else None, film.stream)

    def _on_start(self, request: Trigger.Request, response: Trigger.Response) -> Any:
        try:
            self._start()
        except (InputError, OSError) as error:
            return Trigger.Response(success=False, message=str(error))
        return Trigger.Response(success=True, message=self._doing())

    def _on_stop(self, request: Trigger.Request, response: Trigger.Response) -> Any:
        self._film.stop()
        return Trigger.Response(success=True, message=self._doing())

    def _on_mark(self, request: Trigger.Request, response: Trigger.Response) -> Any:
        marked = self._film.mark()
        return Trigger.Response(success=marked, message="Marked." if marked else "Nothing is being recorded.")

    def _doing(self) -> str:
        file, stream = self._film.file, self._film.stream
        targets = " and ".join(filter(None, [file.path.name if file else "", stream.name if stream else ""]))
        return f"Filming to {targets}." if targets else "Not filming."

    def _report(self) -> None:
        film, (of_camera, figures) = self._film, self._wide.report()
        file, stream, faults = film.file, film.stream, film.faults
        if film.backlog.skipped > self._skipped:
            faults.append(Code.FILM_TOO_SLOW.fault())
        if time.monotonic() - self._commanded_s > COMMANDS_STALE_S:
            faults.append(Code.FILM_NOT_STEERED.fault())
        figures |= {
            "filming": bool(film.outputs),
            "file": file.path if file else "",
            "recording": bool(file and file.is_saving),
            "filmed_s": f"{file.saved_s if file else 0:.1f}",
            "marks": film.marks if file else 0,
            "max_kbit_s": film.max_kbit_s,
            "stream": stream.name if stream else "",
            "streaming": bool(stream and not stream.fault),
            "skipped_frames": film.backlog.skipped,
        }
        if head := self._head:
            faults.append(head.feed.fault)
            figures |= {"on_air": head.switcher.director.source.value, "camera": self._settings.film.camera}
        self._diagnostics.report(faults + of_camera, self._doing(), figures)
        self._skipped = film.backlog.skipped
        if self._working.done():
            self._working.result()
            self.get_logger().info("The video has ended")
            raise Finished


def main() -> int:
    return run_node(FilmNode)


if __name__ == "__main__":
    raise SystemExit(main())
