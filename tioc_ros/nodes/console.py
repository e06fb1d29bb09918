"""The console's node: the web server, and its end of the rig's topics."""

import asyncio
import math
import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseArray, Vector3
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, JointState
from std_srvs.srv import Trigger

from tioc_ros.console.access import announce, is_loopback
from tioc_ros.console.app import VenueConsole
from tioc_ros.console.game_night import MODES, GameNight
from tioc_ros.console.rig import Angles, LaunchedRig, Layout, NodeStatus, Snapshot
from tioc_ros.console.server import serving
from tioc_ros.console.venue import Venue
from tioc_ros.faults import Code, Fault
from tioc_ros.nodes.ball_taps import BALL_PICTURE_TOPIC, BALL_TAP_TOPIC
from tioc_ros.nodes.diagnostics import DIAGNOSTICS_TOPIC, HARDWARE_ID
from tioc_ros.nodes.inputs import NUDGE_TOPIC, SHOT_TOPIC
from tioc_ros.nodes.messages import angles_from, angles_message, any_publisher, ball_from, people_from
from tioc_ros.nodes.parameters import declare_argument, declare_settings
from tioc_ros.nodes.preview import FILM_PREVIEW_TOPIC, PREVIEW_TOPIC
from tioc_ros.nodes.runner import run_node
from tioc_ros.settings.console import SECRET_VARIABLE, Console
from tioc_ros.settings.passwords import masked
from tioc_ros.settings.topics import Topics
from tioc_ros.stop_signals import STOP_SIGNALS

FILM_SHOT_TOPIC, PREVIEWS = "film/shot", {PREVIEW_TOPIC: "wide", FILM_PREVIEW_TOPIC: "film"}
_SETTING_PREFIXES = {"film": "", "controller": "control."}
"""Each node is told those of the console's choices whose names start so."""
STALE_S = 1.0
SILENT_S = 4.0
MOST_MESSAGES_PER_TICK = 50


class ConsoleNode(Node):
    """It does not spin. The server's tick takes the newest of each topic, as waking for every message is costly."""

    def __init__(self) -> None:
        super().__init__("console", start_parameter_services=False)
        self._venue = Venue(Path(declare_argument(self, "venue", ".", "The folder for saved shots and the secret.")))
        self._model = declare_argument(self, "model", "builtin", "The controller's model, for where the camera is.")
        self._runs_rig = declare_argument(self, "runs_rig", False, "Set by tioc console, which starts the nodes.")
        self._settings = declare_settings(self, Console, Topics)
        self.topics = self._settings.topics
        self._newest: dict[str, tuple[float, Any]] = {}
        self._statuses: dict[str, tuple[float, NodeStatus]] = {}
        self._watching: list[Any] = []
        self._arrivals = 0
        self._nudges = self.create_publisher(Vector3, NUDGE_TOPIC.replace("~", "controller"), 10)
        self._ball_taps = self.create_publisher(Point, BALL_TAP_TOPIC, 10)
        self._shots = self.create_publisher(JointState, SHOT_TOPIC.replace("~", "controller"), 10)
        services = [*(f"controller/{name}" for name in MODES.values()), "film/start", "film/stop", "film/mark"]
        self._triggers = {name: self.create_client(Trigger, name) for name in services}
        self._setters = {one: self.create_client(SetParameters, f"{one}/set_parameters") for one in _SETTING_PREFIXES}
        self.create_subscription(DiagnosticArray, DIAGNOSTICS_TOPIC, self._on_diagnostics, any_publisher(30))
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def serve(self) -> None:
        where, venue = self._settings.console, self._venue
        secret = os.environ.get(SECRET_VARIABLE) or ("" if is_loopback(where.host) else venue.secret())
        console = (
            VenueConsole(self, venue)
            if self._runs_rig
            else GameNight(LaunchedRig(self, Layout.of(self._settings, Path(self._model))), venue)
        )

        async def until_signal() -> None:
            async with serving(console, where.host, where.port, secret) as (link, ticking):
                announce(link)
                for number in STOP_SIGNALS:
                    asyncio.get_running_loop().add_signal_handler(number, ticking.cancel)
                await asyncio.wait([ticking])
                if not ticking.cancelled():
                    ticking.result()

        with closing(console):
            asyncio.run(until_signal())

    def listen(self, watched: bool) -> Snapshot:
        self._watch(watched)
        for _ in range(MOST_MESSAGES_PER_TICK):
            before = self._arrivals
            self._spinner.spin_once(0)
            if self._arrivals == before:
                break
        now_s = time.monotonic()
        snapshot = Snapshot(
            {name: status for name, (time_s, status) in self._statuses.items() if now_s - time_s < SILENT_S}
        )
        if players := self._fresh(self.topics.players):
            snapshot.people_m = people_from(players)[:, :2]
        if ball := self._fresh(self.topics.ball):
            snapshot.ball_m = ball_from(ball)[:, :2]
        snapshot.head, snapshot.film = self._angles(self.topics.head), self._angles(FILM_SHOT_TOPIC)
        snapshot.angles = snapshot.head or self._angles(self.topics.command)
        for topic in PREVIEWS.keys() & self._newest:
            snapshot.jpegs[PREVIEWS[topic]] = bytes(self._newest.pop(topic)[1].data)
        if picture := self._newest.pop(BALL_PICTURE_TOPIC, None):
            snapshot.ball_jpeg = bytes(picture[1].data)
        snapshot.refused = self._fresh("refused", SILENT_S) or ""
        return snapshot

    def call(self, service: str, parameters: dict[str, str] | None = None) -> None:
        def trigger() -> None:
            answer = self._triggers[service].call_async(Trigger.Request())
            answer.add_done_callback(lambda done: self._note("refused", "" if done.result().success else service))

        def on_set(done: Any) -> None:
            if all(one.successful for one in done.result().results):
                trigger()
            else:
                self._note("refused", service)

        if not self._triggers[service].service_is_ready():
            self._note("refused", "absent")
        elif parameters:
            self._set("film", parameters).add_done_callback(on_set)
        else:
            trigger()

    def tap_ball(self, across: float, down: float) -> None:
        self._ball_taps.publish(Point(x=float(across), y=float(down)))

    def tell(self, settings: dict[str, Any]) -> None:
        for node, prefix in _SETTING_PREFIXES.items():
            if self._setters[node].service_is_ready():
                self._set(node, {name: value for name, value in settings.items() if name.startswith(prefix)})

    def _set(self, node: str, parameters: dict[str, Any]) -> Any:
        values = [Parameter(name, value=value).to_parameter_msg() for name, value in parameters.items()]
        return self._setters[node].call_async(SetParameters.Request(parameters=values))

    def nudge(self, right: float, up: float, closer: float) -> None:
        self._nudges.publish(Vector3(x=float(right), y=float(up), z=float(closer)))

    def go_to(self, shot: Angles) -> None:
        self._shots.publish(
            angles_message(0.0, self.topics.joint, shot["pan_deg"], shot.get("tilt_deg"), shot.get("fov_deg"))
        )

    def _angles(self, topic: str) -> Angles:
        angles = angles_from(self._fresh(topic) or JointState(), self.topics.joint)
        return angles if "pan_deg" in angles else {}

    def _watch(self, watched: bool) -> None:
        """Subscribe only while a tablet is connected, as the preview is encoded only for subscribers."""
        if watched and not self._watching:
            topics = self.topics
            kinds = {topics.players: PoseArray, topics.ball: PoseArray}
            kinds |= dict.fromkeys((topics.head, topics.command, FILM_SHOT_TOPIC), JointState)
            kinds |= dict.fromkeys((*PREVIEWS, BALL_PICTURE_TOPIC), CompressedImage)
            for topic, kind in kinds.items():
                # Best effort would lose most pictures, as one lost fragment loses the whole.
                qos = 1 if kind is CompressedImage else any_publisher(1)
                self._watching.append(self.create_subscription(kind, topic, partial(self._note, topic), qos))
        while self._watching and not watched:
            self.destroy_subscription(self._watching.pop())

    def _note(self, topic: str, message: Any) -> None:
        self._newest[topic], self._arrivals = (time.monotonic(), message), self._arrivals + 1

    def _fresh(self, topic: str, within_s: float = STALE_S) -> Any:
        time_s, message = self._newest.get(topic, (-math.inf, None))
        return message if time.monotonic() - time_s < within_s else None

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self._arrivals += 1
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if status.hardware_id == HARDWARE_ID and namespace == self.get_namespace().rstrip("/"):
                values = {one.key: masked(one.value) for one in status.values}
                uncoded = Code.NO_CODE.fault(cause=status.message) if ord(status.level) else None
                fault = Fault.from_values(values) or uncoded
                self._statuses[name] = time.monotonic(), NodeStatus(status.message, values, fault)


def main() -> int:
    return run_node(ConsoleNode, ConsoleNode.serve)


if __name__ == "__main__":
    raise SystemExit(main())
